/*
 * Whether the limits allow something. Granting, reserving, meeting a reservation and explaining a
 * wait all ask here, so a reason is never a guess. The engine must be settled.
 */
#pragma once

#include "sched/engine/demand.h"
#include "sched/wait.h"

/* Which limit says no. Only the members that its kind needs are set. */
typedef struct {
    WaitKind kind;
    Share *share; /* whose limit it is */
    /* The setting that would lift it, if `setting` is not NULL: these parts, of which the first
     * three may be NULL, joined with a dot after the user. */
    const char *prefix;
    const char *group;
    const char *of_user;
    const char *setting;
    bool has_amounts;
    Resource used;
    Resource limit;
    int64_t count; /* for a limit on a number, or the number of nodes that the reason is about */
    const App *other;
    const Node *node;
} Refusal;

/* Each of these fills in *refusal when it returns false, unless that is NULL. */

/* One more container for the ask. With `is_reserved`, it is one that is charged already. */
bool admit_container(const Ask *ask, bool is_reserved, Refusal *refusal);

/* An application that is STAGE_HELD, and one that is STAGE_WAITING. */
bool admit_parallel(const SchedApp *member, Refusal *refusal);
bool admit_master(const SchedApp *member, Refusal *refusal);

/* One more application of `user` in `queue`, by submission or by a move. */
bool admit_application(const Engine *engine, const Queue *queue, const char *user, GError **error);

/* One more application in the whole cluster. */
bool admit_to_cluster(const Engine *engine, GError **error);

/* Names the maximum of `share`, whose headroom is too small or is held. */
Refusal admission_maximum_refusal(Share *share, WaitKind kind);

/* What the application could still be granted, as far as the limits and the partition go. */
Resource admission_headroom(const SchedApp *member);
