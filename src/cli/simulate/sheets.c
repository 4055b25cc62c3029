/* A row is filled once for each run that has its subject, from that run's figures alone. */
#include "cli/simulate/sheets.h"

#include "cli/print.h"
#include "cli/units.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_MISHAPS = 5
};

/* Fills one run's side of a row, from left to right. */
typedef struct {
    Cell *next;
    size_t run;
    Arena *arena;
} Pen;

static Sheet *sheet_new(Sheet head)
{
    while (head.columns[head.width].heading != NULL) {
        head.width++;
    }
    head.cells = g_array_new(false, true, sizeof(Cell));
    return g_memdup2(&head, sizeof head);
}

void sheet_free(Sheet *sheet)
{
    g_array_unref(sheet->cells);
    g_free(sheet);
}

bool cell_differs(const Comparison *comparison, const Cell *cell)
{
    return comparison->run_count > 1 && g_strcmp0(cell->of[0], cell->of[1]) != 0;
}

/* Begins a row with one name or two, and returns its other cells. */
static Cell *add_row(Sheet *sheet, const char *name, const char *second_name)
{
    guint start = sheet->cells->len;
    g_array_set_size(sheet->cells, start + (guint)sheet->width);
    Cell *cell = &g_array_index(sheet->cells, Cell, start);
    *cell++ = (Cell){.of = {name, name}};
    if (second_name != NULL) {
        *cell++ = (Cell){.of = {second_name, second_name}};
    }
    return cell;
}

static void put(Pen *pen, const char *text, double amount)
{
    pen->next->of[pen->run] = arena_strdup(pen->arena, text);
    pen->next->amount[pen->run] = amount;
    pen->next++;
}

static void put_count(Pen *pen, int64_t count)
{
    put(pen, arena_printf(pen->arena, "%" PRId64, count), (double)count);
}

static void put_time(Pen *pen, bool is_known, double ms)
{
    put(pen, is_known ? duration_text(llround(ms)).text : NULL, is_known ? ms : 0);
}

static void put_hours(Pen *pen, double seconds)
{
    put(pen, hours_text(seconds).text, seconds);
}

static void put_percent(Pen *pen, double fraction)
{
    put(pen, arena_printf(pen->arena, "%.0f%%", 100 * fraction), fraction);
}

/* Rows by queue */

typedef struct {
    const char *name;
    const Figures *of[MAX_RUNS];
} FiguresPair;

typedef void (*RowsFunc)(Sheet *sheet, const Comparison *comparison, const FiguresPair *pair);

static Sheet *for_each_queue(Sheet *sheet, const Comparison *comparison, RowsFunc add)
{
    for (size_t i = 0; i < comparison->queue_count; i++) {
        const QueuePair *queue = &comparison->queues[i];
        FiguresPair pair = {.name = queue->path};
        for (size_t run = 0; run < MAX_RUNS; run++) {
            pair.of[run] = queue->of[run] != NULL ? &queue->of[run]->figures : NULL;
        }
        add(sheet, comparison, &pair);
    }
    return sheet;
}

static void add_waits(Sheet *sheet, const Comparison *comparison, const FiguresPair *pair)
{
    Cell *row = add_row(sheet, pair->name, NULL);
    for (size_t run = 0; run < MAX_RUNS; run++) {
        const Figures *figures = pair->of[run];
        if (figures != NULL) {
            Pen pen = {row, run, comparison->arena};
            const WaitSummary *waits = &figures->waits;
            put_count(&pen, figures->apps);
            put_count(&pen, waits->count);
            put_time(&pen, waits->count > 0, waits->mean_ms);
            put_time(&pen, waits->count > 0, (double)waits->p90_ms);
            put_time(&pen, waits->count > 0, (double)waits->longest_ms);
            put_time(&pen, figures->apps_finished > 0, figures->mean_app_ms);
        }
    }
}

Sheet *sheet_of_waits(const Comparison *comparison)
{
    static const Column COLUMNS[] = {
        {"QUEUE", false}, {"APPS", true},    {"CONTAINERS", true},    {"MEAN WAIT", true},
        {"P90", true},    {"LONGEST", true}, {"MEAN APP TIME", true}, {0},
    };
    Sheet *sheet = sheet_new((Sheet){.title = "Waits by queue",
                                     .if_empty = "No application was accepted.",
                                     .columns = COLUMNS,
                                     .plotted = 3});
    for_each_queue(sheet, comparison, add_waits);
    if (comparison->queue_count > 1) {
        FiguresPair all = {.name = "all"};
        for (size_t run = 0; run < comparison->run_count; run++) {
            all.of[run] = &comparison->runs[run].outcome->total;
        }
        add_waits(sheet, comparison, &all);
    }
    return sheet;
}

