#include "sim/books.h"

#include "core/string_order.h"
#include "sched/amounts.h"
#include "sim/gauge.h"
#include "sim/spread.h"

typedef struct Sums {
    struct Sums *whole; /* the cluster's, in those of a queue */
    Figures figures;    /* but for the summaries and the mean */
    double app_ms;
    Spread waits;
    Spread master_waits;
} Sums;

struct Books {
    int type_count;
    int counted;
    Sums total;
    GTree *queues;     /* path -> QueueBook */
    GTree *partitions; /* name -> PartitionBook */
};

struct QueueBook {
    Books *books;
    Sums sums;
    Gauge waiting;
    GPtrArray *holdings; /* of Holding or NULL, by PartitionBook.index */
};

struct PartitionBook {
    Books *books;
    guint index;
    int node_count;
    Resource capacity;
    Gauge *size; /* one for each type, as is the next */
    Gauge *used;
};

struct Holding {
    PartitionBook *partition;
    Gauge used[]; /* one for each type that counts */
};

static void clear_sums(Sums *sums)
{
    spread_clear(&sums->waits);
    spread_clear(&sums->master_waits);
}

static void free_queue(void *data)
{
    QueueBook *queue = data;
    clear_sums(&queue->sums);
    g_ptr_array_unref(queue->holdings);
    g_free(queue);
}

static void free_partition(void *data)
{
    PartitionBook *partition = data;
    g_free(partition->size);
    g_free(partition->used);
    g_free(partition);
}

Books *books_new(int type_count, int counted)
{
    Books *books = g_new(Books, 1);
    *books = (Books){
        .type_count = type_count,
        .counted = counted,
        .queues = string_tree_new(g_free, free_queue),
        .partitions = string_tree_new(g_free, free_partition),
    };
    return books;
}

void books_free(Books *books)
{
    clear_sums(&books->total);
    g_tree_unref(books->queues);
    g_tree_unref(books->partitions);
    g_free(books);
}

QueueBook *books_queue(Books *books, const char *path)
{
    QueueBook *queue = g_tree_lookup(books->queues, path);
    if (queue == NULL) {
        queue = g_new0(QueueBook, 1);
        queue->books = books;
        queue->sums.whole = &books->total;
        queue->holdings = g_ptr_array_new_with_free_func(g_free);
        g_tree_insert(books->queues, g_strdup(path), queue);
    }
    return queue;
}

PartitionBook *books_partition(Books *books, const char *name)
{
    PartitionBook *partition = g_tree_lookup(books->partitions, name);
    if (partition == NULL) {
        partition = g_new(PartitionBook, 1);
        *partition = (PartitionBook){
            .books = books,
            .index = (guint)g_tree_nnodes(books->partitions),
            .size = g_new0(Gauge, (size_t)books->type_count),
            .used = g_new0(Gauge, (size_t)books->type_count),
        };
        g_tree_insert(books->partitions, g_strdup(name), partition);
    }
    return partition;
}

static Holding *find_holding(const QueueBook *queue, const PartitionBook *partition)
{
    return partition->index < queue->holdings->len ? queue->holdings->pdata[partition->index]
                                                   : NULL;
}

Holding *books_holding(QueueBook *queue, PartitionBook *partition)
{
    Holding *holding = find_holding(queue, partition);
    if (holding == NULL) {
        holding = g_malloc0(sizeof *holding + (size_t)queue->books->counted * sizeof(Gauge));
        holding->partition = partition;
        g_ptr_array_set_size(queue->holdings, (int)MAX(queue->holdings->len, partition->index + 1));
        queue->holdings->pdata[partition->index] = holding;
    }
    return holding;
}

/* ---- Entries ---- */

static void change_gauges(Gauge *gauges, int count, const Resource *size, int sign, int64_t now)
{
    for (int type = 0; type < count; type++) {
        gauge_change(&gauges[type], now, sign * size->amount[type]);
    }
}

void books_note_node(PartitionBook *partition, const Resource *size, int sign, int64_t now)
{
    change_gauges(partition->size, partition->books->type_count, size, sign, now);
    if (sign > 0) {
        partition->node_count++;
        resource_add(&partition->capacity, size);
    }
}

void books_note_container(Holding *holding, const Resource *size, int sign, int64_t now)
{
    const Books *books = holding->partition->books;
    change_gauges(holding->used, books->counted, size, sign, now);
    change_gauges(holding->partition->used, books->type_count, size, sign, now);
}

void books_note_waiting(QueueBook *queue, int64_t change, int64_t now)
{
    gauge_change(&queue->waiting, now, change);
}

void books_note_app(QueueBook *queue)
{
    for (Sums *sums = &queue->sums; sums != NULL; sums = sums->whole) {
        sums->figures.apps++;
    }
}

void books_note_finish(QueueBook *queue, int64_t took_ms)
{
    for (Sums *sums = &queue->sums; sums != NULL; sums = sums->whole) {
        sums->figures.apps_finished++;
        sums->app_ms += (double)took_ms;
    }
}

void books_note_grant(QueueBook *queue, bool is_master, int64_t waited_ms)
{
    for (Sums *sums = &queue->sums; sums != NULL; sums = sums->whole) {
        spread_add(&sums->waits, waited_ms);
        if (is_master) {
            spread_add(&sums->master_waits, waited_ms);
        }
    }
}

