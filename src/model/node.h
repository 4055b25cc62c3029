/* A NodeManager as the ResourceManager knows it. Outside `sched`, all but `edge` is read-only. */
#pragma once

#include "core/alarm.h"
#include "core/ids.h"
#include "core/list.h"
#include "core/resource.h"

typedef enum {
    NODE_NEW, /* only while it registers */
    NODE_RUNNING,
    NODE_UNHEALTHY,
    NODE_DECOMMISSIONING,
    NODE_DECOMMISSIONED,
    NODE_LOST,
    NODE_REBOOTED,
    NODE_SHUTDOWN,
    NODE_STATE_COUNT,
} NodeState;

typedef enum {
    NODE_ON_REGISTER,
    NODE_ON_HEALTHY,
    NODE_ON_UNHEALTHY,
    NODE_ON_DRAIN,
    NODE_ON_RECOMMISSION,
    NODE_ON_DECOMMISSION,
    NODE_ON_EXPIRE,
    NODE_ON_REBOOT,
    NODE_ON_UNREGISTER,
} NodeEvent;

/* What the reply to the node's next heartbeat must say. */
typedef struct {
    GArray *stop;       /* of ContainerId: kill these */
    GArray *forget;     /* of ContainerId: their ends have reached whoever had to know */
    GArray *ended_apps; /* of AppId: clean up after these */
    bool resize;        /* an operator has changed `capacity` */
} NodeOrders;

/* What is read for each container that comes or goes is first, up to `orders`. */
typedef struct Node {
    char *name; /* "host:port", its id */
    char *host;
    const char *partition; /* the name of the one that its labels put it in; "" for the default */
    void *edge;            /* the daemon's own */
    int port;
    int http_port;
    NodeState state;
    int references;
    NodeOrders orders;

    char *rack;
    char *version;
    char **labels; /* in the order given, and then NULL */
    Resource capacity;
    Resource used;   /* may exceed the capacity: in a type that does not count, or after a resize */
    List containers; /* of Container.on_node: those that have not ended */
    int container_count;
    int running_count; /* of those, the ones that the node has reported */
    int app_count;     /* live applications that have had a container here */
    char *health_report;
    int64_t health_time;
    int64_t last_heard;
    int64_t drain_deadline; /* while DECOMMISSIONING; may be TIME_NEVER */
    List resized;           /* of Resizing.on_node: see cluster_take_resize_orders() */

    struct SchedNode *sched; /* NULL while the node adds nothing to the cluster */
    uint32_t report_serial;  /* counts its reports of containers */
    uint64_t steady_list;    /* a digest of the last, if all in it were running here; else 0 */
    uint64_t change_serial;  /* when its state last changed, on the cluster's count */
    Link by_change;
    Link by_silence;
    Link by_expiry; /* among the active nodes, or else among the inactive ones */
    Alarm drain_alarm;
} Node;

/* A node is counted by reference: ended containers and attempts outlive it in the cluster. */
Node *node_new(const char *host, int port);
Node *node_ref(Node *node);
void node_unref(Node *node);

/* Returns false, and changes nothing, if the event means nothing in the node's state. */
bool node_step(Node *node, NodeEvent event);

/* Whether it is registered: RUNNING, UNHEALTHY or DECOMMISSIONING. */
bool node_is_active(const Node *node);

/* Hadoop's name for the state. */
const char *node_state_name(NodeState state);

/* To be called once the orders are in a reply. */
void node_clear_orders(Node *node);
