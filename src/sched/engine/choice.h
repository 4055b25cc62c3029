/* Which partition serves an ask that several could. */
#pragma once

#include "sched/engine/placement.h"

typedef struct {
    Bid *bid;
    Placement placement;
} Offer;

/*
 * Given a bid whose turn it is and that can be granted now, returns the best among it and those of
 * its ask whose turn it is elsewhere: the more local; then the one within its queue's guarantee;
 * then the node with the fewest labels that were not asked for; then the one with most free room.
 */
Offer choice_of_offer(Offer first);

/* Binds a waiting master to the best of its partitions whose limits admit it, by the same rule.
 * If none does, returns false and says why for the one to which it stays bound. */
bool choice_of_master_partition(SchedApp *member, Refusal *refusal);
