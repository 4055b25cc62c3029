/*
 * What the engine asks of a scheduling policy: orders, limits and entitlements. The answers are in
 * capacity/ and fair/. Each is a pure function of the configuration, the nodes, usage and demand.
 */
#pragma once

#include "sched/engine/admission.h"
#include "sched/report.h"

typedef struct PreemptionRules PreemptionRules;

struct Policy {
    const PreemptionRules *preemption; /* see preempt/rules.h */
    bool has_priorities;               /* of applications */
    bool has_short_names; /* otherwise the name of a queue is its path, with or without "root." */
    /* A queue that a refresh drops stays as a dynamic one. Otherwise it must be stopped first. */
    bool keeps_dropped_queues;
    /* A master counts against the limits from its grant, and is admitted again for that. Otherwise
     * it counts from the activation of its application. */
    bool counts_started_masters;
    /* A node that is kept for more than the whole partition has free is given up to those ahead. */
    bool reserves_provisionally;

    /* The size of the container that meets an ask for `size`, which fits in `largest`. */
    Resource (*round_size)(const Engine *engine, const Resource *size, const Resource *largest);

    /* Sets every queue's guarantee and maximum in the partition, and their fractions. */
    void (*divide)(Partition *partition);

    /* Keys for the order: the least is served first. */
    HeapKey (*rank_queue)(const Share *share);
    HeapKey (*rank_app)(const Claim *claim);

    /* How long an ask waits for the places that it names, before it takes their racks, or any. */
    int64_t (*locality_delay)(const Ask *ask, bool off_switch);

    bool (*admit_master)(const Claim *claim, Refusal *refusal);

    /* Whether the application may go to `leaf`, which is running. */
    bool (*admit_move)(const SchedApp *member, const Queue *leaf, GError **error);

    /* How much more the application could get. */
    Resource (*headroom)(const Claim *claim);

    /* Sets refusal->setting for a limit that the engine applies itself: a maximum, a number of
     * parallel applications, or a locality delay. */
    void (*name_setting)(const SchedApp *member, Refusal *refusal);

    LeafLimits (*leaf_limits)(const Share *leaf, const User *user);

    /* ---- The rest is NULL where the policy has no such rule. ---- */

    /* Sets the guarantees anew, after a queue has got its first or lost its last application. */
    void (*follow_activity)(Partition *partition);

    /* Whether one more node may be reserved for the bid. */
    bool (*may_reserve)(const Bid *bid);

    /* Whether the user may have one more container, leaving `charged` out of what they hold. A user
     * whose height is above the leaf's bar is certain to be refused. Where one type counts, a
     * height does not depend on the size of the partition. */
    bool (*admit_user)(const UserShare *user, const Resource *charged, Refusal *refusal);
    double (*user_height)(const UserShare *user);
    double (*user_bar)(const Share *leaf);

    /* Whether a container of this size may be asked for in the leaf at all. */
    bool (*admit_size)(const Engine *engine, const Queue *leaf, const Resource *size,
                       GError **error);

    /* The limits on the number of applications. */
    bool (*admit_application)(const Engine *engine, const Queue *leaf, const char *user,
                              GError **error);

    /* Whether a queue with this spec may be made on demand beneath `parent`. */
    bool (*admit_queue)(const Queue *parent, const QueueSpec *spec, GError **error);

    /* Whether a refresh may give the queue this spec. */
    bool (*admit_change)(const Queue *queue, const QueueSpec *next, GError **error);
};

extern const Policy CAPACITY_POLICY;
extern const Policy FAIR_POLICY;
