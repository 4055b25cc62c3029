/* The outcomes as one page: the tables of the terminal, with bars, and plots over time. */
#include "cli/print.h"
#include "cli/simulate/plot.h"
#include "cli/simulate/sheets.h"
#include "os/log.h"

#include <inttypes.h>
#include <math.h>

enum {
    OTHERS = PLOT_LAYERS - 1, /* the layer of the queues that have none of their own */
    MAX_PLOTTED_PARTITIONS = 24,
    BAR_WIDTH = 160,
    BAR_HEIGHT = 9,
};

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
    "<meta http-equiv='Content-Security-Policy' "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>Weft simulation</title>\n<style>\n"
    ":root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --faint: #59636e;\n"
    "  --rule: #d8dee4; --second: #6b3fc4 }\n"
    "@media (prefers-color-scheme: dark) { :root { --paper: #14181d; --ink: #e3e8ee;\n"
    "  --faint: #9aa5b1; --rule: #333b45; --second: #c0a3ff } }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; background: var(--paper); color: var(--ink);\n"
    "  max-width: 1160px; margin: 24px auto; padding: 0 16px }\n"
    "h1 { font-size: 22px } h2 { font-size: 17px; margin: 28px 0 8px }\n"
    "p, blockquote, figcaption { overflow-wrap: anywhere }\n"
    ".sheet { overflow-x: auto } table { border-collapse: collapse }\n"
    "th, td { padding: 4px 20px 4px 0; text-align: left; border-bottom: 1px solid var(--rule) }\n"
    "th { font-size: 12px; color: var(--faint) }\n"
    ".number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
    ".run0 { color: var(--faint) } .run1 { color: var(--second); font-weight: 600 }\n"
    "rect { fill: currentColor } td svg { display: block }\n"
    ".plots { display: flex; gap: 8px 24px; flex-wrap: wrap }\n"
    "figure { flex: 1 1 360px; max-width: 760px; margin: 8px 0 0 }\n"
    "text { fill: var(--faint); font-size: 11px } .grid { stroke: var(--rule) }\n"
    ".legend span { margin-right: 16px } .legend svg { margin-right: 5px }\n"
    ".c0 { fill: #3b82c4 } .c1 { fill: #e69f00 } .c2 { fill: #12a57e } .c3 { fill: #cc79a7 }\n"
    ".c4 { fill: #7cc7f2 } .c5 { fill: #d55e00 } .c6 { fill: #d9cf4a } .c7 { fill: #8a929b }\n"
    "</style>\n<h1>Weft simulation</h1>\n";

typedef struct {
    GString *text;
    const Comparison *comparison;
    int *layers; /* of each queue of the comparison */
} Page;

/* Whatever a workload or a configuration named goes through here. */
static void append_text(const Page *page, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    log_append_escaped(printable, text != NULL ? text : "-");
    g_autofree char *escaped = g_markup_escape_text(printable->str, -1);
    g_string_append(page->text, escaped);
}

static void append_in_colour(const Page *page, size_t run, const char *text)
{
    g_string_append_printf(page->text, "<span class='run%zu'>", run);
    append_text(page, text);
    g_string_append(page->text, "</span>");
}

static void append_change(const Page *page, const char *first, const char *second)
{
    append_in_colour(page, 0, first);
    g_string_append(page->text, " &rarr; ");
    append_in_colour(page, 1, second);
}

static void append_summary(const Page *page, size_t index)
{
    const Run *run = &page->comparison->runs[index];
    Arena *arena = page->comparison->arena;
    g_string_append(page->text, "<p>");
    append_in_colour(page, index, run->name);
    g_string_append(page->text, ": ");
    append_text(page, run_summary(run, arena));
    g_string_append_printf(page->text, " Seed %" PRIu64 ".</p>\n", run->outcome->seed);
    for (const char *const *mishap = run_mishaps(run, true, arena); *mishap != NULL; mishap++) {
        g_autofree char *line = g_strdelimit(g_strdup(*mishap), "\n", ' ');
        g_string_append(page->text, "<blockquote>");
        append_text(page, line);
        g_string_append(page->text, "</blockquote>\n");
    }
}

/* Tables */

