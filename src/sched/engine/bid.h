/*
 * An ask in one of the partitions that could meet it.
 *
 * A bid is ready, and so in its partition's order, while its application is active, its ask wants
 * more than it has reserved there, and it is not parked. It is parked when it has been tried and
 * has found no place, and woken by whatever could change that: room on a node, the end of a
 * locality delay, new limits.
 */
#pragma once

#include "sched/engine/member.h"
#include "sched/engine/shape.h"

struct Bid {
    Ask *ask;
    Claim *claim;
    Shape *shape;
    bool borrows; /* it takes only room that nobody who has asked for the partition wants */
    bool parked;
    int32_t reserved;
    int32_t evictions; /* how many of those are for one */
    Alarm delay;
    HeapItem place;
    Link in_shape;
    Link in_ask;
    Link in_parked;
};

void bid_new(Ask *ask, Selector *selector);

/* Cancels its reservations. */
void bid_free(Bid *bid);

/* Whether the partition owes the ask room: it is neither borrowed, nor one that a master has not
 * been bound to. */
bool bid_is_owed(const Bid *bid);

/* Whether it should be in the order; and, when that may have changed, makes it so. */
bool bid_is_ready(const Bid *bid);
void bid_sync(Bid *bid);

/* What wakes a parked bid, beside its ask's wishes and any change of the ask or of the limits. */
typedef struct {
    enum {
        UNTIL_WOKEN,
        UNTIL_ROOM_NOW,     /* on any node */
        UNTIL_ROOM_TO_KEEP, /* however little, on any node that is large enough */
        UNTIL_MASTER_ENDS,  /* or moves, in any queue */
    } room;
    int64_t until; /* or TIME_NEVER */
} Parking;

void bid_park(Bid *bid, Parking parking);
void bid_wake(Bid *bid);

static inline Partition *bid_partition(const Bid *bid)
{
    return bid->shape->selector->partition;
}
