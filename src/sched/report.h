/*
 * Reads the cluster. Pointers hold until the next event. Limits are worked out when they are first
 * needed, which is why some of these take a cluster that is not const; none makes a decision.
 */
#pragma once

#include "core/histogram.h"
#include "sched/cluster.h"
#include "sched/logbook.h"
#include "sched/wait.h"

const ClusterConfig *cluster_config(const Cluster *cluster);
const QueuePlan *cluster_plan(const Cluster *cluster);

/* Each gives NULL for what it does not know. A container that has ended is not found. */
App *cluster_find_app(const Cluster *cluster, AppId id);
Attempt *cluster_find_attempt(const Cluster *cluster, AttemptId id);
const Container *cluster_find_container(const Cluster *cluster, ContainerId id);
Node *cluster_find_node(const Cluster *cluster, const char *host, int port);

/* Of App.in_cluster, ended ones too, in the order of submission. */
const List *cluster_apps(const Cluster *cluster);

/* Every node, inactive ones too, in the order of their names. The caller frees the array, and may
 * send events while it walks it: the array keeps its nodes in memory. */
GPtrArray *cluster_list_nodes(const Cluster *cluster);

/* Of Node.by_change: the same nodes, in no useful order, and without the cost of a copy. */
const List *cluster_all_nodes(const Cluster *cluster);

/* Adds to `nodes` the Node of each reservation. Every heartbeat of such a node reviews it. */
void cluster_add_reserved_nodes(const Cluster *cluster, GPtrArray *nodes);

const Logbook *cluster_logbook(const Cluster *cluster);

/* Of AskLine: what is still wanted, the most urgent first, up to `limit`. Increases are left out.
 * The caller frees the array. */
GArray *cluster_list_asks(const App *app, size_t limit);

typedef enum {
    AVOIDED_BY_MASTER,  /* hosts and racks on its blacklist */
    AVOIDED_FOR_MASTER, /* hosts on which its masters have failed */
} Avoider;

/* Up to `limit` names, in order. The caller frees the array. */
GPtrArray *cluster_list_avoided(const App *app, Avoider avoider, size_t limit);

typedef struct {
    Resource capacity; /* of the nodes that count: RUNNING ones, and the work on draining ones */
    Resource used;     /* by containers */
    Resource reserved;
    Resource pending;
    int container_count;
    int reserved_count;
    int64_t pending_count;
    int nodes[NODE_STATE_COUNT];
    /* Live states count what is in them now; final ones, all that have reached them. */
    int64_t apps[APP_STATE_COUNT];
    int64_t apps_submitted;
    int64_t remembered[APP_STATE_COUNT]; /* of both: those that had ended before the start */
    int64_t containers_granted;
    int64_t containers_preempted;
} ClusterTotals;

ClusterTotals cluster_totals(const Cluster *cluster);

/* How long grants were waited for. A master waits from the start of its attempt. The containers of
 * one ask are alike, so each waits from the mean of the times at which they were asked for. */
const Histogram *cluster_grant_latency(const Cluster *cluster, bool of_masters);

/* The largest container that may be asked for in `queue`, or, given NULL, in the cluster. */
Resource cluster_largest_container(const Cluster *cluster, const Queue *queue, int64_t now);

/* ---- Labels ---- */

/* Which labels exist, and what names mean. */
const Catalogue *cluster_catalogue(const Cluster *cluster);

typedef struct {
    const char *name; /* "" for the default one */
    bool exclusive;
    int node_count; /* of those that count, as in ClusterTotals */
    Resource capacity;
} PartitionReport;

/* The partitions have the indices from 0 to the count less one. */
int cluster_partition_count(const Cluster *cluster);
PartitionReport cluster_partition(const Cluster *cluster, int index);

typedef struct {
    Node *node;         /* which the array keeps in memory */
    bool is_accessible; /* the queue may ask for the node's partition */
    bool borrows;       /* an ask gets only idle room there, and for that needs no access */
} SelectedNode;

