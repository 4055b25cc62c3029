/* A part of the cluster's capacity, with its own shares, limits and order of service. */
#pragma once

#include "sched/engine/engine.h"

struct Partition {
    Engine *engine;
    char *name; /* "" for the default one */
    int index;  /* which changes when another is removed */
    bool exclusive;
    bool is_obsolete; /* while labels change: it is about to be removed */
    Share *root;
    Resource capacity;
    bool unsettled; /* its shares are out of date */
    Link in_stirred;

    GHashTable *pools; /* by key */
    int node_count;
    int open_count;
    uint64_t room_changes; /* counts the changes of what its nodes offer, and to whom */
    List freed;            /* of SchedNode.in_freed: where room has appeared since the last look */
    List spent;            /* of SchedNode.in_spent: their budget is used up */
    List reservations;     /* of Reservation.in_partition */
    List parked;           /* of Bid.in_parked */

    /* See shape.h. */
    List shapes;  /* of Shape.in_partition */
    List hopeful; /* of Shape.in_hopeful: with a ready bid, and not known to fit nowhere */
    List movable; /* of Shape.in_movable: with a reservation that may now fit elsewhere */
};

/* Gives every queue a share of it. */
Partition *partition_add(Engine *engine, const char *name);

/* It must have no node, and no application may have a claim on it. */
void partition_remove(Partition *partition);

/* NULL for an unknown name. */
Partition *partition_find(const Engine *engine, const char *name);

static inline void partition_unsettle(Partition *partition)
{
    partition->unsettled = partition->engine->unsettled = true;
}

/* Says that something there may have become grantable. */
static inline void partition_stir(Partition *partition)
{
    if (!link_is_listed(&partition->in_stirred)) {
        list_append(&partition->engine->stirred, &partition->in_stirred);
    }
}
