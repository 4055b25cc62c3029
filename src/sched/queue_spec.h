/*
 * What the engine is told of queues: a tree that has been validated, with defaults and inheritance
 * already applied. `queueconf` builds it from the operator's files. It never changes afterwards.
 */
#pragma once

#include "core/alarm.h"
#include "core/error.h"
#include "core/resource.h"
#include "sched/label_plan.h"
#include "sched/preemption_plan.h"

enum {
    QUEUE_MAX_DEPTH = 64,
    QUEUE_MAX_COUNT = 100000, /* configured and made on demand, together */
};

#define NO_LIMIT INT32_MAX

typedef enum {
    PORTION_PERCENT,
    PORTION_WEIGHT,
    PORTION_ABSOLUTE,
} PortionKind;

typedef struct {
    PortionKind kind;
    double value; /* finite, and not negative */
} Portion;

/* A queue's part of one partition, for each resource type. */
typedef struct {
    char *partition; /* "" is the default one */
    /* Of the parent's guarantee, siblings take absolute amounts first (scaled down together if they
     * exceed it), then percentages of the rest, and divide what then remains by weight. */
    Portion guarantee[RESOURCE_MAX_TYPES];
    /* An amount, or a percentage of the parent's maximum, which it never exceeds. 0 means 0. */
    Portion maximum[RESOURCE_MAX_TYPES];
    double master_fraction; /* maximum-am-resource-percent, from 0 to 1 */
} ShareSpec;

typedef enum {
    ORDER_FIFO,           /* a leaf: by priority, then by age */
    ORDER_FAIR,           /* whoever holds the least memory; under Capacity only a leaf */
    ORDER_FAIR_BY_SIZE,   /* a Capacity leaf: as ORDER_FAIR, with size-based weight */
    ORDER_UTILIZATION,    /* a Capacity parent: the child that has least of its guarantee */
    ORDER_QUEUE_PRIORITY, /* a Capacity parent: priority-utilization */
    ORDER_DRF,            /* under Fair: whoever holds least of the type that they use most */
} QueueOrder;

typedef enum {
    CREATE_NOTHING,
    CREATE_MANAGED,  /* auto-create-child-queue: leaves, each with its guarantee or with none */
    CREATE_FLEXIBLE, /* auto-queue-creation-v2, and every parent under Fair: leaves and parents */
} QueueCreation;

typedef struct {
    char *user;
    double weight;
} UserWeight;

typedef struct {
    char *acl; /* who, as an access control list */
    int32_t max_priority;
    int32_t default_priority;
} PriorityAcl;

/*
 * What only the Fair Scheduler has of a queue. It holds in each partition that the queue may use.
 * The names of settings are for reasons: "maxResources of queue root.a", "queueMaxAppsDefault".
 */
typedef struct {
    double weight;    /* finite, and not negative */
    Resource minimum; /* at most RESOURCE_MAX_AMOUNT of each type */
    /* An amount, or a percentage of the partition. Where it is below the minimum, that counts. */
    Portion maximum[RESOURCE_MAX_TYPES];
    double master_share; /* maxAMShare, from 0 to 1; or -1, which lifts the limit */
    char *maximum_setting;
    char *running_apps_setting;
    char *master_share_setting;

    /* How long the queue must be starved before it preempts; TIME_NEVER if it never does. */
    int64_t min_share_timeout_ms;
    int64_t fair_share_timeout_ms;
    double fair_share_threshold;
    bool spares_masters; /* yarn.scheduler.fair.am.preemption.QUEUE is false */
} FairQueueSpec;

/* Under Fair, `setting_prefix`, `shares` and the limits on users, on the number of applications and
 * on lifetimes stay as queue_spec_new() leaves them, and max_parallel_apps is maxRunningApps. */
typedef struct QueueSpec {
    char *name;
    char *path; /* "root.a.b" */
    /* What the names of its settings begin with, up to and with the last dot. For a queue that is
     * made on demand they are its template's. Reasons use it to say what to change. */
    char *setting_prefix;
    bool is_leaf;
    bool stopped;
    GPtrArray *children; /* of QueueSpec, in the file's order; empty in one made on demand */
    GArray *shares;      /* of ShareSpec; the queue has no part in one that is not listed */
    QueueOrder order;
    int32_t priority; /* among its siblings, under ORDER_QUEUE_PRIORITY */
    int32_t max_parallel_apps;
    Resource largest_container;
    char **accessible_labels; /* the names of partitions; may be NULL; "*" stands for all */
    char *default_label;      /* an expression; may be NULL */
    /* Each comes with the full name of the setting that decides it, here or on an ancestor, or with
     * NULL if none does. For the second, see queue_spec_inner_protection(). */
    bool preemption_disabled;
    char *protection_setting;
    bool intra_queue_opt_out;
    char *intra_queue_opt_out_setting;
    FairQueueSpec *fair; /* NULL under Capacity */

    /* For a leaf. */
    double min_user_percent;    /* from 0 to 100 */
    double user_limit_factor;   /* -1 lifts the limit */
    GArray *user_weights;       /* of UserWeight, inherited ones included */
    int32_t max_apps;           /* -1: its guaranteed fraction of QueuePlan.apps_to_divide */
    int64_t default_lifetime_s; /* 0 or less for none, as is the next */
    int64_t max_lifetime_s;
    int32_t default_priority;

    /* For a parent. */
    QueueCreation creates;
    int32_t max_children;          /* beyond which nothing is made on demand */
    int32_t max_creation_depth;    /* how many levels CREATE_FLEXIBLE may add at once */
    bool refuses_beyond_guarantee; /* CREATE_MANAGED: fail-on-exceeding-parent-capacity */

    /* For a queue that is made on demand: how long it may stay empty; 0 for ever. */
    int64_t idle_lifetime_ms;

    /* The engine does not read the rest. The daemon checks rights, and reports all of it. */
    char *submit_acl; /* this queue's own: a right on any ancestor is enough */
    char *admin_acl;
    GArray *priority_acls; /* of PriorityAcl */
    bool reservable;       /* its one child takes what is submitted to it */

    /* What the builder needs to know for the queue's children. */
    bool has_default_lifetime; /* it or an ancestor sets one */
} QueueSpec;

