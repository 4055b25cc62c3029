/* An application, from submission until history forgets it. Outside `sched`, all but `edge` is
 * read-only. */
#pragma once

#include "model/attempt.h"

enum {
    APP_MAX_PAST_NODES = 1000
};

typedef enum {
    APP_ACCEPTED, /* no master is registered: it waits, starts, or is being replaced */
    APP_RUNNING,
    APP_FINISHING, /* its master has unregistered and has yet to exit; clients see FINISHED */
    APP_FINISHED,
    APP_FAILED,
    APP_KILLED,
    APP_STATE_COUNT,
} AppState;

typedef enum {
    APP_ON_REGISTER,
    APP_ON_UNREGISTER,
    APP_ON_RETRY,
    APP_ON_FINISH,
    APP_ON_FAIL,
    APP_ON_KILL,
} AppEvent;

/* Hadoop's FinalApplicationStatus, with its numbers. */
typedef enum {
    RESULT_UNDEFINED,
    RESULT_SUCCEEDED,
    RESULT_FAILED,
    RESULT_KILLED,
    RESULT_ENDED,
} AppResult;

/* What an application has lost to preemption, over all its attempts. */
typedef struct {
    int64_t tasks;
    int64_t masters;
    /* Of memory and vcores: what those containers held, and that times how long they had run. */
    double amount[RESOURCE_FIRST_CUSTOM];
    double amount_seconds[RESOURCE_FIRST_CUSTOM];
} Preempted;

typedef struct App {
    AppId id;
    char *user;
    char *queue; /* the full path; for one that was turned down, the name that it gave */
    int32_t priority;
    bool unmanaged;
    bool keeps_containers; /* across attempts */
    int max_attempts;
    int64_t failure_window_ms; /* older failures use up no attempt; 0 for no window */
    Resource master_size;
    int32_t master_priority;

    AppState state;
    AppResult result;
    char *diagnostics; /* why it ended or last failed, or NULL; see cluster_diagnostics() */
    int64_t submitted;
    int64_t launched;    /* when its first master was started; 0 until then */
    int64_t finished;    /* 0 until then */
    int64_t expires;     /* the end of its lifetime, or TIME_NEVER */
    GPtrArray *attempts; /* of Attempt, oldest first; empty if it was turned down */

    List containers; /* of Container.in_app: those that have not ended, oldest first */
    int container_count;
    int reserved_count;
    int64_t pending_count;
    Resource used; /* by its containers */
    Resource reserved;
    Resource pending; /* asked for and not granted; includes what is reserved */
    Preempted preempted;
    /* Once it has ended: how many nodes it had used, and up to APP_MAX_PAST_NODES of them. */
    int past_node_count;
    GPtrArray *past_nodes; /* may be NULL */
    void *edge;            /* the daemon's own */

    struct SchedApp *sched; /* NULL once it has ended */
    /* Of Container, oldest first. Unlike a list's, an array's elements can be fetched ahead. */
    GPtrArray *undelivered; /* one that has been taken out leaves a NULL, though never at the end */
    GPtrArray *ended;       /* its master has yet to acknowledge them, */
    guint told_count;       /* and has been told of this many */
    List unclaimed; /* of Container.in_wait: inherited, and adopted after its master registered */
    List resized;   /* of Resizing.in_app: its master has yet to be told */
    GHashTable *early_releases; /* a set of ContainerId, yet to be adopted; may be NULL */
    GHashTable *nodes;          /* the set of nodes that it has used; NULL once it has ended */
    double used_ms[RESOURCE_MAX_TYPES];
    int64_t metered; /* the time up to which used_ms counts */
    Link in_cluster;
    Link in_history;
    Alarm lifetime;
} App;

App *app_new(AppId id, const char *user, int64_t now);
void app_free(App *app);

/* Returns false, and changes nothing, if the event means nothing in the application's state. */
bool app_step(App *app, AppEvent event);

/* FINISHED, FAILED or KILLED. */
bool app_has_ended(const App *app);

/* An unmanaged master that keeps containers may register again as the same attempt, knowing
 * nothing. Any other that registers twice is only repeating a call. */
bool app_master_may_return(const App *app);

/* The latest attempt, or NULL if the application was turned down. */
Attempt *app_attempt(const App *app);

/* To be called before `used` changes, so that what was held until `now` is counted. */
void app_meter(App *app, int type_count, int64_t now);

/* Counts what a container held before it was adopted. */
void app_count_past_use(App *app, const Resource *size, int64_t duration_ms);

/* How much of one type it has held, over all attempts, in units × seconds. */
int64_t app_resource_seconds(const App *app, int type, int64_t now);

/* The names that Hadoop's clients see. */
const char *app_state_name(AppState state);
const char *app_result_name(AppResult result);
