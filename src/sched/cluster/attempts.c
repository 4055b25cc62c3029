#include "sched/cluster/attempts.h"

#include "sched/cluster/adoption.h"
#include "sched/cluster/apps.h"
#include "sched/cluster/asks.h"
#include "sched/cluster/containers.h"
#include "sched/cluster/resizing.h"
#include "sched/engine/activation.h"
#include "sched/engine/demand.h"

#include <inttypes.h>

/* A call does not move the alarm. When it rings early it is set again, which is far cheaper. */
static void check_master(void *context, void *subject)
{
    Cluster *cluster = context;
    Attempt *attempt = subject;
    int64_t patience_ms = cluster->engine.config.master_expiry_ms;
    int64_t due = time_after(attempt->last_heard, patience_ms);
    if (due > cluster->engine.now) {
        alarm_set(&cluster->engine.alarms, &attempt->expiry, due, check_master, attempt);
        return;
    }
    g_autofree char *why = g_strdup_printf("Its master timed out: it was silent for %" PRId64
                                           " ms (yarn.am.liveness-monitor.expiry-interval-ms).",
                                           patience_ms);
    apps_lose_master(cluster, attempt, why);
}

static void watch_master(Cluster *cluster, Attempt *attempt)
{
    Engine *engine = &cluster->engine;
    attempt->last_heard = engine->now;
    alarm_set(&engine->alarms, &attempt->expiry,
              time_after(engine->now, engine->config.master_expiry_ms), check_master, attempt);
}

void attempts_start(Cluster *cluster, App *app)
{
    int64_t now = cluster->engine.now;
    const Attempt *last = app_attempt(app);
    Attempt *attempt =
        attempt_new(app, (AttemptId){app->id, last != NULL ? last->id.number + 1 : 1}, now);
    g_ptr_array_add(app->attempts, attempt);
    if (app->unmanaged) {
        attempt_step(attempt, ATTEMPT_ON_LAUNCH);
        app->launched = attempt->launched = now;
        watch_master(cluster, attempt);
    } else {
        asks_add_master(app->sched);
    }
}

void attempts_launch_master(Cluster *cluster, Container *container)
{
    Attempt *attempt = app_attempt(container->app);
    attempt_step(attempt, ATTEMPT_ON_GRANT);
    attempt->granted = cluster->engine.now;
    attempt->master_node = node_ref(container->node);
    attempt->master_id = container->id;
    containers_deliver(cluster, container);
    watch_master(cluster, attempt);
    notify(cluster, launch_master, attempt, container);
}

void attempts_note_launch(Cluster *cluster, Attempt *attempt)
{
    if (attempt->app->launched == 0) {
        attempt->app->launched = cluster->engine.now;
        notify(cluster, app_amended, attempt->app);
    }
}

void attempts_resume(Cluster *cluster, Attempt *attempt)
{
    watch_master(cluster, attempt);
    if (!attempt->app->unmanaged) {
        activation_enter(attempt->app->sched, STAGE_ACTIVE);
        member_note_master(attempt->app->sched, true);
        adoption_expect_master(cluster, attempt);
    }
}

void attempts_reschedule(Cluster *cluster, Attempt *attempt)
{
    SchedApp *member = attempt->app->sched;
    attempt_step(attempt, ATTEMPT_ON_NO_LAUNCH);
    alarm_cancel(&cluster->engine.alarms, &attempt->expiry);
    adoption_forget_master(cluster, attempt);
    g_clear_pointer(&attempt->master_node, node_unref);
    member_note_master(member, false);
    activation_restart(member);
    asks_add_master(member);
}

void attempts_withdraw_demand(Cluster *cluster, App *app)
{
    while (app->undelivered->len > 0) {
        containers_revoke(cluster, app->undelivered->pdata[app->undelivered->len - 1]);
    }
    resizing_revoke_all(app);
    demand_withdraw_all(app->sched);
}

void attempts_close(Cluster *cluster, Attempt *attempt, bool hand_over)
{
    App *app = attempt->app;
    attempt->finished = cluster->engine.now;
    alarm_cancel(&cluster->engine.alarms, &attempt->expiry);
    attempts_withdraw_demand(cluster, app);
    list_for_each (&app->containers, Container, in_app, container) {
        if (!hand_over || container->is_master || container->state != CONTAINER_RUNNING) {
            containers_end(cluster, container, EXIT_STATUS_ABORTED,
                           "The container had not started when its attempt ended.");
        }
    }
    adoption_forget_master(cluster, attempt);
    member_note_master(app->sched, false); /* a recovered one may never have been adopted */
    list_for_each (&app->unclaimed, Container, in_wait, container) {
        link_remove(&container->in_wait); /* the next master hears of all when it registers */
    }
    if (hand_over) {
        /* The old master may have died before it read its last news. */
        app->told_count = 0;
    } else {
        app->told_count = app->ended->len;
        containers_forget_told(cluster, app);
        g_free(g_ptr_array_steal(app->ended, NULL)); /* history has no use for their room */
        g_free(g_ptr_array_steal(app->undelivered, NULL));
        g_hash_table_remove_all(app->sched->avoided);
    }
    notify(cluster, attempt_ended, attempt);
    attempt->edge = NULL;
}
