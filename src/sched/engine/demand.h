/* What applications ask for. An ask is one count, however many partitions could meet it. */
#pragma once

#include "sched/engine/bid.h"

/* What tells an application's asks apart. */
typedef struct {
    int32_t priority;
    int64_t request_id;
    uint64_t increase; /* 0 for an ask for new containers */
} AskKey;

struct Ask {
    int32_t priority; /* lower goes first */
    int64_t request_id;
    uint64_t increase; /* see AskKey */
    Container *grows;  /* for an increase: the container that gets the room, on its own node */
    SchedApp *member;
    const Resource *size; /* a counted box, which its containers share */
    Route *route;         /* which its application keeps */
    Claim *anchor;        /* where it is shown as pending */
    List bids;            /* of Bid.in_ask; the anchor's is always among them */
    bool for_master;
    bool strict; /* only its wishes may be met */
    int32_t count;
    int32_t undelivered;
    int32_t reserved;
    int32_t evictions;     /* how many of those are for one */
    int64_t waiting_since; /* its last grant, or else when it began to want one */
    double asked_at;       /* the mean of the times at which those that it wants were asked for */
    List granted;          /* of Container.in_wait: the undelivered ones, newest first */
    List reservations;     /* of Reservation.in_ask: plain ones first, and newest first */

    GTree *wishes;   /* of Wish, by name; NULL until it has one */
    int host_wishes; /* that are still wanted, as is the next */
    int rack_wishes;
    List open_hosts; /* of Wish.link: those that are worth a look, as is the next */
    List open_racks;
    int64_t missing_since; /* when it first found no room where it wished; or TIME_NEVER */

    uint64_t serial;
    Link in_member;
};

GHashTable *demand_table_new(void);

Ask *demand_find(const SchedApp *member, int32_t priority, int64_t request_id);
Ask *demand_find_key(const SchedApp *member, AskKey key);

/* Of Ask: those that want more, the most urgent first. The caller frees the array. */
GPtrArray *demand_list_pending(const SchedApp *member);

/* These make an ask, with the line's priority and id, for no container yet. */
Ask *demand_add(SchedApp *member, const AskLine *line, const Resource *size, Route *route);
Ask *demand_add_master(SchedApp *member, const AskLine *line);

/* Makes the ask for `more` on top of what the container has, and sets its Resizing.ask. */
void demand_add_increase(Container *container, const Resource *more);

/* The size of the container that would meet it: for an increase, with what that has already. */
Resource demand_whole_size(const Ask *ask);

/* The ask must have no undelivered container. */
void demand_remove(Ask *ask);
void demand_withdraw_all(SchedApp *member);

/* Removes the ask if nothing is left of it. */
void demand_remove_if_spent(Ask *ask);

/* Changes the size or the route of an ask whose count is 0. Its wishes stay. */
void demand_reshape(Ask *ask, const Resource *size, Route *route);

/* Gives the ask a bid in just those partitions that its route and its queue now allow. */
void demand_reroute(Ask *ask);

void demand_set_count(Ask *ask, int32_t count);

/* A container has been granted on `node`, or one that was has been lost before its delivery. */
void demand_take(Ask *ask, const SchedNode *node);
void demand_restore(Ask *ask, const SchedNode *node);

/* To be called when the application's stage, or its master's partition, has changed. */
void demand_sync_all(SchedApp *member);

/* Wakes the ask's bids. The second does so for all the application's, and reopens their wishes. */
void demand_wake(Ask *ask);
void demand_wake_all(SchedApp *member);

/* The same for all asks that have a parked bid in the partition. */
void demand_wake_parked(Partition *partition);

/* Wakes whatever could use the room that has appeared on the node. */
void demand_offer(const SchedNode *node);
