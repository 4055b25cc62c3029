/* A master's life, as its launcher and its own calls tell it. */
#include "sched/cluster/apps.h"
#include "sched/cluster/attempts.h"

void cluster_master_launched(Cluster *cluster, Attempt *attempt, int64_t now)
{
    event_begin(cluster, now);
    if (attempt->state == ATTEMPT_ALLOCATED) {
        attempt_step(attempt, ATTEMPT_ON_LAUNCH);
        attempt->launched = now;
        attempt->last_heard = now;
        attempts_note_launch(cluster, attempt);
    }
    event_end(cluster);
}

void cluster_fail_attempt(Cluster *cluster, Attempt *attempt, const char *diagnostics, int64_t now)
{
    event_begin(cluster, now);
    if (attempt->state < ATTEMPT_FINISHING) {
        apps_lose_master(cluster, attempt, diagnostics);
    }
    event_end(cluster);
}

bool cluster_register_master(Cluster *cluster, Attempt *attempt, const char *host, int rpc_port,
                             const char *tracking_url, int64_t now, GError **error)
{
    event_begin(cluster, now);
    bool is_first = attempt_step(attempt, ATTEMPT_ON_REGISTER);
    if (attempt->state != ATTEMPT_RUNNING) {
        return fail(error, ERROR_BAD_MASTER_REQUEST, "%s is %s, so its master cannot register",
                    attempt_id_text(attempt->id).text, attempt_state_name(attempt->state));
    }
    attempt->last_heard = now;
    attempt->rpc_port = rpc_port;
    text_update(&attempt->host, host);
    text_update(&attempt->tracking_url, tracking_url);
    if (is_first) {
        attempt->registered = now;
        attempt->nodes_known = cluster->change_serial;
        attempts_note_launch(cluster, attempt);
        g_clear_pointer(&attempt->app->diagnostics, g_free);
        apps_step(cluster, attempt->app, APP_ON_REGISTER);
    } else if (app_master_may_return(attempt->app)) {
        attempt->app->told_count = 0; /* its next call acknowledges nothing */
    }
    event_end(cluster);
    return true;
}

void cluster_master_heard(Cluster *cluster, Attempt *attempt, int64_t now)
{
    event_begin(cluster, now);
    attempt->last_heard = now;
}

bool cluster_unregister_master(Cluster *cluster, Attempt *attempt, AppResult result,
                               const char *diagnostics, const char *tracking_url, int64_t now,
                               GError **error)
{
    event_begin(cluster, now);
    if (attempt->state == ATTEMPT_FINISHING) {
        return true;
    }
    if (!attempt_step(attempt, ATTEMPT_ON_UNREGISTER)) {
        return fail(error, ERROR_NOT_REGISTERED, "the master of %s has not registered",
                    attempt_id_text(attempt->id).text);
    }
    attempt->unregistered = now;
    App *app = attempt->app;
    attempt->last_heard = now;
    attempt->progress = 1;
    text_update(&attempt->diagnostics, diagnostics);
    text_update(&attempt->tracking_url, tracking_url);
    text_update(&app->diagnostics, diagnostics);
    app->result = result;
    app->finished = now;
    attempts_withdraw_demand(cluster, app);
    apps_step(cluster, app, APP_ON_UNREGISTER);
    /* No node will report the exit of an unmanaged master. */
    if (app->unmanaged) {
        apps_lose_master(cluster, attempt, NULL);
    }
    event_end(cluster);
    return true;
}