static double waited(const Figures *figures, WaitKind kind)
{
    return figures != NULL ? figures->wait_seconds[kind] : 0;
}

static void add_reasons(Sheet *sheet, const Comparison *comparison, const FiguresPair *pair)
{
    for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        if (waited(pair->of[0], kind) + waited(pair->of[1], kind) > 0) {
            Cell *row = add_row(sheet, pair->name, wait_kind_name(kind));
            for (size_t run = 0; run < comparison->run_count; run++) {
                put_hours(&(Pen){row, run, comparison->arena}, waited(pair->of[run], kind));
            }
        }
    }
}

Sheet *sheet_of_reasons(const Comparison *comparison)
{
    static const Column COLUMNS[] = {
        {"QUEUE", false}, {"REASON", false}, {"CONTAINER-HOURS", true}, {0}};
    Sheet *sheet = sheet_new((Sheet){.title = "Waits by reason",
                                     .if_empty = "No container waited.",
                                     .columns = COLUMNS,
                                     .plotted = 2});
    return for_each_queue(sheet, comparison, add_reasons);
}

static void add_loss(Sheet *sheet, const Comparison *comparison, const FiguresPair *pair,
                     bool with_nodes)
{
    LostWork lost[MAX_RUNS] = {0};
    for (size_t run = 0; run < MAX_RUNS; run++) {
        if (pair->of[run] != NULL) {
            lost[run] = with_nodes ? pair->of[run]->lost_with_nodes : pair->of[run]->preempted;
        }
    }
    if (lost[0].containers + lost[1].containers == 0) {
        return;
    }
    Cell *row = add_row(sheet, pair->name, with_nodes ? "lost nodes" : "preemption");
    for (size_t run = 0; run < comparison->run_count; run++) {
        Pen pen = {row, run, comparison->arena};
        put_count(&pen, lost[run].containers);
        put_count(&pen, lost[run].masters);
        put_hours(&pen, lost[run].memory_mb_seconds / 1024);
        put_hours(&pen, lost[run].vcore_seconds);
    }
}

static void add_losses(Sheet *sheet, const Comparison *comparison, const FiguresPair *pair)
{
    add_loss(sheet, comparison, pair, false);
    add_loss(sheet, comparison, pair, true);
}

Sheet *sheet_of_losses(const Comparison *comparison)
{
    static const Column COLUMNS[] = {
        {"QUEUE", false},
        {"LOST TO", false},
        {"CONTAINERS", true},
        {"MASTERS", true},
        {"GB-HOURS", true},
        {"VCORE-HOURS", true},
        {0},
    };
    Sheet *sheet = sheet_new((Sheet){.title = "Work lost",
                                     .if_empty = "Nothing was preempted.",
                                     .columns = COLUMNS,
                                     .plotted = 4});
    return for_each_queue(sheet, comparison, add_losses);
}

/* Rows by partition */

static void add_partition(Sheet *sheet, const Comparison *comparison, const PartitionPair *pair)
{
    Cell *row = add_row(sheet, partition_title(pair->name), NULL);
    for (size_t run = 0; run < MAX_RUNS; run++) {
        const PartitionOutcome *partition = pair->of[run];
        if (partition != NULL) {
            Pen pen = {row, run, comparison->arena};
            put_count(&pen, partition->node_count);
            put(&pen, memory_text(partition->capacity.amount[RESOURCE_MEMORY]).text, 0);
            put_percent(&pen, partition->utilisation);
            put_percent(&pen, partition->utilisation_by_type[RESOURCE_MEMORY]);
            put_percent(&pen, partition->utilisation_by_type[RESOURCE_VCORES]);
        }
    }
}

Sheet *sheet_of_partitions(const Comparison *comparison)
{
    static const Column COLUMNS[] = {
        {"PARTITION", false},
        {"NODES", true},
        {"SIZE", true},
        {"USED", true},
        {"OF MEMORY", true},
        {"OF VCORES", true},
        {0},
    };
    Sheet *sheet = sheet_new((Sheet){
        .title = "Utilisation by partition", .if_empty = "There was no node.", .columns = COLUMNS});
    for (size_t i = 0; i < comparison->partition_count; i++) {
        add_partition(sheet, comparison, &comparison->partitions[i]);
    }
    return sheet;
}

