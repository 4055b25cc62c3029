/* What the parts of a NodeManager share. */
#pragma once

#include "auth/keys.h"
#include "nm/cache/cache.h"
#include "nm/counts.h"
#include "nm/disks.h"
#include "nm/health/scripts.h"
#include "nm/launcher/launcher.h"
#include "nm/nm.h"
#include "nm/site_environment.h"
#include "os/worker.h"

typedef struct Aggregation Aggregation;
typedef struct AppTokens AppTokens;
typedef struct AuditLog AuditLog;
typedef struct GpuPool GpuPool;
typedef struct Hierarchy Hierarchy;
typedef struct LabelSource LabelSource;
typedef struct Leftovers Leftovers;
typedef struct Registry Registry;
typedef struct Reporter Reporter;
typedef struct Monitor Monitor;
typedef struct NmRest NmRest;
typedef struct RpcServer RpcServer;
typedef struct Services Services;
typedef struct SizeCap SizeCap;

struct NodeManager {
    Loop *loop;
    Conf *conf;
    int64_t start_time;
    HostPort address;
    HostPort web_address;
    char *id; /* "host:port", as tokens have it */
    Resource capacity;
    mode_t log_mode;
    char *shim_program;
    char *fetch_program;
    char *upload_program; /* with log aggregation */
    SiteEnvironment *site;
    struct RpcSecurity *security;
    struct ServicePolicy *policy; /* NULL without hadoop.security.authorization */
    struct Groups *groups;

    KeyRing *container_keys;
    KeyRing *node_keys;
    Launcher *launcher;
    Hierarchy *hierarchy;
    GArray *hierarchy_locks; /* descriptors */
    GpuPool *gpus;           /* NULL without the plug-in */
    Disks *disks;
    HealthChecker *health;
    State *state; /* NULL without recovery */
    Janitor *janitor;
    Cache *cache;
    WorkerPool *launch_workers; /* for the steps of a Workspace or an Enclosure */
    Aggregation *aggregation;   /* NULL if it is not enabled */
    Services *services;
    AppTokens *app_tokens;
    Registry *registry;
    Leftovers *leftovers;
    Monitor *monitor;
    SizeCap *size_cap;
    LabelSource *labels;
    Reporter *reporter;
    RpcServer *server;
    NmRest *rest;
    AuditLog *audit;
    ContainerCounts counts;

    bool stopping;
    bool leaves_containers; /* as it stops, for the next run */
    GError *failure;        /* why it is stopping, if that was not asked for */
    int64_t stop_deadline;
    Timer *stop_timer;
    NmStoppedFunc on_stopped;
    void *on_stopped_data;
};

/* Sets `path` to that of a program that belongs beside `weft`, even if it fails for want of it. */
bool nm_find_program(const Conf *conf, const char *name, char **path, GError **error);

/* As nm_stop(), for a daemon that cannot go on. */
void nm_give_up(NodeManager *nm, const GError *cause);

/* As nm_stop(), for a node that is wanted no more: its containers end in any case. */
void nm_retire(NodeManager *nm);

/* That of its disks and scripts. A node that cannot store its state is unhealthy too. */
Health nm_health(const NodeManager *nm);

/* Removes `path` from every local directory, after yarn.nodemanager.delete.debug-delay-sec. */
void nm_discard(NodeManager *nm, const char *path);

/* The time by which containers that are told to stop now should be gone. */
int64_t nm_stop_deadline(const NodeManager *nm);

int64_t nm_log_retention_ms(const NodeManager *nm);
