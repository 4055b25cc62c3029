/*
 * Every decision of a ResourceManager: life cycles, liveness and scheduling.
 *
 * Nothing here does I/O or reads a clock. Events come in with the time, in milliseconds, which
 * never goes back. Each event schedules whatever it has made possible before it returns. Decisions
 * come out through the listener, a node's orders, and the answer to cluster_allocate().
 *
 * The caller has authenticated and authorised each event, and has bounded its strings. An event
 * that fails has changed nothing. For reading the state, see sched/report.h, and for a restart,
 * sched/recovery.h.
 */
#pragma once

#include "core/arena.h"
#include "core/resource_types.h"
#include "model/app.h"
#include "sched/labels/catalogue.h"
#include "sched/queue.h"

enum {
    CLUSTER_MAX_NODES = 200000,
    CLUSTER_MAX_INACTIVE_NODES = 20000, /* beyond which the longest gone are forgotten */
    APP_MAX_ASKS = 1000000,             /* counting each host and rack of each */
    APP_MAX_AVOIDED = 200000,           /* names on its blacklist */
    APP_MAX_EARLY_RELEASES = 1000000,   /* of containers whose nodes have yet to register again */
    CONTAINER_MAX_VERSION = 1000000000,
};

typedef struct Cluster Cluster;

typedef struct {
    ResourceTypes types;
    Resource smallest_container; /* sizes are rounded up to a multiple of it */
    Resource largest_container;
    /* Once this long has passed since the start, the largest node bounds a container too. */
    int64_t settle_ms;
    bool port_in_node_name; /* asks and blacklists name a node "host:port", and not by its host */

    int64_t heartbeat_ms;
    int64_t node_silence_ms; /* after which a node takes no grants */
    int64_t node_expiry_ms;
    int64_t master_expiry_ms;
    int64_t container_expiry_ms; /* from delivery until its node must report it, or its increase */
    bool sends_increases;        /* to the node, where otherwise the master does */
    bool drain_waits_for_apps;   /* and not only for containers */

    int32_t max_priority;
    /* A new master avoids nodes where the last ones failed, while those are less than this
     * fraction of the cluster. 0 turns that off. */
    double master_avoidance_limit;
    int max_ended_apps;
} ClusterConfig;

/* Called in the middle of an event: these may read, and must send no event. Any may be NULL. */
typedef struct {
    /* Start the master, then call cluster_master_launched() or cluster_fail_attempt(). */
    void (*launch_master)(void *context, Attempt *attempt, const Container *container);
    /* The last moment for Attempt.edge. A master that still runs is stopped by its node. */
    void (*attempt_ended)(void *context, Attempt *attempt);
    /* After each change of state, and after submission. */
    void (*app_changed)(void *context, App *app);
    /* After a change of its queue, priority, lifetime or launch time. */
    void (*app_amended)(void *context, App *app);
    void (*node_changed)(void *context, Node *node);
    /* For one that is not a master. The next cluster_allocate() of its master delivers it. */
    void (*container_granted)(void *context, const Container *container);
    /* When its node first lists it, whether it still runs or not. */
    void (*container_started)(void *context, const Container *container);
    /* Just before the kill. */
    void (*container_preempted)(void *context, const Container *container, const App *claimant,
                                PreemptionRule rule);
    /* The last moments for App.edge and Node.edge. */
    void (*app_forgotten)(void *context, App *app);
    void (*node_forgotten)(void *context, Node *node);
    void *context;
} ClusterListener;

/* Takes the plan, and copies the rest. */
Cluster *cluster_new(const ClusterConfig *config, QueuePlan *plan, const ClusterListener *listener,
                     int64_t now);

