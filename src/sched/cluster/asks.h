/*
 * Turns the lines of a master's demand into the engine's asks. All are checked before any counts.
 */
#pragma once

#include "sched/cluster/state.h"

/* The application keeps the routes that this works out. */
bool asks_check(const Cluster *cluster, SchedApp *member, const AskLine *lines, size_t count,
                GError **error);

/* Whether the application may ask for one container of this size, which is then rounded. */
bool asks_round_size(const Cluster *cluster, const SchedApp *member, const Resource *size,
                     Resource *rounded);

/* For lines that have passed asks_check(). */
void asks_apply(Cluster *cluster, SchedApp *member, const AskLine *lines, size_t count);

typedef struct {
    Resource size; /* rounded; for an unmanaged master, what it counts as against the limits */
    int32_t priority;
    Route *route; /* which the caller releases, if it is not NULL */
} MasterAsk;

/* `queue` may be NULL. */
bool asks_check_master(Cluster *cluster, const Submission *submission, const Queue *queue,
                       MasterAsk *master, GError **error);

/* For a master that was accepted once, whose size is not checked again. If its label expression is
 * no longer valid, this sets *error, and yet gives it the default partition. */
MasterAsk asks_recover_master(Cluster *cluster, const Submission *submission, const Queue *queue,
                              GError **error);

/* Keeps the master's lines, from which asks_add_master() makes the ask of each attempt. */
void asks_keep_master(SchedApp *member, const Submission *submission);
void asks_add_master(SchedApp *member);
