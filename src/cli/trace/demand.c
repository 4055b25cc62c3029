#include "cli/trace/demand.h"

#include "sim/workload.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_MASTER_MB = 1024,
    NEGLIGIBLE_PERCENT = 10, /* of an application's time, or of its resource-seconds */
};

/* An application as it is being worked out. */
typedef struct {
    const SeenApp *app;
    int64_t start; /* of its master */
    int64_t length_ms;
    Demand *demand;
    /* Of the resource-seconds: what nothing explains so far, and how far off the rest may be. */
    double spare_mb_seconds;
    double spare_vcore_seconds;
    double doubt_mb_seconds;
} Work;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_kinds(const Kind *a, const Kind *b)
{
    return a->priority != b->priority ? COMPARE(a->priority, b->priority)
                                      : strcmp(a->size->text, b->size->text);
}

static int compare_containers(const void *a, const void *b)
{
    const SeenContainer *first = a;
    const SeenContainer *second = b;
    int order = compare_kinds(&first->kind, &second->kind);
    return order != 0 ? order : COMPARE(first->started, second->started);
}

static int compare_asks(const void *a, const void *b)
{
    return compare_kinds(&((const SeenAsk *)a)->kind, &((const SeenAsk *)b)->kind);
}

static int compare_tasks(const void *a, const void *b)
{
    return COMPARE(((const Tasks *)a)->asked, ((const Tasks *)b)->asked);
}

static void account(Work *work, const SeenSize *size, int64_t ms)
{
    work->spare_mb_seconds -= (double)size->memory_mb * (double)ms / 1000;
    work->spare_vcore_seconds -= (double)size->vcores * (double)ms / 1000;
}

/* It ended between two looks; or it still ran at the last. */
static Tasks task_of(Work *work, const SeenContainer *container)
{
    const SeenApp *app = work->app;
    int64_t gone = MAX(container->gone > 0 ? container->gone : app->until, container->last_seen);
    int64_t doubt_ms =
        container->gone > 0 || app->has_ended ? (gone - container->last_seen) / 2 : 0;
    Tasks task = {
        .count = 1,
        .size = *container->kind.size,
        .priority = container->kind.priority,
        .label = app->label == NULL ? container->label : NULL,
        .duration_ms = MAX(gone - doubt_ms - container->started, 1),
        .asked = container->started,
        .last_seen = container->last_seen,
        .ended = gone - doubt_ms,
    };
    account(work, &task.size, task.duration_ms);
    work->doubt_mb_seconds += (double)task.size.memory_mb * (double)doubt_ms / 1000;
    return task;
}

/* The containers of one kind, by their start, and the times that it was found waiting. */
typedef struct {
    const SeenContainer *containers;
    size_t container_count;
    const SeenAsk *asks;
    size_t ask_count;
} History;

/* An ask that is new at a look came since the one before: with the first grant since, if any. */
static int64_t time_of_ask(const Work *work, const SeenAsk *ask, const SeenContainer *first_since)
{
    if (first_since != NULL && first_since->started <= ask->time) {
        return first_since->started;
    }
    return ask->look_before > 0 ? (MAX(ask->look_before, work->start) + ask->time) / 2 : ask->time;
}

static size_t count_started(const History *history, size_t from, int64_t time)
{
    while (from < history->container_count && history->containers[from].started <= time) {
        from++;
    }
    return from;
}

/* Those that wait at a look are the next to start. Returns how many waited at the last one. */
static int64_t date_asks(const Work *work, const History *history, Tasks *tasks, Tasks *waiting)
{
    size_t before = 0;
    size_t dated = 0;
    size_t wanted = 0;
    for (size_t i = 0; i < history->ask_count; i++) {
        const SeenAsk *ask = &history->asks[i];
        before = count_started(history, before, ask->look_before);
        bool is_same_look = i > 0 && ask->time == ask[-1].time;
        size_t started = count_started(history, before, ask->time);
        size_t wanted_before = wanted;
        wanted = (is_same_look ? wanted : started) + (size_t)ask->count;
        int64_t time =
            time_of_ask(work, ask, before < started ? &history->containers[before] : NULL);
        for (dated = MAX(dated, started); dated < MIN(wanted, history->container_count); dated++) {
            tasks[dated].asked = time;
            tasks[dated].label = ask->label;
        }
        if (wanted > wanted_before) {
            waiting->asked = time;
            waiting->label = ask->label;
        }
    }
    bool still_waits = !work->app->has_ended && history->ask_count > 0 &&
                       history->asks[history->ask_count - 1].time == work->app->watched;
    return still_waits ? (int64_t)wanted - (int64_t)history->container_count : 0;
}

static void add_kind(Work *work, const History *history)
{
    GArray *all = work->demand->tasks;
    guint first = all->len;
    double sum_ms = 0;
    for (size_t i = 0; i < history->container_count; i++) {
        Tasks task = task_of(work, &history->containers[i]);
        sum_ms += (double)task.duration_ms;
        g_array_append_val(all, task);
    }
    Tasks waiting = g_array_index(all, Tasks, first);
    waiting.count = date_asks(work, history, &g_array_index(all, Tasks, first), &waiting);
    if (waiting.count > 0) {
        waiting.basis = BASIS_WAITING;
        waiting.count = MIN(waiting.count, WORKLOAD_MAX_GROUP_TASKS);
        waiting.duration_ms = llround(sum_ms / (double)history->container_count);
        waiting.last_seen = waiting.ended = work->app->until;
        g_array_append_val(all, waiting);
    }
}

