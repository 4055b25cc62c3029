/*
 * A cluster under a fake clock, with nodes and masters that do as Hadoop's do. It is configured by
 * the operator's settings, and audited after every event.
 */
#pragma once

#include "sched/report.h"
#include "test.h"

enum {
    RIG_HEARTBEAT_MS = 1000,
    RIG_EXPIRY_MS = 60000, /* of nodes, masters and containers alike, unless it is set */
};

#define RIG_START INT64_C(1700000000000)

/* A container that preemption is about to kill. */
typedef struct {
    const Container *victim;
    const App *claimant;
    PreemptionRule rule;
} Kill;

typedef struct Rig {
    Cluster *cluster;
    int64_t now;
    GHashTable *settings;
    GPtrArray *nodes; /* of Node, in the order in which they first registered */
    Arena *arena;
    int32_t apps_submitted;
    GError *error; /* why the last call that may be refused was refused, or NULL */
    /* If set, is shown each container right after the event that granted it. */
    void (*inspect_grant)(const struct Rig *rig, const Container *container);
    /* If set, are called with `watcher` just before each kill, and after each event. */
    void (*inspect_kill)(void *watcher, const Kill *kill);
    void (*inspect_event)(void *watcher);
    /* If set, starts masters in the rig's place. */
    void (*launch_master)(void *watcher, const Container *container);
    void *watcher;
} Rig;

/* In Node.edge. */
typedef struct {
    GArray *containers; /* of ContainerStatus: what it lists next */
    GArray *kept;       /* of ContainerStatus: ends that it has listed, and may not forget yet */
    GArray *terms;      /* of ContainerTerms: if not NULL, those of its next registration */
    GArray *increased;  /* of ContainerSize: what it reports next; may be NULL */
    int resize_orders;  /* that it has had */
    Resource last_ordered;
    char **labels;
    bool is_silent;
    bool is_sick;
    int apps_ended; /* that it has been told of */
} FakeNode;

/* In App.edge. */
typedef struct {
    bool is_silent;
    bool starts_nothing; /* of what it is granted */
    bool uses_no_increase;
    int granted; /* these two count what it has been told */
    int ended;
    int inherited;
    int grown;
    int shrunk;
    ChangeFault fault; /* of the last change that the last call had refused */
    int32_t last_exit_status;
    const char *last_diagnostics;
    size_t warned; /* the containers in the last reply's preemption message */
    size_t node_changes;
    Resource headroom;
    ContainerId inspected; /* the last that the rig has looked at */
} FakeMaster;

/*
 * `settings` is words of the form NAME=VALUE. A name that begins with "yarn." or "weft." is as it
 * is. "fair.root.a.weight" is an element of the allocation file, and "fair.root.queues" lists
 * children and chooses the Fair Scheduler. Any other is the Capacity Scheduler's, or after
 * "preemption." its monitor's. With none there is one queue, root.default.
 */
Rig *rig_new(const char *settings);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* A second cluster with the first one's present settings and these changes, and nothing else. */
Rig *rig_new_like(const Rig *other, const char *changes);

/* Changes settings, or with NAME= removes them. If the refresh fails, they stay as they were. */
bool rig_refresh(Rig *rig, const char *settings);

/* To be called after an event that was sent to the cluster directly. */
void rig_audit(Rig *rig);

/* Every master that can registers and calls, and every node heartbeats, with no time passing. */
void rig_round(Rig *rig);

/* Lets time pass, with a round at each heartbeat interval and at the end. */
void rig_pass(Rig *rig, int64_t ms);

/* Registers the host "nK", for the K-th node, and has it heartbeat. */
Node *rig_node(Rig *rig, int64_t memory_mb, int64_t vcores);
Node *rig_node_in(Rig *rig, const char *rack, Resource capacity);

/* Registers a node that is new to this cluster, takes `fake`, and has it heartbeat. */
Node *rig_add_node(Rig *rig, const char *host, const char *rack, Resource capacity, FakeNode *fake);

/* Registers a known node again, with what runs on it. */
void rig_reregister(Rig *rig, Node *node, Resource capacity);
void rig_beat(Rig *rig, Node *node);

/* Gives it labels such as "gpu&ssd", or with "" none. */
void rig_label(Rig *rig, Node *node, const char *labels);

/* The container ends on its node, which heartbeats. */
void rig_finish(Rig *rig, const Container *container, int32_t exit_status);

/* Members that are left out mean: alice's unmanaged application in "default", with one attempt. */
typedef struct {
    const char *queue;
    const char *user;
    int64_t master_mb;
    int32_t master_priority;
    const char *master_label;
    const char *label;
    int attempts;
    int32_t priority;
    bool keeps_containers;
    int64_t failure_window_ms;
    int64_t lifetime_s;
} AppOptions;

/* Submits, and the first also runs a round. NULL if the submission is refused. */
App *rig_submit(Rig *rig, AppOptions options);
App *rig_submit_only(Rig *rig, AppOptions options);
#define rig_app(rig, ...) rig_submit((rig), (AppOptions){__VA_ARGS__})

/* One call of the application's master. It starts what it is granted. */
bool rig_call(Rig *rig, App *app, const MasterCall *call);

/* Sets the count of the ask with this priority, for containers of one vcore, anywhere. */
bool rig_ask(Rig *rig, App *app, int32_t priority, int32_t count, int64_t memory_mb);
bool rig_ask_for(Rig *rig, App *app, int32_t priority, int32_t count, Resource size);

/* One call with one change, of the container's present version. Returns what came of it. */
ChangeFault rig_grow(Rig *rig, const Container *container, int64_t memory_mb);
ChangeFault rig_shrink(Rig *rig, const Container *container, int64_t memory_mb);

/* The node takes an increase, and reports it with its next heartbeat. */
void rig_use_increase(const Container *container, Resource size);

/* The oldest container that is not the master's, on `node` unless that is NULL; or NULL. */
const Container *rig_worker(const App *app, const Node *node);
const Container *rig_master(const Rig *rig, const App *app);
int rig_count_on(const App *app, const Node *node);

/* Its most urgent wait, which it must have. It holds until the rig is freed. */
const Wait *rig_wait(Rig *rig, const App *app);
const char *rig_diagnostics(Rig *rig, const App *app);

/* The queue's share of the default partition. */
const Share *rig_share(Rig *rig, const char *queue);

static inline FakeNode *fake_node(const Node *node)
{
    return node->edge;
}

static inline FakeMaster *fake_master(const App *app)
{
    return app->edge;
}

static inline int64_t memory_of(Resource resource)
{
    return resource.amount[RESOURCE_MEMORY];
}