/* Of the listener it calls only the three functions that are last moments for an `edge`. */
void cluster_free(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

/* ---- Time ---- */

/*
 * When cluster_tick() is next needed, or TIME_NEVER. Any event may bring it forward. It is cheap.
 */
int64_t cluster_next_tick(const Cluster *cluster);

/* Expires what is overdue, and goes on with scheduling that an event had to leave. If that is much,
 * it does a part, and the next tick is due at once. */
void cluster_tick(Cluster *cluster, int64_t now);

/* ---- Operators ---- */

/* Swaps in new queues, limits, merges and tags, whole or not at all. Takes the plan either way. */
bool cluster_refresh(Cluster *cluster, QueuePlan *plan, const Resource *largest_container,
                     int32_t max_priority, int64_t now, GError **error);

/* For applications that come or change from now on. */
void cluster_set_max_priority(Cluster *cluster, int32_t max_priority);

/* Takes an inactive node out of every list and count. */
void cluster_forget_node(Cluster *cluster, Node *node);

/* Ends the node's containers, and makes it DECOMMISSIONED. */
void cluster_decommission_node(Cluster *cluster, Node *node, int64_t now);

/* Gives it no new work, and decommissions it when its work is done or at `deadline`. */
void cluster_drain_node(Cluster *cluster, Node *node, int64_t deadline, int64_t now);

/* Puts a DECOMMISSIONING node back to work. */
void cluster_recommission_node(Cluster *cluster, Node *node, int64_t now);

/* Changes an active node's capacity until it next registers. Its containers run on. */
void cluster_resize_node(Cluster *cluster, Node *node, const Resource *capacity, int64_t now);

/* ---- Labels. Each change has a check, so that the caller can store it before it is made. ---- */

/* A label that exists may be given again, with the same exclusivity. */
bool cluster_check_new_labels(const Cluster *cluster, const NodeLabel *labels, size_t count,
                              GError **error);
void cluster_add_labels(Cluster *cluster, const NodeLabel *labels, size_t count, int64_t now);

/* A label that a queue or a merge names cannot be removed. Any other is taken off its nodes. */
bool cluster_check_label_removal(const Cluster *cluster, const char *const *names, GError **error);
void cluster_remove_labels(Cluster *cluster, const char *const *names, int64_t now);

/* Turns what was given for a node, such as {"gpu&ssd", "spot", NULL}, into distinct labels in that
 * order. Fails unless each exists. The caller frees them. */
char **cluster_read_node_labels(const Cluster *cluster, const char *const *given, GError **error);

/*
 * Replaces the labels of a node, active or not. Its containers stay, and count where it now does.
 */
void cluster_label_node(Cluster *cluster, Node *node, const char *const *labels, int64_t now);

/* ---- Nodes ---- */

typedef struct {
    ContainerId id;
    bool ended;
    int32_t exit_status;
    const char *diagnostics; /* may be NULL */
} ContainerStatus;

typedef struct {
    ContainerId id;
    Resource size;
} ContainerSize;

typedef struct {
    bool healthy;
    const char *health_report; /* may be NULL */
    int64_t health_time;
    const ContainerStatus *containers; /* all that run, and ends that it has not reported */
    size_t container_count;
    const ContainerSize *increased; /* since its last heartbeat */
    size_t increased_count;
} NodeStatus;

/* What a container was granted as. */
typedef struct {
    Resource size; /* within resource_check_range() */
    int32_t priority;
    int64_t request_id;
    int64_t created;
    const char *partition; /* that its token names; may be NULL */
    int32_t version;
} ContainerTerms;

typedef struct {
    const char *host;
    int port;
    int http_port;
    const char *rack;
    const char *version;
    const char *const *labels; /* from cluster_read_node_labels(); may be NULL */
    Resource capacity;         /* within resource_check_range() */
    NodeStatus status;
    const ContainerTerms *terms; /* one for each of status.containers; NULL to have none adopted */
    const AppId *apps;           /* those that it still keeps something for */
    size_t app_count;
} NodeRegistration;

/* For a new node and a returning one alike. It takes grants from its first heartbeat on. */
Node *cluster_register_node(Cluster *cluster, const NodeRegistration *registration, int64_t now,
                            GError **error);

/* For an active node. Afterwards, reply with node->orders and call node_clear_orders(); or, if the
 * node is no longer active because its draining is over, tell it to shut down. */
void cluster_node_heartbeat(Cluster *cluster, Node *node, const NodeStatus *status, int64_t now);

/* One more part of that reply: the containers of whose sizes it is to be told. Returns how many.
 * One that has not started is kept back, since the node would not know it; so, for a second, is an
 * increase that the master may be bringing. */
size_t cluster_take_resize_orders(Node *node, Arena *arena, const Container ***containers);

/* The node has said that it stops. */
void cluster_unregister_node(Cluster *cluster, Node *node, int64_t now);

/* The node's heartbeats are out of sequence, and it has been told to register again. */
void cluster_reboot_node(Cluster *cluster, Node *node, int64_t now);

/* ---- Clients ---- */

/* Says whether the caller may put an application in `queue`, which may have just been made. It may
 * set *priority, which holds what was asked for or else the queue's default, capped. */
typedef bool QueueGate(void *context, const Queue *queue, int32_t *priority, GError **error);

typedef struct {
    const char *name; /* a full path or a unique short name; one that is missing may be made */
    QueueGate *gate;  /* may be NULL */
    void *context;
} QueueChoice;

/* One line of a master's demand. The line whose place is "*" gives the size, the label and the
 * total for its priority and request id; the others say where those containers are wanted. */
typedef struct {
    int32_t priority;
    int64_t request_id;
    const char *place; /* "*", a rack or a host */
    Resource size;
    int32_t count;
    bool relax_locality; /* false: nothing is granted at this level, only at a narrower one */
    const char *label;   /* an expression. NULL is none, while "" asks for the default partition. */
} AskLine;

typedef struct {
    AppId id; /* not in use */
    const char *user;
    QueueChoice queue;
    /* If not NULL, the daemon has turned the application down, and it fails with this reason. */
    const char *rejection;
    bool has_priority;
    int32_t priority;
    /* The master's ask, as one "*" line and any others; the counts and ids are ignored. An
     * unmanaged application has none. */
    const AskLine *master;
    size_t master_lines;
    const char *label; /* as AskLine.label, for its asks that have none */
    bool keeps_containers;
    int max_attempts;
    int64_t failure_window_ms;
    int64_t lifetime_s; /* 0 or less for the queue's default */
    void *edge;
} Submission;

/*
 * As in Hadoop, there are two ways to be refused. If the gate says no, or the master's ask is one
 * that can never be met, this fails and the caller keeps `edge`. If the queue is missing, stopped
 * or full, the application is returned FAILED, with the reason in its diagnostics.
 */
App *cluster_submit(Cluster *cluster, const Submission *submission, int64_t now, GError **error);

/* Does nothing to an application that is FINISHING or has ended. The application itself is never
 * forgotten in the event that ends it. */
void cluster_kill_app(Cluster *cluster, App *app, const char *diagnostics, int64_t now);

/* Likewise, but it ends as FAILED, whatever attempts it has left. */
void cluster_fail_app(Cluster *cluster, App *app, const char *diagnostics, int64_t now);

/* These three fail for an application that is FINISHING or has ended. */
bool cluster_move_app(Cluster *cluster, App *app, const QueueChoice *queue, int64_t now,
                      GError **error);
/* The priority is capped at the cluster's highest. */
bool cluster_set_priority(Cluster *cluster, App *app, int32_t priority, int64_t now,
                          GError **error);
/* The time is capped by the queue's longest lifetime. Fails if it has passed. */
bool cluster_set_expiry(Cluster *cluster, App *app, int64_t expires, int64_t now, GError **error);

/* ---- Masters. The attempt must not have ended, except where that is said to do nothing. ---- */

/* Its node has accepted the master. Does nothing unless the attempt is ALLOCATED. */
void cluster_master_launched(Cluster *cluster, Attempt *attempt, int64_t now);

/* The master could not be started, or a client wants the attempt failed. Does nothing to an attempt
 * that is FINISHING or has ended. */
void cluster_fail_attempt(Cluster *cluster, Attempt *attempt, const char *diagnostics, int64_t now);

/* A repeat is accepted. Containers kept from earlier attempts are those in app->containers whose id
 * names another attempt. The strings may be NULL. */
bool cluster_register_master(Cluster *cluster, Attempt *attempt, const char *host, int rpc_port,
                             const char *tracking_url, int64_t now, GError **error);

/* The master is alive, though its call was only a repeat. */
void cluster_master_heard(Cluster *cluster, Attempt *attempt, int64_t now);

/* A wish to change the size of a container. It replaces an earlier one that still waits. */
typedef struct {
    ContainerId id;
    int32_t version; /* that the master knows */
    bool is_increase;
    Resource size;
    const void *edge; /* the daemon's own */
} SizeChange;

typedef enum {
    CHANGE_ACCEPTED,
    CHANGE_NO_CONTAINER,
    CHANGE_WRONG_VERSION,
    CHANGE_REPEATED, /* within one call */
    CHANGE_OUT_OF_RANGE,
} ChangeFault;

typedef struct {
    const SizeChange *change;
    ChangeFault fault;
    int32_t version; /* the container's, or -1 */
} RefusedChange;

typedef struct {
    const Container *container;
    bool has_grown;
} ResizedContainer;

typedef struct {
    const AskLine *asks;
    size_t ask_count;
    const ContainerId *releases;
    size_t release_count;
    const SizeChange *changes;
    size_t change_count;
    const char *const *avoid; /* hosts and racks to add to its blacklist */
    size_t avoid_count;
    const char *const *allow; /* and to take off it */
    size_t allow_count;
    float progress;           /* anything: it is brought into range */
    const char *tracking_url; /* NULL leaves it as it is */
    bool is_brief;            /* only grants and ends are told, since the rest costs time */
} MasterCall;

/* The arrays are in the caller's arena. What they point to holds until the next event. */
typedef struct {
    const Container **granted;
    size_t granted_count;
    const Container **inherited; /* from earlier attempts, and adopted since it registered */
    size_t inherited_count;
    const Container **ended;
    size_t ended_count;
    ResizedContainer *resized;
    size_t resized_count;
    RefusedChange *refused;
    size_t refused_count;
    const Container **warned; /* to be preempted; they are listed for as long as that is so */
    size_t warned_count;
    const Node **changed_nodes; /* whose state has changed since the last call */
    size_t changed_node_count;
    Resource headroom;
    int node_count;
} MasterNews;

/* Applies changes, releases, the blacklist and asks, schedules, and gives all the news. A call
 * acknowledges the news before it. Fails with ERROR_NOT_REGISTERED, or for a bad ask, release or
 * blacklist; a bad change is only listed as refused. */
bool cluster_allocate(Cluster *cluster, Attempt *attempt, const MasterCall *call, int64_t now,
                      Arena *arena, MasterNews *news, GError **error);

/* A repeat is accepted. Fails with ERROR_NOT_REGISTERED. The strings may be NULL. */
bool cluster_unregister_master(Cluster *cluster, Attempt *attempt, AppResult result,
                               const char *diagnostics, const char *tracking_url, int64_t now,
                               GError **error);