/* GLib's sort is stable, so the asks of a kind stay in the order of time. */
static void add_seen(Work *work)
{
    g_autoptr(GArray) containers = g_array_new(false, false, sizeof(SeenContainer));
    for (guint i = 0; i < work->app->containers->len; i++) {
        const SeenContainer *container = &g_array_index(work->app->containers, SeenContainer, i);
        g_array_append_vals(containers, container, !container->is_master);
    }
    g_autoptr(GArray) asks = g_array_copy(work->app->asks);
    g_array_sort(containers, compare_containers);
    g_array_sort(asks, compare_asks);
    for (guint next = 0, next_ask = 0; next < containers->len;) {
        History history = {.containers = &g_array_index(containers, SeenContainer, next)};
        const Kind *kind = &history.containers->kind;
        while (next < containers->len &&
               compare_kinds(&g_array_index(containers, SeenContainer, next).kind, kind) == 0) {
            next++;
            history.container_count++;
        }
        for (; next_ask < asks->len; next_ask++) {
            const SeenAsk *ask = &g_array_index(asks, SeenAsk, next_ask);
            int order = compare_kinds(&ask->kind, kind);
            if (order > 0) {
                break;
            }
            if (order == 0 && history.ask_count++ == 0) {
                history.asks = ask;
            }
        }
        add_kind(work, &history);
    }
    g_array_sort(work->demand->tasks, compare_tasks);
}

static int64_t round_memory(const Recording *recording, double megabytes)
{
    int64_t most = recording->largest_mb / recording->smallest_mb;
    double steps = fmin(round(megabytes / (double)recording->smallest_mb), (double)most);
    return (int64_t)fmax(steps, 1) * recording->smallest_mb;
}

/* One that was not seen has the usual size, unless all that the application held is less. */
static void add_master(Work *work, const Recording *recording)
{
    if (work->app->is_unmanaged) {
        return;
    }
    double mean_mb = work->spare_mb_seconds * 1000 / (double)work->length_ms;
    SeenSize guess = {NULL, round_memory(recording, fmin(mean_mb, USUAL_MASTER_MB)), 1};
    work->demand->master = work->app->master_size != NULL ? *work->app->master_size : guess;
    account(work, &work->demand->master, work->length_ms);
}

/* The fewest tasks of one vcore that hold what is left within the application's time. */
static bool add_estimate(Work *work, const Recording *recording)
{
    double spare = work->spare_mb_seconds;
    if (spare <= work->doubt_mb_seconds + work->app->memory_mb_seconds * NEGLIGIBLE_PERCENT / 100) {
        return false;
    }
    int64_t megabytes = round_memory(recording, spare / fmax(work->spare_vcore_seconds, 1));
    double task_ms = spare * 1000 / (double)megabytes;
    double count = fmin(ceil(task_ms / (double)work->length_ms), WORKLOAD_MAX_GROUP_TASKS);
    Tasks tasks = {
        .basis = BASIS_ESTIMATED,
        .count = (int64_t)count,
        .size = {NULL, megabytes, 1},
        .duration_ms = llround(fmin(fmax(task_ms / count, 1), (double)work->length_ms)),
        .asked = work->start,
    };
    tasks.ended = work->start + tasks.duration_ms;
    g_array_prepend_val(work->demand->tasks, tasks);
    return true;
}

/* What was asked for only when all before it had gone is taken to have waited for that. */
static void set_delays(Work *work, bool in_stages)
{
    GArray *all = work->demand->tasks;
    int64_t stage_start = work->start;
    int64_t last_seen = 0;
    int64_t ended = work->start;
    for (guint i = 0; i < all->len; i++) {
        Tasks *tasks = &g_array_index(all, Tasks, i);
        tasks->begins_stage = in_stages && i > 0 && tasks->asked > last_seen;
        stage_start = tasks->begins_stage ? MIN(ended, tasks->asked) : stage_start;
        tasks->delay_ms = MAX(tasks->asked - stage_start, 0);
        last_seen = MAX(last_seen, tasks->last_seen);
        ended = MAX(ended, tasks->ended);
    }
    int64_t idle_ms = work->app->until - ended;
    if (all->len == 0 || idle_ms * 100 > work->length_ms * NEGLIGIBLE_PERCENT) {
        work->demand->lasts_ms = work->length_ms;
    }
}

/* Hadoop gives an unmanaged master no time of launch. */
static int64_t start_of(const SeenApp *app)
{
    int64_t start = app->launched > 0 ? app->launched : app->submitted;
    for (guint i = 0; i < app->containers->len; i++) {
        const SeenContainer *container = &g_array_index(app->containers, SeenContainer, i);
        if (container->is_master) {
            return app->launched > 0 ? MIN(container->started, start) : container->started;
        }
    }
    return start;
}

Demand *demand_of(const Recording *recording, const SeenApp *app)
{
    if (app->memory_mb_seconds <= 0 && app->containers->len == 0) {
        return NULL;
    }
    Demand *demand = g_new0(Demand, 1);
    demand->tasks = g_array_new(false, false, sizeof(Tasks));
    Work work = {.app = app,
                 .start = start_of(app),
                 .demand = demand,
                 .spare_mb_seconds = app->memory_mb_seconds,
                 .spare_vcore_seconds = app->vcore_seconds};
    work.length_ms = MAX(app->until - work.start, 1);
    add_master(&work, recording);
    add_seen(&work);
    bool is_estimated = add_estimate(&work, recording);
    set_delays(&work, !is_estimated);
    return demand;
}

void demand_free(Demand *demand)
{
    g_array_unref(demand->tasks);
    g_free(demand);
}
