/*
 * The Fair Scheduler. The functions that fill in its Policy are described in sched/policy.h.
 *
 *   fair         the Policy, with sizes, locality delays and the names of settings
 *   shares       steady and instantaneous fair shares
 *   ranks        the orders: fair, drf and fifo
 *   limits       on masters, moves, sizes and reservations; headroom
 *   preemption   who is starved, and who may take room from whom
 */
#pragma once

#include "sched/policy.h"

/* ---- shares.c ---- */

void fair_divide(Partition *partition);
void fair_follow_activity(Partition *partition);

/* An application's part of its leaf's fair share. */
Resource fair_share_of_app(const Claim *claim);

/* ---- ranks.c ---- */

HeapKey fair_rank_queue(const Share *share);
HeapKey fair_rank_app(const Claim *claim);
double fair_weight_of_app(const SchedApp *member);

/* How many types, from the first, the queue's policy looks at: all under drf, or else memory. */
int fair_compared_types(const Share *share);

/* Whether `usage` is below `target` in the queue's eyes: each by its dominant type. */
bool fair_is_below(const Share *share, const Resource *usage, const Resource *target);

/* ---- limits.c ---- */

bool fair_admit_master(const Claim *claim, Refusal *refusal);
bool fair_admit_move(const SchedApp *member, const Queue *leaf, GError **error);
bool fair_admit_size(const Engine *engine, const Queue *leaf, const Resource *size, GError **error);
bool fair_may_reserve(const Bid *bid);
Resource fair_headroom(const Claim *claim);
LeafLimits fair_leaf_limits(const Share *leaf, const User *user);
