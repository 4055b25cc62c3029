/* A container on this node, from the call that starts it until no process of it is left. */
#pragma once

#include "auth/tokens.h"
#include "nm/cgroups/enclosure.h"
#include "nm/daemon.h"
#include "nm/gpus/pool.h"
#include "nm/shim.h"
#include "nm/workspace.h"
#include "proto/records.pb-c.h"

typedef struct NmApp NmApp;

typedef enum {
    STAGE_NEW,
    STAGE_RECORDING_START, /* it waits for the State */
    STAGE_ANNOUNCING,      /* it waits until the auxiliary services know it */
    STAGE_PREPARING,       /* a worker makes its directories */
    STAGE_LOCALISING,      /* it waits for the cache */
    STAGE_CLAIMING_GPUS,   /* it waits for the GpuPool */
    STAGE_ENCLOSING,       /* a worker makes its cgroup */
    STAGE_FURNISHING,      /* a worker writes its script */
    STAGE_ABORTING, /* it was stopped while a worker or the State had it, and waits for that */
    STAGE_RUNNING,
    STAGE_KILLING,
    STAGE_CLEANING, /* a worker removes its cgroup, and reads how it ended */
    STAGE_RECORDING_END,
    STAGE_DONE,
} Stage;

/* What the ResourceManager has yet to hear of a container's size. */
typedef enum {
    INCREASE_NONE,
    INCREASE_TO_SEND,
    INCREASE_SENT,
} IncreaseNews;

/* Others write only `in_app`, `reported`, `cpu_ticks`, `peak_mb`, and what resize.c changes. */
typedef struct {
    NodeManager *nm;
    NmApp *app;
    Link in_app;
    ContainerId id;
    Resource resource;
    int32_t priority;
    bool is_master;
    int64_t request_id;
    int32_t version;
    IncreaseNews increase;
    bool is_ahead_of_master; /* only an order has brought its version */
    int64_t creation_time;
    int64_t token_expiry_time;
    char *partition;

    int stage;
    int64_t accepted_us; /* by the monotonic clock; 0 for one of an earlier run */
    bool may_have_run;   /* this is stored before its shim is released, so it is never run twice */
    bool had_ended;      /* in an earlier run, which has recorded that */
    int exit_status;
    bool has_cause; /* the exit status says why it was ended, not what its process made of that */
    GString *diagnostics;
    bool reported;      /* the ResourceManager has heard that it is done */
    uint64_t cpu_ticks; /* when the monitor last looked */
    double peak_mb;     /* the most that it has seen */

    /* These go when it is done. */
    GBytes *spec; /* its LaunchSpec, with recovery, while it may have to be started anew */
    Arena *arena;
    Workspace workspace;
    Lease *lease;
    bool localised_twice;
    GpuClaim *gpus;       /* NULL on a node that offers none */
    Enclosure *enclosure; /* NULL on a node without cgroups */
    Shim *shim;
} NmContainer;

/* One that is new waits to be started, restored or stopped. */
NmContainer *nm_container_new(NmApp *app, const ContainerClaims *claims);

/* It takes over `arena`, in which lies the `plan` that was made from `spec`. */
void nm_container_start(NmContainer *container, const Pb__LaunchSpec *spec, Arena *arena,
                        const LaunchPlan *plan);

/* Goes on from where an earlier run left it, which the machine may have `rebooted` since. */
void nm_container_restore(NmContainer *container, const Pb__KeptContainer *kept, bool rebooted);

/* Whether it is in the few moments in which the end of this process could fail it. */
bool nm_container_is_launching(const NmContainer *container);

/* One that is not done is left running, and may be freed only after the workers and the State. */
void nm_container_free(NmContainer *container);

/*
 * Ends it, from any stage, with this exit status; the first cause stands. Later, and never before
 * this returns, the registry is told that it is done.
 */
void nm_container_stop(NmContainer *container, int exit_status, const char *cause);

/* Does nothing to one that is not running. */
void nm_container_signal(NmContainer *container, Pb__SignalRequest__Command command);

Pb__ContainerStatus *nm_container_status(const NmContainer *container, Arena *arena);
