/* Aligned columns for a terminal. A cell may hold any bytes: they stay text, on one line. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    TABLE_MAX_CELL_WIDTH = 60 /* a longer cell ends in "..." */
};

/* An array of these ends with a zeroed one. */
typedef struct {
    const char *heading;
    bool right_aligned;
} Column;

typedef struct Table Table;

/* `columns` must outlive the table. */
Table *table_new(const Column *columns);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Fills the next cell, row by row. An empty or NULL text shows as "-". */
void table_add(Table *table, const char *text);
void table_addf(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The headings and the rows. The caller frees it. */
char *table_text(const Table *table);
