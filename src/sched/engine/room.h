/*
 * The nodes of a partition, indexed by what they have free. Each rack has a tree of its nodes, and
 * the partition a tree of its racks, so one structure answers for a rack and for anywhere.
 */
#pragma once

#include "sched/engine/engine.h"
#include "sched/engine/room_tree.h"

struct Partition {
    Engine *engine;
    char *name;
    int index;
    Resource capacity;
    bool unsettled; /* its shares are out of date */

    RoomTree racks;     /* of Place.slot */
    GHashTable *places; /* by name */
    int node_count;
    int open_count;
    List freed;    /* of SchedNode.in_freed: where room has appeared since the last look */
    List reserved; /* of SchedNode.in_reserved */
    List spent;    /* of SchedNode.in_spent: their budget is used up */

    /* See shape.h. */
    GHashTable *shapes_by_size;
    List shapes;  /* of Shape.in_partition */
    List hopeful; /* of Shape.in_hopeful: with a ready ask, and not known to fit nowhere */
    List movable; /* of Shape.in_movable: with a reservation that may now fit elsewhere */
};

/* A host or a rack. It exists while it has nodes or is wished for. */
typedef struct Place {
    char *name; /* a rack's begins with a slash */
    Partition *partition;
    int references;
    List nodes;    /* a host's, of SchedNode.on_host */
    RoomTree tree; /* a rack's, of SchedNode.slot */
    RoomSlot slot;
    List sleeping; /* of Wish.link: those that have found no room here */
} Place;

struct SchedNode {
    Node *node;
    Partition *partition;
    Place *host;
    Place *rack;
    RoomSlot slot;
    Link on_host;
    Link in_freed;
    Resource contribution; /* to the partition's capacity */
    bool open;             /* alive, and willing to take work */

    int32_t budget; /* grants left until its next heartbeat */
    int32_t off_switch_budget;
    Resource room_budget; /* with QueuePlan.budget_is_half_room */
    Link in_spent;

    Ask *reserved_for;
    Link in_reserved;
    Link in_ask;
    Link in_shape;
};

void partition_init(Partition *partition, Engine *engine, int index, const char *name);
void partition_clear(Partition *partition);

Place *place_acquire(Partition *partition, const char *name);
void place_release(Place *place);
bool place_is_rack(const Place *place);

/* Sets node->sched. The node is closed, and adds nothing, until room_configure(). */
void room_join(Partition *partition, Node *node);

/* The node must hold no container and no reservation. */
void room_leave(Node *node);

/* To be called when the node's capacity, or whether it is open, may have changed. A node that
 * drains contributes only what it still holds. */
void room_configure(SchedNode *node, bool open, bool draining);

/* To be called when the node's use, reservation or budget has changed. */
void room_taken(SchedNode *node);
void room_freed(SchedNode *node);

void room_spend_budget(SchedNode *node, const Resource *size, bool off_switch);
void room_refill_budget(SchedNode *node);

/* Whether `size` fits in what the node has free, whoever that is kept for. */
bool room_would_fit(const SchedNode *node, const Resource *size);

/* What is free on the hosts and racks in a set of names. */
Resource room_free_at(const Partition *partition, GHashTable *names);

/* For each type, the most that any node has. Returns false if there is no node. */
bool room_largest_node(const Partition *partition, Resource *largest);

typedef enum {
    ROOM_NOW,       /* it can take the container now */
    ROOM_TO_KEEP,   /* it is large enough, and has some room that others could take meanwhile */
    ROOM_WHEN_IDLE, /* it is large enough */
} RoomKind;

typedef struct {
    RoomKind kind;
    const Resource *size;
    bool (*allows)(const SchedNode *node, const void *context); /* may be NULL */
    const void *context;
} RoomQuery;

/* These prefer the node with the most free memory, which spreads the work. */
SchedNode *room_find(const Partition *partition, const RoomQuery *query);
SchedNode *room_find_at(const Place *place, const RoomQuery *query);

bool room_offers(const SchedNode *node, RoomKind kind, const Resource *size);
