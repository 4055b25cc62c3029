/* The SQLite file behind state.h. Everything here blocks, and one thread at a time may use it. */
#pragma once

#include "core/error.h"

typedef struct Database Database;

typedef struct {
    char *kind;
    char *name;
    GBytes *value; /* in a change, NULL removes the row; as read, NULL means that it is damaged */
} Row;

/* It takes over `value`. */
Row *row_new(const char *kind, const char *name, GBytes *value);
void row_free(void *data);

/* Locks `directory`, which it creates. Fails with ERROR_UNSUPPORTED on a later `version`. */
Database *database_open(const char *directory, int version, GError **error);
void database_close(Database *database);

/* Every Row, by kind and name. */
GPtrArray *database_read(Database *database, GError **error);

/* Applies the Rows that are the keys of `changes`, all or none, and waits for the disk. */
bool database_write(Database *database, GHashTable *changes, GError **error);
