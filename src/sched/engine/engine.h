/*
 * The scheduling engine: who gets which room, and why the others wait.
 *
 *   queue_tree, refresh    the queues
 *   member, activation     an application's place in a queue, and the limits on starting it
 *   lobby                  those that wait at such a limit
 *   demand, wish, route    what it asks for, on which hosts, and under which labels
 *   bid, shape             that demand in one partition, and grouped by what would meet it
 *   partition, relabel     whose capacity a node is, and changes of that
 *   room, place, pool      what the nodes have free: by host and rack, and by their labels
 *   room_tree              the search among those
 *   ledger, share          what everyone holds, and a queue's part as fractions
 *   order                  who is next
 *   admission, placement   whether a bid may be served, and where
 *   choice                 in which partition, if several could
 *   reservation, eviction  nodes that are kept for an ask, and who is to be killed there
 *   grant                  the loop that joins them
 *
 * A change only records itself and wakes what it may have unblocked. Nothing is granted until
 * engine_grant() is called. Orders, limits and shares come from sched/policy.h.
 */
#pragma once

#include "core/histogram.h"
#include "sched/cluster.h"
#include "sched/logbook.h"

typedef struct Ask Ask;
typedef struct Bid Bid;
typedef struct Eviction Eviction;
typedef struct Policy Policy;
typedef struct Pool Pool;
typedef struct Route Route;
typedef struct SchedApp SchedApp;
typedef struct SchedNode SchedNode;
typedef struct Selector Selector;
typedef struct Shape Shape;

typedef struct Engine {
    ClusterConfig config;
    const Policy *policy;
    QueuePlan *plan;
    int type_count; /* of resources */
    int counted;    /* the policy counts this many of them, from the first */
    int64_t now;
    int64_t started;
    uint64_t serial; /* numbers whatever has to be told apart by age */
    Alarms alarms;
    int64_t epoch;  /* in the ids of its containers */
    bool is_paused; /* who holds what is not known yet: nothing is activated, granted or planned */

    /* What engine_settle() has to bring up to date. */
    bool unsettled;        /* some partition is */
    bool activity_changed; /* a queue has got its first runnable application, or lost its last */
    bool rules_changed;    /* see engine_reconsider() */
    bool routes_changed;   /* an ask may now be met in other partitions */
    Resource largest_node; /* in each type, as of the last settling */

    Catalogue catalogue;
    Partition **partitions;
    int partition_count;
    GHashTable *partitions_by_name;
    List stirred;       /* of Partition.in_stirred: where something may have become grantable */
    List pools;         /* of Pool.in_engine */
    GHashTable *places; /* by name */
    List routes;        /* of Route.in_engine */
    GHashTable *routes_by_key;
    Route *plain_route; /* of asks that name no label */
    Route *open_route;  /* of increases, whose nodes are given: it has every node */

    Queue *root;
    GHashTable *queues_by_path;
    GHashTable *queues_by_name; /* -> GPtrArray, since a short name need not be unique */
    GHashTable *members;        /* AppId -> SchedApp */
    Heap evictions;             /* of Eviction.by_due */
    Resource pending;
    int64_t pending_count;
    int64_t pending_changed; /* when that count last did */
    int64_t pending_since;   /* when it was last 0 for a while */
    Slab containers;
    uint64_t refunds; /* so far, as a measure of work */
    Logbook logbook;
    Histogram task_latency; /* see cluster_grant_latency() */
    Histogram master_latency;

    Heap held;                    /* a lobby, for those over a limit on parallel applications */
    bool held_due;                /* they are to be tried again */
    GHashTable *runnable_by_user; /* name -> GINT_TO_POINTER(count) */
    List leaves_due;              /* of Queue.in_review: their masters are to be tried again */
    List leaves_advancing;        /* those that have let one through, and may have room for more */
    List leaves_resting;          /* and those where nothing has changed since */
    Alarm review;
    List crowded_out; /* of Bid.in_shape: parked until a master ends */
} Engine;

/* Takes the plan. `alarm_context` is passed to every alarm that rings. */
void engine_init(Engine *engine, const ClusterConfig *config, QueuePlan *plan, void *alarm_context,
                 int64_t now);

/* Every application and node must have left. */
void engine_clear(Engine *engine);

/* Says that what shares are computed from has changed, in every partition. */
void engine_unsettle(Engine *engine);

/* The same, when more than shares may have: every application is then looked at anew. */
void engine_reconsider(Engine *engine);

/*
 * Brings shares, limits and bids up to date, if they are not. Whatever reads one calls this first.
 */
void engine_settle(Engine *engine);

/* What asks and blacklists call the node. */
static inline const char *engine_host_name(const Engine *engine, const Node *node)
{
    return engine->config.port_in_node_name ? node->name : node->host;
}