static void append_bars(const Page *page, const Cell *cell, double largest)
{
    size_t count = page->comparison->run_count;
    g_string_append_printf(page->text, "<td><svg width='%d' height='%zu' aria-hidden='true'>",
                           BAR_WIDTH, count * (BAR_HEIGHT + 1));
    for (size_t run = 0; run < count && largest > 0; run++) {
        g_string_append_printf(
            page->text, "<rect class='run%zu' y='%zu' width='%.1f' height='%d'/>", run,
            run * (BAR_HEIGHT + 1), BAR_WIDTH * cell->amount[run] / largest, BAR_HEIGHT);
    }
    g_string_append(page->text, "</svg>");
}

static bool has_bars(const Sheet *sheet, size_t column)
{
    return column > 0 && column == sheet->plotted;
}

static void append_row(const Page *page, const Sheet *sheet, const Cell *row, double largest)
{
    g_string_append(page->text, "\n<tr>");
    for (size_t i = 0; i < sheet->width; i++) {
        g_string_append(page->text,
                        sheet->columns[i].right_aligned ? "<td class='number'>" : "<td>");
        if (cell_differs(page->comparison, &row[i])) {
            append_change(page, row[i].of[0], row[i].of[1]);
        } else {
            append_text(page, row[i].of[0]);
        }
        if (has_bars(sheet, i)) {
            append_bars(page, &row[i], largest);
        }
    }
}

static void append_table(const Page *page, const Sheet *sheet)
{
    g_string_append(page->text, "<div class='sheet'><table>\n<tr>");
    for (size_t i = 0; i < sheet->width; i++) {
        g_string_append_printf(page->text, "<th%s>%s%s",
                               sheet->columns[i].right_aligned ? " class='number'" : "",
                               sheet->columns[i].heading, has_bars(sheet, i) ? "<th>" : "");
    }
    const Cell *cells = &g_array_index(sheet->cells, Cell, 0);
    double largest = 0;
    for (size_t i = sheet->plotted; i < sheet->cells->len; i += sheet->width) {
        largest = fmax(largest, fmax(cells[i].amount[0], cells[i].amount[1]));
    }
    for (size_t i = 0; i < sheet->cells->len; i += sheet->width) {
        append_row(page, sheet, &cells[i], largest);
    }
    g_string_append(page->text, "\n</table></div>\n");
}

/* It takes the sheet. */
static void append_sheet(const Page *page, Sheet *taken)
{
    g_autoptr(Sheet) sheet = taken;
    if (sheet->cells->len > 0) {
        g_string_append_printf(page->text, "<h2>%s</h2>\n", sheet->title);
        append_table(page, sheet);
    } else if (sheet->if_empty != NULL) {
        g_string_append_printf(page->text, "<h2>%s</h2>\n<p>%s</p>\n", sheet->title,
                               sheet->if_empty);
    }
}

/* Plots */

static double weight_of(const QueuePair *pair)
{
    double weight = 0;
    for (size_t run = 0; run < MAX_RUNS; run++) {
        for (size_t i = 0; pair->of[run] != NULL && i < pair->of[run]->share_count; i++) {
            weight += pair->of[run]->shares[i].mean;
        }
    }
    return weight;
}

/* The queues that held most get a colour each. */
static int *choose_layers(const Comparison *comparison)
{
    const QueuePair *queues = comparison->queues;
    size_t count = comparison->queue_count;
    int *layers = arena_array(comparison->arena, int, count);
    for (size_t i = 0; i < count; i++) {
        layers[i] = OTHERS;
    }
    for (int layer = 0; layer < OTHERS && (size_t)layer < count; layer++) {
        size_t best = count;
        for (size_t i = 0; i < count; i++) {
            if (layers[i] == OTHERS &&
                (best == count || weight_of(&queues[i]) > weight_of(&queues[best]))) {
                best = i;
            }
        }
        layers[best] = layer;
    }
    return layers;
}

static void append_key(const Page *page, int layer, const char *name)
{
    g_string_append_printf(page->text,
                           "<span><svg width='11' height='11' aria-hidden='true'>"
                           "<path class='c%d' d='M0 0H11V11H0Z'/></svg>",
                           layer);
    append_text(page, name);
    g_string_append(page->text, "</span> ");
}

