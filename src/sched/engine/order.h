/*
 * Who is served next. Each partition has one tree of contenders:
 *
 *   root -> queues -> a leaf's users -> their applications -> bids
 *
 * Each level keeps, in a heap under the policy's keys, just those children that have something
 * ready beneath them. So the next bid is found by following the least child down, and a change
 * costs one walk back up. A user stands where their first application would. Whoever has only
 * bids that borrow stands behind all who have others.
 *
 * A limit blocks the contender that it belongs to, which takes all beneath it out of the order at
 * once. Any change beneath it lifts the block, since the answer may now differ.
 */
#pragma once

#include "sched/engine/member.h"

/* A key of the order, from one of up to four parts. */
static inline HeapKey order_key(bool borrows, HeapKey key)
{
    return (HeapKey){{borrows, key.part[0], key.part[1], key.part[2], key.part[3]}};
}

/* The first bid in the order, or NULL. */
Bid *order_first(const Partition *partition);

/* To be called when a claim's ready bids, or whatever its keys are made of, have changed. */
void order_update(Claim *claim);
void order_update_all(SchedApp *member);

/* To be called when what the claim holds has changed. */
void order_update_usage(Claim *claim);

/* Holds the queue's headroom for `holder`, against all that come later. */
void order_block_share(Share *share, App *holder);

void order_block_user(UserShare *user);

/* To be called when a leaf's user limit may have risen: unblocks the users who may be under it. */
void order_review_users(Share *leaf);

/* To be called for each leaf that has applications, when its partition has been divided anew. */
void order_follow_shares(Share *leaf);