void books_note_reason(QueueBook *queue, WaitKind kind, double container_seconds)
{
    for (Sums *sums = &queue->sums; sums != NULL; sums = sums->whole) {
        sums->figures.wait_seconds[kind] += container_seconds;
    }
}

void books_note_loss(QueueBook *queue, Loss loss, bool is_master, const Resource *size,
                     int64_t ran_ms)
{
    double seconds = (double)ran_ms / 1000;
    for (Sums *sums = &queue->sums; sums != NULL; sums = sums->whole) {
        LostWork *lost =
            loss == LOST_TO_PREEMPTION ? &sums->figures.preempted : &sums->figures.lost_with_nodes;
        lost->containers++;
        lost->masters += is_master;
        lost->memory_mb_seconds += (double)size->amount[RESOURCE_MEMORY] * seconds;
        lost->vcore_seconds += (double)size->amount[RESOURCE_VCORES] * seconds;
    }
}

/* ---- Closing ---- */

static Figures figures_of(const Sums *sums)
{
    Figures figures = sums->figures;
    figures.mean_app_ms = amount_ratio(sums->app_ms, figures.apps_finished);
    figures.waits = spread_summary(&sums->waits);
    figures.master_waits = spread_summary(&sums->master_waits);
    return figures;
}

/* What part of the partition `used` is, which has a gauge for each type that counts. */
static ShareOutcome share_of(Gauge *used, const PartitionBook *partition, const char *name,
                             const Outcome *outcome)
{
    double *series = arena_array(outcome->arena, double, outcome->point_count);
    ShareOutcome share = {.partition = arena_strdup(outcome->arena, name), .series = series};
    for (int type = 0; type < partition->books->counted; type++) {
        const Gauge *size = &partition->size[type];
        gauge_change(&used[type], outcome->duration_ms, 0);
        share.mean = MAX(share.mean, amount_ratio(gauge_area(&used[type]), gauge_area(size)));
        for (size_t i = 0; i < outcome->point_count; i++) {
            series[i] = MAX(series[i], amount_ratio(used[type].area[i], size->area[i]));
        }
    }
    return share;
}

static PartitionOutcome close_partition(PartitionBook *partition, const char *name,
                                        const Outcome *outcome)
{
    PartitionOutcome closed = {.node_count = partition->node_count,
                               .capacity = partition->capacity};
    for (int type = 0; type < partition->books->type_count; type++) {
        gauge_change(&partition->size[type], outcome->duration_ms, 0);
        gauge_change(&partition->used[type], outcome->duration_ms, 0);
        closed.utilisation_by_type[type] =
            amount_ratio(gauge_area(&partition->used[type]), gauge_area(&partition->size[type]));
    }
    ShareOutcome all = share_of(partition->used, partition, name, outcome);
    closed.name = all.partition;
    closed.utilisation = all.mean;
    closed.series = all.series;
    return closed;
}

static QueueOutcome close_queue(QueueBook *queue, const char *path, const Outcome *outcome)
{
    ShareOutcome *shares = arena_array(outcome->arena, ShareOutcome, queue->holdings->len);
    double *waiting = arena_array(outcome->arena, double, outcome->point_count);
    QueueOutcome closed = {
        .path = arena_strdup(outcome->arena, path),
        .figures = figures_of(&queue->sums),
        .shares = shares,
        .waiting = waiting,
    };
    for (GTreeNode *entry = g_tree_node_first(queue->books->partitions); entry != NULL;
         entry = g_tree_node_next(entry)) {
        Holding *holding = find_holding(queue, g_tree_node_value(entry));
        if (holding != NULL) {
            shares[closed.share_count++] =
                share_of(holding->used, holding->partition, g_tree_node_key(entry), outcome);
        }
    }
    gauge_change(&queue->waiting, outcome->duration_ms, 0);
    for (size_t i = 0; i < outcome->point_count; i++) {
        waiting[i] = gauge_mean_at(&queue->waiting, i);
    }
    return closed;
}

void books_close(Books *books, Outcome *outcome)
{
    Gauge clock = {0};
    gauge_change(&clock, outcome->duration_ms, 0);
    outcome->step_ms = gauge_step_ms(&clock);
    outcome->point_count = gauge_point_count(&clock);
    outcome->total = figures_of(&books->total);

    PartitionOutcome *partitions =
        arena_array(outcome->arena, PartitionOutcome, (size_t)g_tree_nnodes(books->partitions));
    outcome->partitions = partitions;
    for (GTreeNode *entry = g_tree_node_first(books->partitions); entry != NULL;
         entry = g_tree_node_next(entry)) {
        partitions[outcome->partition_count++] =
            close_partition(g_tree_node_value(entry), g_tree_node_key(entry), outcome);
    }
    QueueOutcome *queues =
        arena_array(outcome->arena, QueueOutcome, (size_t)g_tree_nnodes(books->queues));
    outcome->queues = queues;
    for (GTreeNode *entry = g_tree_node_first(books->queues); entry != NULL;
         entry = g_tree_node_next(entry)) {
        queues[outcome->queue_count++] =
            close_queue(g_tree_node_value(entry), g_tree_node_key(entry), outcome);
    }
}