/* Of SelectedNode, by name: the nodes that satisfy an AskLine.label in a queue. Fails as that ask
 * would. *wider is NULL, or an expression for nodes that are left out because tags and negations
 * only narrow. The caller frees both. */
GArray *cluster_select_nodes(Cluster *cluster, const Queue *queue, const char *expression,
                             char **wider, GError **error);

/* ---- Queues ---- */

const Queue *cluster_root(Cluster *cluster);

/* By full path or short name. Fails with ERROR_NOT_FOUND, or with ERROR_INVALID for a short name
 * that several queues have. */
const Queue *cluster_find_queue(Cluster *cluster, const char *name, GError **error);

/* NULL once the application has ended. */
const Queue *cluster_queue_of(Cluster *cluster, const App *app);

/* The largest fraction of the share's partition that `amount` is in any type that counts. */
double share_fraction(const Share *share, const Resource *amount);

/* What a queue uses, as a fraction of its guarantee (which it may pass), and of the partition. */
double share_used_capacity(const Share *share);
double share_absolute_used_capacity(const Share *share);

/* What an application uses in its master's partition, in the same two ways; 0 once it has ended.
 * Both are finite. */
double cluster_app_queue_usage(Cluster *cluster, const App *app);
double cluster_app_cluster_usage(Cluster *cluster, const App *app);

/* A leaf's limits as they stand. */
typedef struct {
    int32_t max_apps;
    int32_t max_apps_per_user;
    Resource masters;
    Resource user_masters; /* for a user of weight 1, as is the next */
    Resource user;
    Resource user_ceiling; /* the most that a user of weight 1 can ever be allowed */
} LeafLimits;

/* For `user`, or given NULL for a user of weight 1. */
LeafLimits share_limits(const Share *leaf, const User *user);

/* ---- Preemption ---- */

typedef struct {
    ContainerId id;
    char *queue;
    Resource size;
    bool is_master;
} VictimReport;

/* One container that an application is to get, and those that are to be killed for it. */
typedef struct {
    AppId claimant;
    char *queue;
    Resource size;
    PreemptionRule rule;
    char *node;
    int64_t due;           /* the time of the kills */
    bool is_observed;      /* under observe_only: nothing comes of it */
    VictimReport *victims; /* none, if the victims of another make room for both */
    size_t victim_count;
} EvictionReport;

void eviction_report_unref(EvictionReport *report);

/* Of EvictionReport: the soonest, up to `limit` of the *total. Under observe_only they are those of
 * the last whole round. The caller frees the array, which no event disturbs. */
GPtrArray *cluster_list_evictions(const Cluster *cluster, size_t limit, size_t *total);

/* The containers that have been killed under a rule. */
int64_t cluster_preempted_by(const Cluster *cluster, PreemptionRule rule);

/* The first time, at or after `from`, at which someone who is starved under Fair has waited out a
 * timeout; or TIME_NEVER. It looks at every application. */
int64_t cluster_next_starvation_timeout(const Cluster *cluster, int64_t from);

/* The setting that turns preemption on under the cluster's policy. */
const char *cluster_preemption_switch(const Cluster *cluster);

/* ---- Reasons ---- */

/* Why the application's master waits, or each of its pending asks, most urgent first. It gives at
 * most `limit` of them, in the arena, and returns how many. The first few texts also say what
 * preemption will do. */
size_t cluster_explain(Cluster *cluster, const App *app, size_t limit, Arena *arena, Wait **waits);

/* The same without a word on preemption, which takes a look at every other application. */
size_t cluster_explain_briefly(Cluster *cluster, const App *app, size_t limit, Arena *arena,
                               Wait **waits);

/* The kind and the partition of the first of those, without the words. False if nothing waits. */
bool cluster_first_wait(Cluster *cluster, const App *app, WaitKind *kind, const char **partition);

/* What clients are to print: why it ended, or why it waits. Never NULL; in the arena. */
const char *cluster_diagnostics(Cluster *cluster, const App *app, Arena *arena);

/* ---- The audit ---- */

/*
 * Recomputes every total from the containers, nodes and asks, and fails at the first that is off.
 */
bool cluster_audit(Cluster *cluster, GError **error);
