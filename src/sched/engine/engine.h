/*
 * The scheduling engine: who gets which room, and why the others wait.
 *
 *   queue_tree, refresh   the queues
 *   member, activation    an application's place in a queue, and the limits on starting it
 *   demand, shape, wish   what it asks for, of which size, and where
 *   room, room_tree       what the nodes have free
 *   ledger                what everyone holds
 *   order                 who is next
 *   admission, placement  whether an ask may be served, and where
 *   reservation           nodes that are kept for large asks
 *   grant                 the loop that joins them
 *
 * A change only records itself and wakes what it may have unblocked. Nothing is granted until
 * engine_grant() is called. Orders, limits and shares come from sched/policy.h.
 */
#pragma once

#include "sched/cluster.h"

typedef struct Ask Ask;
typedef struct Policy Policy;
typedef struct SchedApp SchedApp;
typedef struct SchedNode SchedNode;
typedef struct Shape Shape;

typedef struct Engine {
    ClusterConfig config;
    const Policy *policy;
    QueuePlan *plan;
    int counted; /* the policy counts this many resource types, from the first */
    int64_t now;
    int64_t started;
    uint64_t serial; /* numbers whatever has to be told apart by age */
    Alarms alarms;

    Partition *partitions;
    int partition_count;
    bool activity_changed; /* a queue has got its first runnable application, or lost its last */

    Queue *root;
    GHashTable *queues_by_path;
    GHashTable *queues_by_name; /* -> GPtrArray, since a short name need not be unique */

    List held;                    /* of SchedApp.in_wait: over a limit on parallel applications */
    bool held_due;                /* they are to be tried again */
    GHashTable *runnable_by_user; /* name -> GINT_TO_POINTER(count) */
    List leaves_due;              /* of Queue.in_review: their masters are to be tried again */
    List leaves_resting;          /* and those where nothing has changed since */
    Alarm review;
} Engine;

/* Takes the plan. `alarm_context` is passed to every alarm that rings. */
void engine_init(Engine *engine, const ClusterConfig *config, QueuePlan *plan, void *alarm_context,
                 int64_t now);

/* Every application and node must have left. */
void engine_clear(Engine *engine);

/* Says that what shares are computed from has changed, in every partition. */
void engine_unsettle(Engine *engine);

/* Brings shares and limits up to date, if they are not. Whatever reads one calls this first. */
void engine_settle(Engine *engine);

/* NULL and "" name the default partition. NULL for an unknown name. */
Partition *engine_find_partition(const Engine *engine, const char *name);

/* What asks and blacklists call the node. */
static inline const char *engine_host_name(const Engine *engine, const Node *node)
{
    return engine->config.port_in_node_name ? node->name : node->host;
}