static void add_share(Sheet *sheet, const Comparison *comparison, const PartitionPair *partition,
                      const QueuePair *queue)
{
    const ShareOutcome *shares[] = {share_in(queue->of[0], partition->name),
                                    share_in(queue->of[1], partition->name)};
    if (shares[0] == NULL && shares[1] == NULL) {
        return;
    }
    Cell *row = add_row(sheet, partition_title(partition->name), queue->path);
    for (size_t run = 0; run < MAX_RUNS; run++) {
        if (partition->of[run] != NULL) {
            put_percent(&(Pen){row, run, comparison->arena},
                        shares[run] != NULL ? shares[run]->mean : 0);
        }
    }
}

Sheet *sheet_of_shares(const Comparison *comparison)
{
    static const Column COLUMNS[] = {
        {"PARTITION", false}, {"QUEUE", false}, {"MEAN SHARE", true}, {0}};
    Sheet *sheet = sheet_new((Sheet){.title = "Who used it", .columns = COLUMNS});
    for (size_t i = 0; i < comparison->partition_count; i++) {
        for (size_t queue = 0; queue < comparison->queue_count; queue++) {
            add_share(sheet, comparison, &comparison->partitions[i], &comparison->queues[queue]);
        }
    }
    return sheet;
}

/* Applications */

static void put_app(Pen *pen, const AppOutcome *app)
{
    put(pen, app->queue, 0);
    put(pen, fate_name(app->fate), 0);
    put_time(pen, app->submitted_ms != NOT_REACHED, (double)app->submitted_ms);
    put_time(pen, app->started_ms != NOT_REACHED, (double)app->started_ms);
    put_time(pen, app->ended_ms != NOT_REACHED, (double)app->ended_ms);
    put_count(pen, app->containers);
    put_count(pen, app->preempted);
}

/* All runs submit the same applications in the same order, though one may end before the last. */
Sheet *sheet_of_apps(const Comparison *comparison)
{
    static const Column COLUMNS[] = {
        {"APPLICATION", false}, {"QUEUE", false},    {"FATE", false},
        {"SUBMITTED", true},    {"STARTED", true},   {"ENDED", true},
        {"CONTAINERS", true},   {"PREEMPTED", true}, {0},
    };
    Sheet *sheet = sheet_new((Sheet){.title = "Applications", .columns = COLUMNS});
    for (size_t run = 0; run < comparison->run_count; run++) {
        const Outcome *outcome = comparison->runs[run].outcome;
        for (size_t i = 0; i < outcome->app_count; i++) {
            if (i * sheet->width == sheet->cells->len) {
                add_row(sheet, outcome->apps[i].name, NULL);
            }
            Cell *row = &g_array_index(sheet->cells, Cell, i * sheet->width + 1);
            put_app(&(Pen){row, run, comparison->arena}, &outcome->apps[i]);
        }
    }
    return sheet;
}

const char *run_summary(const Run *run, Arena *arena)
{
    static const char *const ENDINGS[] = {
        [ENDING_COMPLETE] = "",
        [ENDING_STUCK] = " Some would wait for ever.",
        [ENDING_THRASHING] = " Preemption lets no more tasks finish.",
        [ENDING_CUT_SHORT] = " It was cut short there.",
    };
    const Outcome *outcome = run->outcome;
    return arena_printf(arena, "%s scheduler. %d of %zu application%s finished in %s.%s",
                        outcome->policy, outcome->total.apps_finished, outcome->app_count,
                        plural((int64_t)outcome->app_count),
                        duration_text(outcome->duration_ms).text, ENDINGS[outcome->ending]);
}

const char *const *run_mishaps(const Run *run, bool with_unfinished, Arena *arena)
{
    const char **texts = arena_array(arena, const char *, MAX_MISHAPS + 2);
    size_t count = 0;
    size_t more = 0;
    for (size_t i = 0; i < run->outcome->app_count; i++) {
        const AppOutcome *app = &run->outcome->apps[i];
        if (app->fate == FATE_FINISHED || (app->fate == FATE_UNFINISHED && !with_unfinished)) {
            continue;
        }
        if (app->cause != NULL && count < MAX_MISHAPS) {
            texts[count++] = arena_printf(arena, "%s, %s: %s", app_title(app, arena),
                                          fate_name(app->fate), app->cause);
        } else {
            more++;
        }
    }
    if (count > 0 && more > 0) {
        texts[count] = arena_printf(arena, "And %zu more.", more);
    }
    return texts;
}
