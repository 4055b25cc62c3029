/*
 * The live queue tree, and what each queue and user holds in each partition. Read-only outside
 * `sched`; pointers into it hold until the next event.
 */
#pragma once

#include "core/alarm.h"
#include "core/list.h"
#include "model/app.h"
#include "sched/queue_spec.h"

typedef struct Queue Queue;
typedef struct Partition Partition;

/* Every partition has an index, from 0. */
#define DEFAULT_PARTITION 0

/* A place in the order of service; see engine/order.h. */
typedef struct Contender {
    HeapItem place; /* in its parent's `ready` */
    Heap ready;     /* those beneath it that might be served now */
    struct Contender *parent;
    bool blocked; /* by a limit, until something beneath it changes */
} Contender;

/*
 * Since when a leaf or an application has been starved, as the rounds of preemption have seen it.
 */
typedef struct {
    int64_t since;  /* or TIME_NEVER */
    uint64_t round; /* the last that looked; 0 for none */
} Hunger;

/* What has happened in a queue and a partition since both have existed. */
typedef struct {
    int64_t granted; /* containers, as are the next two */
    int64_t released;
    int64_t preempted;
    double wait_ms; /* the sum of the grants' latencies */
} ShareCounts;

/* One queue in one partition. Amounts include those of the queues beneath it. */
typedef struct Share {
    Contender contender;
    Queue *queue;
    struct Share *parent;
    Partition *partition;
    const ShareSpec *spec; /* NULL if none is configured */
    bool is_accessible;    /* the queue may ask for the partition */
    bool has_no_part;      /* the policy gives it nothing there, though it may ask */
    bool is_guaranteed;    /* what its spec says; a managed parent may withhold that */

    Resource guarantee; /* under Fair, the instantaneous fair share */
    Resource maximum;   /* never above the parent's */
    /* The same as fractions, from 0 to 1: of the parent's, and of the partition. */
    double capacity;
    double max_capacity;
    double absolute_capacity;
    double absolute_max_capacity;

    Resource used; /* by containers and reservations */
    Resource reserved;
    Resource planned; /* the part of that which is for evictions */
    Resource doomed;  /* by the victims of evictions */
    Resource pending;
    Resource masters; /* of active applications, started or not */
    int container_count;
    int reserved_count;
    int64_t pending_count;
    ShareCounts counts;

    /* Under Fair. */
    Resource steady;      /* the fair share if every queue were active */
    Resource own_maximum; /* whatever the parent's is; never above the partition's size */
    int name_rank;        /* among its siblings */

    /* For preemption. */
    Resource demand;    /* Capacity: what it holds, and what more it could take */
    Resource balance;   /* Capacity: its part of all the room, by guarantee and demand */
    Hunger hunger;      /* Fair: for its minimum */
    double app_weights; /* Fair: the sum of its applications' size-based weights, */
    int64_t weighed_at; /* as of this time */

    struct App *holder; /* while blocked: for whom its headroom is held */
    /* For a leaf, what its user limit comes from. */
    Resource asking_users_used;
    int64_t users_load; /* the sum of UserShare.load */
    Heap limited_users; /* of UserShare.among_limited */
} Share;

/* One user of one leaf, in one partition. */
typedef struct UserShare {
    Contender contender;
    struct User *user;
    Share *share;
    Resource used;    /* by containers and reservations */
    Resource leaving; /* the part of that which is doomed, or reserved without an eviction */
    Resource masters;
    int64_t load; /* its largest fraction of the partition, in units of 1 / LOAD_ONE */
    HeapItem among_limited;
    Link in_user;
} UserShare;

#define LOAD_ONE (INT64_C(1) << 40)

/* Someone who has applications in a leaf. */
typedef struct User {
    char *name;
    Queue *queue;
    double weight;
    int app_count;
    int active_apps; /* past the master limits, so that their asks are served */
    int asking_apps; /* with something pending, if only a master */
    bool is_asking;  /* has an active application and an asking one, which need not be the same */
    Link in_queue;
    List shares;  /* of UserShare.in_user: for the partitions in which they have had anything */
    List parties; /* see engine/lobby.h */
} User;

typedef enum {
    QUEUE_RUNNING,
    QUEUE_DRAINING, /* stopped, with applications left */
    QUEUE_STOPPED,
} QueueState;

struct Queue {
    const QueueSpec *spec;
    Queue *parent;
    List children; /* of Queue.in_parent */
    int child_count;
    bool is_dynamic; /* made on demand; it then owns its spec */
    /* These five include the queues beneath it. */
    int app_count;
    int runnable_apps; /* past max-parallel-apps */
    int active_apps;
    int64_t apps_submitted;
    int64_t apps_in_state[APP_STATE_COUNT]; /* a final state has all that have reached it here */
    List users;                             /* of User.in_queue */

    List apps;    /* of SchedApp.in_queue */
    Heap waiting; /* a lobby, for those that are runnable and not active */
    GHashTable *users_by_name;
    int asking_users;     /* see User.is_asking */
    int inactive_users;   /* with no active application */
    int limited_users;    /* in all partitions: see Share.limited_users */
    double users_weight;  /* of all its users */
    double asking_weight; /* of the asking users */
    uint64_t serial;      /* breaks ties among siblings */
    Link in_parent;
    Link in_review; /* among the leaves whose masters wait */
    Alarm idle;
    Share **shares; /* by partition */
};

static inline Share *queue_share(const Queue *queue, int partition)
{
    return queue->shares[partition];
}

/* What its containers hold: Share.used without the reservations. */
static inline Resource share_allocated(const Share *share)
{
    return resource_remainder(&share->used, &share->reserved);
}

/* NULL if the user has never had anything in that partition. */
UserShare *user_find_share(const User *user, const Share *leaf);

QueueState queue_state(const Queue *queue);

/* Hadoop's name for the state. */
const char *queue_state_name(QueueState state);

/* The queue after `queue` in a walk of the whole tree, parents first; NULL after the last. */
Queue *queue_next(const Queue *queue);
