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

/* What lasts as long as the process. */
struct RmDaemon {
    Loop *loop;
    Conf *conf;  /* as at the start */
    size_t self; /* which of its ResourceManagers this is */
    int64_t start_time;
    Groups *groups;
    Resolver *resolver;
    struct RpcSecurity *security;
    struct ServicePolicy *policy; /* NULL without hadoop.security.authorization */
    char *admin_acl;
    struct ProxyUsers *proxy_users;
    struct HttpGuard *web_guard;
    struct HttpAgent *web_agent;
    struct Redirector *redirector;
    struct HttpRelay *log_relay;
    struct WebProxy *web_proxy;
    struct AuditLog *audit;
    struct TokenErrands *errands;

    struct Duty *duty;
    ResourceManager *rm; /* NULL in a standby */
    bool is_serving;     /* `rm` has recovered; see role_active() */
    GError *failure;     /* why it has stopped the loop */
    LoopFunc on_serving; /* NULL once it has been called */
    void *on_serving_data;

    /* As they are told to peers: with this machine's name in place of a wildcard, and once a port
     * is open, with the number that the kernel chose in place of 0. */
    HostPort addresses[PORT_COUNT];
    struct RpcServer *rpc_servers[PORT_WEB];
    struct HttpServer *web_server;
};

struct ResourceManager {
    RmDaemon *daemon;
    Loop *loop;
    Conf *conf; /* as at the activation; what a refresh changes is kept where it is used */
    int64_t cluster_time; /* when that was, which makes its ids unique */
    Cluster *cluster;
    const ResourceTypes *types;
    int32_t last_app_number;
    Groups *groups; /* the daemon's, like the resolver */
    Resolver *resolver;

    KeyRing *master_keys;
    KeyRing *node_keys;
    KeyRing *container_keys;

    struct Journal *journal;
    struct Issuer *issuer;
    struct Renewer *renewer; /* NULL without Kerberos */
    struct Membership *membership;
    struct Topology *topology;
    struct LabelKeeper *labels;
    struct Refresher *refresher;
    struct Reloader *reloader;
    struct UseHistory *use_history;
    struct NodeSizes *node_sizes;
    struct LongReplies *long_replies;
    List pending;                /* of Pending.link */
    uint64_t node_registrations; /* how many there have been */

    Timer *after_events;
    Timer *node_sweep;
    Timer *tick;
    int64_t tick_due;
};

/*
 * The time to give an event of the cluster. Asking for it also sees to it that the cluster gets any
 * tick that the event makes necessary. What only reads uses loop_now().
 */
int64_t rm_event_time(ResourceManager *rm);

/* For a deferred call that a failover or the daemon's end cuts short. Clients try again. */
GError *rm_stopping_error(void);
