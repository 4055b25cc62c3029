/*
 * A pool is the nodes of a partition that have the same labels, so an expression holds for all of
 * them or for none, and is never worked out for a grant. A shelf is a pool's nodes on one rack.
 *
 * Each shelf has a tree of its nodes, and each pool a tree of its shelves, so one structure answers
 * for a rack and for anywhere. A node's vector there is what it offers of each type, and then its
 * capacity in each.
 */
#pragma once

#include "sched/engine/partition.h"
#include "sched/engine/place.h"
#include "sched/engine/room_tree.h"

struct Pool {
    Partition *partition;
    char *key;
    char **labels;    /* sorted */
    RoomTree shelves; /* of Shelf.slot */
    int node_count;
    Link in_engine;
};

typedef struct {
    Pool *pool;
    Place *rack;
    RoomTree nodes;
    RoomSlot slot;
    Link in_rack;
} Shelf;

/* Puts a node's slot on its shelf, making that and its pool if need be. */
Shelf *shelf_add(Partition *partition, const char *const *labels, Place *rack, RoomSlot *slot);

/* Removes the shelf and the pool if they are left empty. */
void shelf_remove(Shelf *shelf, RoomSlot *slot);

void shelf_publish(Shelf *shelf, const RoomSlot *slot, const int64_t *vector);

/* Whether nodes with these labels, in any order, belong in the pool. */
bool pool_is_for(const Pool *pool, const Partition *partition, const char *const *labels);

static inline Shelf *shelf_in(const RoomSlot *slot)
{
    return (Shelf *)((char *)slot - offsetof(Shelf, slot));
}

bool pool_has_label(const Pool *pool, const char *name);

/* For each type, the most that any node has. */
Resource pool_largest_node(const Pool *pool);
Resource pool_largest_of_all(const Engine *engine);
