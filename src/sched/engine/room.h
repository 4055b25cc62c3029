/* The nodes that count, what they offer, and the search for one that has room. */
#pragma once

#include "sched/engine/route.h"

struct SchedNode {
    Node *node;
    Partition *partition;
    Place *host;
    Place *rack;
    Shelf *shelf;
    RoomSlot slot;
    Link on_host;
    Link in_freed;
    Resource contribution; /* to the partition's capacity */
    bool open;             /* alive, and willing to take work */

    int32_t budget; /* grants left until its next heartbeat */
    int32_t off_switch_budget;
    Resource room_budget; /* with QueuePlan.budget_is_half_room */
    Link in_spent;

    int evictions;     /* how many of the next are for one */
    Resource promised; /* what those need, less what their victims hold */
    List reservations; /* of Reservation.on_node; while it has any, it offers nothing */
};

/* Sets node->sched. The node is closed, and adds nothing, until room_configure(). */
void room_join(Partition *partition, Node *node);

/* The node must hold no container and no reservation. */
void room_leave(Node *node);

/* Files the node anew under its labels. It must have no reservation; the books are the caller's. */
void room_move(SchedNode *node, Partition *partition);

/* To be called when the node's capacity, or whether it is open, may have changed. A node that
 * drains contributes only what it still holds. */
void room_configure(SchedNode *node, bool open, bool draining);

/* To be called when the node's use, reservations or budget have changed. */
void room_taken(SchedNode *node);
void room_freed(SchedNode *node);

void room_spend_budget(SchedNode *node, const Resource *size, bool off_switch);
void room_refill_budget(SchedNode *node);

/* What memory the node has free, whoever that is kept for; and whether `size` fits in all that it
 * has free. */
int64_t room_free_memory(const SchedNode *node);
bool room_would_fit(const SchedNode *node, const Resource *size);

/* What is free in the partition on the hosts and racks in a set of names. */
Resource room_free_at(const Partition *partition, GHashTable *names);

typedef enum {
    ROOM_NOW,       /* it can take the container now */
    ROOM_TO_KEEP,   /* it is large enough, and has some room that others could take meanwhile */
    ROOM_WHEN_IDLE, /* it is large enough */
} RoomKind;

typedef struct {
    RoomKind kind;
    const Resource *size;
    const Selector *selector;
    bool (*allows)(const SchedNode *node, const void *context); /* may be NULL */
    const void *context;
} RoomQuery;

/* These prefer the node with the fewest labels that were not asked for, which keeps scarce nodes
 * for those who need them; and then the one with the most free memory, which spreads the work. */
SchedNode *room_find(const RoomQuery *query);
SchedNode *room_find_at(const Place *place, const RoomQuery *query);

bool room_offers(const SchedNode *node, RoomKind kind, const Resource *size);

/* The node whose slot this is. */
static inline SchedNode *room_node_in(const RoomSlot *slot)
{
    return (SchedNode *)((char *)slot - offsetof(SchedNode, slot));
}
