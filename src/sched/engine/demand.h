/*
 * What applications ask for.
 *
 * An ask is ready, and so in the order, while its application is active, it wants more than it has
 * reserved, and it is not parked. It is parked when it has been tried and has found no place, and
 * woken by whatever could change that: room on a node, the end of a locality delay, new limits.
 */
#pragma once

#include "sched/engine/member.h"
#include "sched/engine/shape.h"

struct Ask {
    int32_t priority; /* lower goes first */
    int64_t request_id;
    Claim *claim;
    const Resource *size; /* a counted box, which its containers share */
    Shape *shape;
    bool for_master;
    bool strict; /* only its wishes may be met */
    int32_t count;
    int32_t undelivered;
    int32_t reserved;
    List granted;      /* of Container.in_ask: the undelivered ones, newest first */
    List reservations; /* of SchedNode.in_ask, newest first */

    GTree *wishes;   /* of Wish, by name; NULL until it has one */
    int host_wishes; /* that are still wanted, as is the next */
    int rack_wishes;
    List open_hosts; /* of Wish.link: those that are worth a look, as is the next */
    List open_racks;
    int64_t missing_since; /* when it first found no room where it wished; or TIME_NEVER */
    Alarm delay;

    bool parked;
    uint64_t serial;
    HeapItem place;
    Link in_shape;
    Link in_member;
};

GHashTable *demand_table_new(void);

Ask *demand_find(const SchedApp *member, int32_t priority, int64_t request_id);

/* Makes an ask, with the line's priority and id, for no container yet. */
Ask *demand_add(SchedApp *member, const AskLine *line, const Resource *size, Partition *partition);

/* The ask must have no undelivered container. */
void demand_remove(Ask *ask);
void demand_withdraw_all(SchedApp *member);

/* Removes the ask if nothing is left of it. */
void demand_remove_if_spent(Ask *ask);

/* Changes the size or partition of an ask whose count is 0. Its wishes stay, within a partition. */
void demand_reshape(Ask *ask, const Resource *size, Partition *partition);

void demand_set_count(Ask *ask, int32_t count);

/* A container has been granted on `node`, or one that was has been lost before its delivery. */
void demand_take(Ask *ask, const SchedNode *node);
void demand_restore(Ask *ask, const SchedNode *node);

/* To be called when anything that readiness depends on has changed. */
void demand_sync(Ask *ask);
void demand_sync_all(SchedApp *member);

/* What wakes a parked ask, beside its wishes and any change of its own or of the limits. */
typedef struct {
    enum {
        UNTIL_WOKEN,
        UNTIL_ROOM_NOW,     /* on any node */
        UNTIL_ROOM_TO_KEEP, /* however little, on any node that is large enough */
    } room;
    int64_t until; /* or TIME_NEVER */
} Parking;

void demand_park(Ask *ask, Parking parking);
void demand_wake(Ask *ask);

/* Wakes the application's asks, and has their wishes looked at again. */
void demand_wake_all(SchedApp *member);

/* Wakes whatever could use the room that has appeared on the node. */
void demand_offer(const SchedNode *node);

static inline Partition *ask_partition(const Ask *ask)
{
    return ask->claim->user->share->partition;
}