static void append_legend(const Page *page)
{
    g_string_append(page->text, "<p class='legend'>");
    for (size_t i = 0; i < page->comparison->queue_count; i++) {
        if (page->layers[i] != OTHERS) {
            append_key(page, page->layers[i], page->comparison->queues[i].path);
        }
    }
    if (page->comparison->queue_count > OTHERS) {
        append_key(page, OTHERS, "other queues");
    }
    g_string_append(page->text, "</p>\n");
}

/* The queues' shares of `partition`; or, if that is NULL, their waiting containers. */
static Stack *stack_new(const Page *page, size_t run, const PartitionPair *partition)
{
    const Comparison *comparison = page->comparison;
    Stack *stack = arena_array(comparison->arena, Stack, 1);
    stack->outcome = comparison->runs[run].outcome;
    for (size_t i = 0; i < comparison->queue_count; i++) {
        const QueueOutcome *queue = comparison->queues[i].of[run];
        const ShareOutcome *share = partition != NULL ? share_in(queue, partition->name) : NULL;
        const double *series = share != NULL                        ? share->series
                               : partition == NULL && queue != NULL ? queue->waiting
                                                                    : NULL;
        for (size_t point = 0; series != NULL && point < stack->outcome->point_count; point++) {
            stack->layers[page->layers[i]][point] += series[point];
        }
    }
    return stack;
}

/* One for each run, on the same scale. */
static void append_plots(const Page *page, const PartitionPair *partition)
{
    const Comparison *comparison = page->comparison;
    Stack *stacks[MAX_RUNS];
    Scale scale = {.is_fraction = partition != NULL};
    for (size_t run = 0; run < comparison->run_count; run++) {
        stacks[run] = stack_new(page, run, partition);
        scale.peak = fmax(scale.peak, stack_peak(stacks[run]));
        scale.duration_ms = MAX(scale.duration_ms, stacks[run]->outcome->duration_ms);
    }
    g_string_append(page->text, "<div class='plots'>\n");
    for (size_t run = 0; run < comparison->run_count; run++) {
        g_string_append(page->text, "<figure><figcaption>");
        append_in_colour(page, run, comparison->runs[run].name);
        g_string_append(page->text, ": ");
        append_text(page,
                    partition != NULL ? partition_title(partition->name) : "containers that wait");
        g_string_append(page->text, "</figcaption>\n");
        if (partition != NULL && partition->of[run] == NULL) {
            g_string_append(page->text, "<p class='run0'>It has no such partition.</p>");
        } else {
            plot_append(page->text, stacks[run], &scale, "By queue, over time");
        }
        g_string_append(page->text, "</figure>\n");
    }
    g_string_append(page->text, "</div>\n");
}

static void append_partition_plots(const Page *page)
{
    size_t count = page->comparison->partition_count;
    append_legend(page);
    for (size_t i = 0; i < MIN(count, MAX_PLOTTED_PARTITIONS); i++) {
        append_plots(page, &page->comparison->partitions[i]);
    }
    if (count > MAX_PLOTTED_PARTITIONS) {
        g_string_append_printf(page->text, "<p>Only the first %d partitions are plotted.</p>\n",
                               MAX_PLOTTED_PARTITIONS);
    }
}

GString *output_html(const Run *runs, size_t count)
{
    g_autoptr(Comparison) comparison = comparison_new(runs, count);
    Page page = {g_string_new(HEAD), comparison, choose_layers(comparison)};
    for (size_t i = 0; i < count; i++) {
        append_summary(&page, i);
    }
    if (count > 1) {
        g_string_append(page.text, "<p>Where they differ: ");
        append_change(&page, runs[0].name, runs[1].name);
        g_string_append(page.text, "</p>\n");
    }
    append_sheet(&page, sheet_of_waits(comparison));
    append_legend(&page);
    append_plots(&page, NULL);
    append_sheet(&page, sheet_of_reasons(comparison));
    append_sheet(&page, sheet_of_partitions(comparison));
    append_partition_plots(&page);
    append_sheet(&page, sheet_of_shares(comparison));
    append_sheet(&page, sheet_of_losses(comparison));
    return g_string_append(page.text, "</html>\n");
}
