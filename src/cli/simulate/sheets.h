/* The tables of a comparison, which the terminal and the page both show. */
#pragma once

#include "cli/simulate/comparison.h"
#include "cli/table.h"

/* What each run has there, or NULL. A cell that names its row has the same for all. */
typedef struct {
    const char *of[MAX_RUNS];
    double amount[MAX_RUNS]; /* in the sheet's plotted column */
} Cell;

typedef struct {
    const char *title;
    const char *if_empty; /* what to say in place of no rows; NULL for nothing */
    const Column *columns;
    size_t width;
    size_t plotted; /* the column whose amounts are worth a bar each; 0 for none */
    GArray *cells;  /* of Cell, row by row */
} Sheet;

void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* Whether the runs differ in it. */
bool cell_differs(const Comparison *comparison, const Cell *cell);

/* The texts of these are in the comparison's arena. */
Sheet *sheet_of_waits(const Comparison *comparison);
Sheet *sheet_of_reasons(const Comparison *comparison);
Sheet *sheet_of_partitions(const Comparison *comparison);
Sheet *sheet_of_shares(const Comparison *comparison);
Sheet *sheet_of_losses(const Comparison *comparison);
Sheet *sheet_of_apps(const Comparison *comparison);

/* One sentence on how a run went. */
const char *run_summary(const Run *run, Arena *arena);

/* Why the first few applications did not finish, one text each, and then NULL. */
const char *const *run_mishaps(const Run *run, bool with_unfinished, Arena *arena);
