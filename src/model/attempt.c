#include "model/attempt.h"

#include "core/exit_status.h"
#include "model/app.h"
#include "model/life_cycle.h"

static const Transition TRANSITIONS[] = {
    {ATTEMPT_SCHEDULED, ATTEMPT_ON_GRANT, ATTEMPT_ALLOCATED},
    {ATTEMPT_SCHEDULED, ATTEMPT_ON_LAUNCH, ATTEMPT_LAUNCHED},
    {ATTEMPT_SCHEDULED, ATTEMPT_ON_MASTER_GONE, ATTEMPT_FAILED},
    {ATTEMPT_SCHEDULED, ATTEMPT_ON_KILL, ATTEMPT_KILLED},

    {ATTEMPT_ALLOCATED, ATTEMPT_ON_LAUNCH, ATTEMPT_LAUNCHED},
    /* A quick master can register before its node has answered the call that started it. */
    {ATTEMPT_ALLOCATED, ATTEMPT_ON_REGISTER, ATTEMPT_RUNNING},
    {ATTEMPT_ALLOCATED, ATTEMPT_ON_MASTER_GONE, ATTEMPT_FAILED},
    {ATTEMPT_ALLOCATED, ATTEMPT_ON_KILL, ATTEMPT_KILLED},

    {ATTEMPT_LAUNCHED, ATTEMPT_ON_NO_LAUNCH, ATTEMPT_SCHEDULED},
    {ATTEMPT_LAUNCHED, ATTEMPT_ON_REGISTER, ATTEMPT_RUNNING},
    {ATTEMPT_LAUNCHED, ATTEMPT_ON_MASTER_GONE, ATTEMPT_FAILED},
    {ATTEMPT_LAUNCHED, ATTEMPT_ON_KILL, ATTEMPT_KILLED},

    {ATTEMPT_RUNNING, ATTEMPT_ON_UNREGISTER, ATTEMPT_FINISHING},
    {ATTEMPT_RUNNING, ATTEMPT_ON_MASTER_GONE, ATTEMPT_FAILED},
    {ATTEMPT_RUNNING, ATTEMPT_ON_KILL, ATTEMPT_KILLED},

    {ATTEMPT_FINISHING, ATTEMPT_ON_MASTER_GONE, ATTEMPT_FINISHED},
};

Attempt *attempt_new(struct App *app, AttemptId id, int64_t now)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){
        .id = id,
        .app = app,
        .state = ATTEMPT_SCHEDULED,
        .started = now,
        .master_exit_status = EXIT_STATUS_UNKNOWN,
        .rpc_port = -1,
    };
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    g_clear_pointer(&attempt->master_node, node_unref);
    g_free(attempt->diagnostics);
    g_free(attempt->host);
    g_free(attempt->tracking_url);
    g_free(attempt);
}

bool attempt_step(Attempt *attempt, AttemptEvent event)
{
    int state = attempt->state;
    bool moved = life_cycle_step(TRANSITIONS, G_N_ELEMENTS(TRANSITIONS), &state, event);
    attempt->state = state;
    return moved;
}

bool attempt_has_ended(const Attempt *attempt)
{
    return attempt->state >= ATTEMPT_FINISHED;
}

bool attempt_inherits(const Attempt *attempt, const Container *container)
{
    const App *app = attempt->app;
    return app->keeps_containers && container->state != CONTAINER_GRANTED &&
           (app->unmanaged || container->id.attempt.number != attempt->id.number);
}

const char *attempt_state_name(AttemptState state)
{
    static const char *const NAMES[] = {
        [ATTEMPT_SCHEDULED] = "SCHEDULED", [ATTEMPT_ALLOCATED] = "ALLOCATED",
        [ATTEMPT_LAUNCHED] = "LAUNCHED",   [ATTEMPT_RUNNING] = "RUNNING",
        [ATTEMPT_FINISHING] = "FINISHING", [ATTEMPT_FINISHED] = "FINISHED",
        [ATTEMPT_FAILED] = "FAILED",       [ATTEMPT_KILLED] = "KILLED",
    };
    return NAMES[state];
}
