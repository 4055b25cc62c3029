/*
 * The outcomes as tables for a terminal. A cell in which two runs differ reads "FIRST -> SECOND".
 */
#include "cli/print.h"
#include "cli/simulate/sheets.h"

#include <stdio.h>

static const char *shown(const char *text)
{
    return text != NULL ? text : "-";
}

/* It takes the sheet. */
static void print_sheet(const Comparison *comparison, Sheet *taken)
{
    g_autoptr(Sheet) sheet = taken;
    if (sheet->cells->len == 0) {
        if (sheet->if_empty != NULL) {
            printf("\n%s\n", sheet->if_empty);
        }
        return;
    }
    g_autoptr(Table) table = table_new(sheet->columns);
    for (guint i = 0; i < sheet->cells->len; i++) {
        const Cell *cell = &g_array_index(sheet->cells, Cell, i);
        if (cell_differs(comparison, cell)) {
            table_addf(table, "%s -> %s", shown(cell->of[0]), shown(cell->of[1]));
        } else {
            table_add(table, cell->of[0]);
        }
    }
    printf("\n%s\n", sheet->title);
    table_print("", table);
}

void output_table(const Run *runs, size_t count, bool with_apps)
{
    g_autoptr(Comparison) comparison = comparison_new(runs, count);
    for (size_t i = 0; i < count; i++) {
        print_line("%s: %s", runs[i].name, run_summary(&runs[i], comparison->arena));
        const char *const *mishaps = run_mishaps(&runs[i], false, comparison->arena);
        for (; *mishaps != NULL; mishaps++) {
            print_lines("  ", *mishaps);
        }
    }
    if (count > 1) {
        print_line("Where they differ: %s -> %s", runs[0].name, runs[1].name);
    }
    print_sheet(comparison, sheet_of_waits(comparison));
    print_sheet(comparison, sheet_of_reasons(comparison));
    print_sheet(comparison, sheet_of_partitions(comparison));
    print_sheet(comparison, sheet_of_shares(comparison));
    print_sheet(comparison, sheet_of_losses(comparison));
    if (with_apps) {
        print_sheet(comparison, sheet_of_apps(comparison));
    }
}
