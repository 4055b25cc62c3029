/* The queues and partitions of one run or two, matched by name. */
#pragma once

#include "cli/simulate/output.h"

/* In these, a run that has no such thing has NULL. */

typedef struct {
    const char *path;
    const QueueOutcome *of[MAX_RUNS];
} QueuePair;

typedef struct {
    const char *name;
    const PartitionOutcome *of[MAX_RUNS];
} PartitionPair;

typedef struct {
    const Run *runs;
    size_t run_count;
    QueuePair *queues; /* by path */
    size_t queue_count;
    PartitionPair *partitions; /* by name */
    size_t partition_count;
    Arena *arena; /* also for whatever is made of it */
} Comparison;

/* It points into `runs`. */
Comparison *comparison_new(const Run *runs, size_t count);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* NULL if `queue` is, or if it ran nothing there. */
const ShareOutcome *share_in(const QueueOutcome *queue, const char *partition);

/* Its name, escaped to one line, for a text that has several. */
const char *app_title(const AppOutcome *app, Arena *arena);
