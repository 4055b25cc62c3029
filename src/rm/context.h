/* What the parts of a ResourceManager share. Nothing outside this folder includes it. */
#pragma once

#include "auth/groups.h"
#include "auth/keys.h"
#include "os/resolver.h"
#include "rm/rm.h"
#include "sched/report.h"

typedef enum {
    PORT_CLIENT,
    PORT_MASTER,
    PORT_TRACKER,
    PORT_ADMIN,
    PORT_WEB, /* the one that is not RPC */
    PORT_COUNT,
} Port;

struct ResourceManager {
    Loop *loop;
    Conf *conf;           /* as at the start; what a refresh changes is kept where it is used */
    int64_t cluster_time; /* when it started, which makes its ids unique */
    Cluster *cluster;
    const ResourceTypes *types;
    int32_t last_app_number;
    char *admin_acl;
    Groups *groups;
    Resolver *resolver;

    KeyRing *master_keys;
    KeyRing *node_keys;
    KeyRing *container_keys;

    struct Journal *journal;
    struct Membership *membership;
    struct ProxyUsers *proxy_users;
    struct Topology *topology;
    struct LabelKeeper *labels;
    struct Refresher *refresher;
    struct Reloader *reloader;
    List groups_questions;       /* administrators' calls that wait for the system's answer */
    uint64_t node_registrations; /* how many there have been */

    Timer *after_events;
    Timer *node_sweep;
    Timer *tick;
    int64_t tick_due;

    HostPort addresses[PORT_COUNT]; /* as they are told to peers */
    struct RpcServer *rpc_servers[PORT_WEB];
    struct HttpServer *web_server;
};

/*
 * The time to give an event of the cluster. Asking for it also sees to it that the cluster gets any
 * tick that the event makes necessary. What only reads uses loop_now().
 */
int64_t rm_event_time(ResourceManager *rm);

/* For a deferred call that the daemon's end cuts short. Clients try again. */
GError *rm_stopping_error(void);