typedef enum {
    POLICY_CAPACITY,
    POLICY_FAIR,
} PolicyKind;

/* What only the Fair Scheduler has of a plan. */
typedef struct {
    Resource increment; /* sizes are rounded up to a multiple of it; 0 leaves a type as it is */
    bool size_based_weight;
    /* How long an ask waits for its hosts, and then how much longer for their racks. Thresholds,
     * which Hadoop counts in heartbeats of nodes, are given as the time that those take. */
    int64_t node_delay_ms;
    int64_t rack_delay_ms;
    const char *delay_setting;    /* static: the full name of what sets the first */
    double reservable_nodes;      /* the fraction of nodes that one application may reserve */
    double reservation_threshold; /* in increments: a smaller container reserves nothing */
} FairPlan;

/* A scheduler's whole configuration. */
typedef struct QueuePlan QueuePlan;
struct QueuePlan {
    PolicyKind policy; /* a refresh cannot change it */
    QueueSpec *root;
    LabelPlan labels;
    PreemptionPlan preemption;
    FairPlan fair;
    /* Under Fair, and with DominantResourceCalculator. Otherwise memory alone counts. */
    bool counts_every_type;
    bool legacy_mode;       /* legacy-queue-mode.enabled, which decides how shares are rounded */
    int32_t max_apps;       /* in the whole cluster */
    int32_t apps_to_divide; /* among the leaves that set no number of their own */
    int32_t user_parallel_apps;        /* for a user who is not in the next */
    GHashTable *parallel_apps_by_user; /* name -> GINT_TO_POINTER(limit) */
    GHashTable *stopped_paths; /* a set: every path whose state is STOPPED, in the tree or not */

    /* Capacity's locality delays, in missed heartbeats of nodes. */
    int32_t node_locality_delay;
    int32_t rack_locality_additional_delay; /* -1: by the number of places asked for */
    bool rack_locality_full_reset;

    /* How many containers a node may take between two heartbeats, or NO_LIMIT; and the full name
     * (static) of the setting behind each. The second counts those that are not local to it. */
    int32_t heartbeat_budget;
    int32_t off_switch_budget;
    bool budget_is_half_room; /* dynamic.max.assign: until more than half its free room is taken */
    const char *heartbeat_budget_setting;
    const char *off_switch_budget_setting;

    /* Builds, from the templates, the spec of a queue that is made on demand under `parent`.
     * It does no I/O. It fails on a name that no queue may have. */
    QueueSpec *(*derive)(const QueuePlan *plan, const QueueSpec *parent, const char *name,
                         bool is_leaf, GError **error);
    void *source; /* the builder's own: templates and placement rules */
    GDestroyNotify free_source;
};

/* A leaf under `parent` (NULL for the root), with empty lists and with limits that do not bind.
 * It is not added to the parent's children. Every pointer in a spec is owned, and freed with it. */
QueueSpec *queue_spec_new(const QueueSpec *parent, const char *name);
void queue_spec_free(QueueSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueueSpec, queue_spec_free)

/* Adds a share with no guarantee, a maximum of 100% and a master fraction of 1. The pointer holds
 * until the next is added. */
ShareSpec *queue_spec_add_share(QueueSpec *spec, const char *partition);

/* Gives the spec its `fair`: weight 1, no minimum, a maximum of RESOURCE_MAX_AMOUNT, no master
 * limit, and no preemption. The names of its settings are left NULL. */
FairQueueSpec *queue_spec_add_fair(QueueSpec *spec);

typedef struct {
    bool is_protected;
    const char *setting; /* that decides it, or NULL */
} Protection;

/* From preemption among its own applications. As in Hadoop, either of its switches gives it. */
Protection queue_spec_inner_protection(const QueueSpec *spec);

/* NULL if the queue has none in that partition. */
const ShareSpec *queue_spec_find_share(const QueueSpec *spec, const char *partition);

/* A plan with no root yet, empty tables, no locality delays, and limits that do not bind. */
QueuePlan *queue_plan_new(void);
void queue_plan_free(QueuePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueuePlan, queue_plan_free)
