/* What the daemon keeps about applications, attempts and nodes beside the model: their `edge`. */
#pragma once

#include "core/arena.h"
#include "http/writer.h"
#include "model/app.h"
#include "model/exchange.h"
#include "proto/launch.pb-c.h"

/* Every string but `real_user` is set, if only to "". */
typedef struct {
    char *name;
    char *type;
    char **tags;
    char *label;        /* the application's node label expression */
    char *master_label; /* and its master's */
    char *view_acl;
    char *modify_acl;
    char *real_user;     /* who submitted it for its user: Hadoop judges it anew after a failover */
    GBytes *log_context; /* for its container tokens; may be NULL */
    GBytes *spec;        /* the AppSpec as it came; NULL once the application has ended */
    struct AppEntry *entry; /* the journal's, until then */
    uint64_t batch;         /* the journal's, with its last change */
    struct LogTally *logs;  /* NULL until a node has to upload any */
    KeptMembers listed;     /* its entry in a REST list, once only `listed_logs` can change */
    int listed_logs;        /* the Pb__LogState in that */
} AppRecord;

/* Exists from the attempt's first use by the daemon until its end. */
typedef struct {
    Exchange exchange;
    bool has_just_registered; /* and has made no new call of allocate since */
    /* The registrations of the nodes for which its master has a token under `node_key_id`. */
    GHashTable *node_logins;
    int32_t node_key_id;
    int32_t master_key_id; /* of the newest master token that it holds */
    GBytes *client_key;    /* see rm/tokens/client_keys.h; NULL until it is needed */
    struct Launch *launch; /* while its master is being started */
} AttemptRecord;

typedef struct {
    int32_t physical_mb;
    int32_t virtual_mb;
    float vcores;
} Utilization;

typedef struct {
    ContainerId container;
    int command; /* a Pb__SignalRequest__Command */
} PendingSignal;

typedef struct {
    char *ip;
    char *http_address;    /* "host:port" */
    uint64_t registration; /* unique to each time that any node registers */
    Exchange exchange;
    uint64_t batch;      /* the journal's, that its orders wait for */
    GArray *signals;     /* of PendingSignal, for its next heartbeat */
    int64_t hardware_mb; /* these two are 0 unless the node has told */
    int32_t hardware_cores;
    Utilization node_utilization;
    Utilization containers_utilization;
    int64_t untracked_since; /* when it was found inactive and in neither host file, or 0 */
    int64_t drain_started;   /* these two, while it is DECOMMISSIONING */
    int32_t drain_seconds;   /* negative for no limit */
} NodeRecord;

static inline AppRecord *app_record(const App *app)
{
    return app->edge;
}

static inline NodeRecord *node_record(const Node *node)
{
    return node->edge;
}

/* The spec of an application that has not ended, decoded into `arena`. */
Pb__AppSpec *app_record_spec(const AppRecord *record, Arena *arena);

/* Of an attempt that has not ended. It is made when first asked for. */
AttemptRecord *attempt_record(Attempt *attempt);

NodeRecord *node_record_new(void);

/* Each allows NULL. */
void app_record_free(AppRecord *record);
void attempt_record_free(AttemptRecord *record);
void node_record_free(NodeRecord *record);
