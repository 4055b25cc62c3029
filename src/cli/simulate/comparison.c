#include "cli/simulate/comparison.h"

#include "core/string_order.h"
#include "os/log.h"

#include <string.h>

/* The pair called `name`, which is zeroed if it is new. */
static void *pair_for(GTree *pairs, const char *name, size_t size, Arena *arena)
{
    void *pair = g_tree_lookup(pairs, name);
    if (pair == NULL) {
        pair = arena_calloc(arena, 1, size);
        g_tree_insert(pairs, (char *)name, pair);
    }
    return pair;
}

static void *in_order(GTree *pairs, size_t size, size_t *count, Arena *arena)
{
    char *array = arena_calloc(arena, (size_t)g_tree_nnodes(pairs), size);
    for (GTreeNode *node = g_tree_node_first(pairs); node != NULL; node = g_tree_node_next(node)) {
        memcpy(array + size * (*count)++, g_tree_node_value(node), size);
    }
    return array;
}

Comparison *comparison_new(const Run *runs, size_t count)
{
    g_assert(count >= 1 && count <= MAX_RUNS);
    Arena *arena = arena_new();
    g_autoptr(GTree) queues = string_tree_new(NULL, NULL);
    g_autoptr(GTree) partitions = string_tree_new(NULL, NULL);
    for (size_t run = 0; run < count; run++) {
        const Outcome *outcome = runs[run].outcome;
        for (size_t i = 0; i < outcome->queue_count; i++) {
            const QueueOutcome *queue = &outcome->queues[i];
            QueuePair *pair = pair_for(queues, queue->path, sizeof *pair, arena);
            pair->path = queue->path;
            pair->of[run] = queue;
        }
        for (size_t i = 0; i < outcome->partition_count; i++) {
            const PartitionOutcome *partition = &outcome->partitions[i];
            PartitionPair *pair = pair_for(partitions, partition->name, sizeof *pair, arena);
            pair->name = partition->name;
            pair->of[run] = partition;
        }
    }
    Comparison *comparison = arena_array(arena, Comparison, 1);
    *comparison = (Comparison){.runs = runs, .run_count = count, .arena = arena};
    comparison->queues = in_order(queues, sizeof(QueuePair), &comparison->queue_count, arena);
    comparison->partitions =
        in_order(partitions, sizeof(PartitionPair), &comparison->partition_count, arena);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    arena_free(comparison->arena);
}

const ShareOutcome *share_in(const QueueOutcome *queue, const char *partition)
{
    for (size_t i = 0; queue != NULL && i < queue->share_count; i++) {
        if (g_str_equal(queue->shares[i].partition, partition)) {
            return &queue->shares[i];
        }
    }
    return NULL;
}

const char *app_title(const AppOutcome *app, Arena *arena)
{
    g_autoptr(GString) title = g_string_new(NULL);
    log_append_escaped(title, app->name);
    return arena_strdup(arena, title->str);
}
