/* Turns the lines of a master's demand into the engine's asks. All are checked before any counts.
 */
#pragma once

#include "sched/cluster/state.h"

/* The partition that a label names; for none, `fallback`, or given NULL the default one. */
Partition *asks_find_partition(const Cluster *cluster, const char *label, Partition *fallback,
                               GError **error);

bool asks_check(const Cluster *cluster, const SchedApp *member, const AskLine *lines, size_t count,
                GError **error);

/* For lines that have passed asks_check(). */
void asks_apply(Cluster *cluster, SchedApp *member, const AskLine *lines, size_t count);

typedef struct {
    Resource size; /* rounded; for an unmanaged master, what it counts as against the limits */
    int32_t priority;
    Partition *partition;
} MasterAsk;

/* `queue` may be NULL. `partition` is the application's own. */
bool asks_check_master(const Cluster *cluster, const Submission *submission, const Queue *queue,
                       Partition *partition, MasterAsk *master, GError **error);

/* Keeps the master's lines, from which asks_add_master() makes the ask of each attempt. */
void asks_keep_master(SchedApp *member, const Submission *submission);
void asks_add_master(SchedApp *member);
