/* One run of an application's master. Outside `sched`, all but `edge` is read-only. */
#pragma once

#include "model/container.h"

typedef enum {
    ATTEMPT_SCHEDULED, /* its master waits for a container */
    ATTEMPT_ALLOCATED, /* its master is being started */
    ATTEMPT_LAUNCHED,  /* its master has yet to register; an unmanaged or recovered one begins here
                        */
    ATTEMPT_RUNNING,
    ATTEMPT_FINISHING, /* its master has unregistered, and has yet to exit */
    ATTEMPT_FINISHED,
    ATTEMPT_FAILED,
    ATTEMPT_KILLED,
} AttemptState;

typedef enum {
    ATTEMPT_ON_GRANT,
    ATTEMPT_ON_LAUNCH,
    ATTEMPT_ON_NO_LAUNCH, /* a restart came between the grant and the launch */
    ATTEMPT_ON_REGISTER,
    ATTEMPT_ON_UNREGISTER,
    ATTEMPT_ON_MASTER_GONE, /* it exited, expired or could not be started */
    ATTEMPT_ON_KILL,
} AttemptEvent;

typedef struct Attempt {
    AttemptId id;
    struct App *app;
    AttemptState state;
    int64_t started;
    /* Each is 0 until then. A restart keeps only the last. */
    int64_t granted;
    int64_t launched;
    int64_t registered;
    int64_t unregistered;
    int64_t finished;
    char *diagnostics; /* NULL until it ends or unregisters */

    /* Where its master runs or ran. The node is NULL before that, and for an unmanaged master. */
    Node *master_node;
    ContainerId master_id;
    int32_t master_exit_status;

    /* What the master has said of itself. The strings are NULL until it does. */
    char *host;
    int rpc_port;
    char *tracking_url;
    float progress; /* from 0 to 1 */

    void *edge; /* the daemon's own */

    int64_t containers_granted; /* which numbers the next */
    int64_t last_heard;
    uint64_t nodes_known; /* the last Node.change_serial that the master was told of */
    Alarm expiry;
} Attempt;

Attempt *attempt_new(struct App *app, AttemptId id, int64_t now);
void attempt_free(Attempt *attempt);

/* Returns false, and changes nothing, if the event means nothing in the attempt's state. */
bool attempt_step(Attempt *attempt, AttemptEvent event);

/* FINISHED, FAILED or KILLED. */
bool attempt_has_ended(const Attempt *attempt);

/* Whether its master is told of one of the application's containers when it registers. */
bool attempt_inherits(const Attempt *attempt, const Container *container);

/* Hadoop's name for the state. */
const char *attempt_state_name(AttemptState state);
