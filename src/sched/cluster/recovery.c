/* Applications that come back from the records of an earlier ResourceManager. */
#include "sched/recovery.h"

#include "sched/cluster/apps.h"
#include "sched/cluster/asks.h"
#include "sched/cluster/attempts.h"
#include "sched/engine/activation.h"
#include "sched/engine/queue_tree.h"

void cluster_begin_recovery(Cluster *cluster, int64_t epoch, bool keeps_work, int64_t now)
{
    event_begin(cluster, now);
    cluster->engine.epoch = epoch;
    cluster->engine.is_paused = true;
    cluster->keeps_work = keeps_work;
}

/* The node stands in for the real one, which has yet to register, and is in no cluster. */
static Attempt *attempt_of(App *app, const PastAttempt *past)
{
    Attempt *attempt = attempt_new(app, (AttemptId){app->id, past->number}, past->started);
    attempt->state = past->state;
    attempt->finished = past->finished;
    attempt->diagnostics = g_strdup(past->diagnostics);
    attempt->tracking_url = g_strdup(past->tracking_url);
    attempt->master_exit_status = past->master_exit_status;
    attempt->progress = attempt_has_ended(attempt) ? 1 : 0;
    if (past->master_host != NULL) {
        attempt->master_node = node_new(past->master_host, past->master_port);
        attempt->master_node->http_port = past->master_http_port;
        attempt->master_id = past->master_id;
    }
    return attempt;
}

/* An attempt that has a successor has failed, whether or not that was recorded. */
static void add_attempts(App *app, const PastApp *past)
{
    for (size_t i = 0; i < past->attempt_count; i++) {
        const PastAttempt *record = &past->attempts[i];
        Attempt *attempt = attempt_of(app, record);
        g_ptr_array_add(app->attempts, attempt);
        if (i + 1 < past->attempt_count) {
            attempt_step(attempt, ATTEMPT_ON_MASTER_GONE);
        }
        for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
            app->used_ms[type] += record->used_seconds[type] * 1000;
        }
        for (int type = 0; type < RESOURCE_FIRST_CUSTOM; type++) {
            app->preempted.amount_seconds[type] += record->preempted_seconds[type];
        }
        app->preempted.masters += record->master_exit_status == EXIT_STATUS_PREEMPTED;
    }
}

static App *app_of(const Cluster *cluster, const Submission *submission, const PastApp *past)
{
    App *app = apps_new(submission, cluster->engine.now);
    app->submitted = past->submitted;
    app->launched = past->launched;
    app->finished = past->finished;
    app->expires = past->expires;
    app->diagnostics = g_strdup(past->diagnostics);
    add_attempts(app, past);
    return app;
}

static void take_result(App *app, const PastApp *past)
{
    const PastAttempt *last = &past->attempts[past->attempt_count - 1];
    app->result = last->result;
    text_update(&app->diagnostics, last->diagnostics);
}

App *cluster_remember_app(Cluster *cluster, const Submission *submission, const PastApp *past,
                          int64_t now)
{
    event_begin(cluster, now);
    App *app = app_of(cluster, submission, past);
    app->state = past->state;
    app->result = app->state == APP_KILLED ? RESULT_KILLED : RESULT_FAILED;
    Attempt *last = app_attempt(app);
    if (app->state == APP_FINISHED && last != NULL) {
        take_result(app, past);
    }
    if (last != NULL && !attempt_has_ended(last)) {
        last->state = app->state == APP_FINISHED ? ATTEMPT_FINISHED
                      : app->state == APP_KILLED ? ATTEMPT_KILLED
                                                 : ATTEMPT_FAILED;
    }
    apps_add_ended(cluster, app);
    return app;
}

static Queue *open_leaf(Engine *engine, const char *name, GError **error)
{
    Queue *queue = queue_tree_open(engine, name, error);
    if (queue != NULL && !queue->spec->is_leaf) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "%s is no longer a leaf", queue->spec->path);
        return NULL;
    }
    return queue;
}

/* A master that runs goes on whatever has become of its labels, but none starts without them. */
static bool rejoin(Cluster *cluster, App *app, const Submission *submission, GError **error)
{
    Engine *engine = &cluster->engine;
    Queue *queue = open_leaf(engine, submission->queue.name, error);
    if (queue == NULL) {
        return false;
    }
    const Attempt *last = app_attempt(app);
    bool waits = last == NULL || last->state == ATTEMPT_FAILED;
    MasterAsk master = asks_recover_master(cluster, submission, queue, waits ? error : NULL);
    apps_join(cluster, app, submission, queue, &master);
    route_release(master.route);
    return *error == NULL;
}

/* Records are written one by one, so the last attempt's end may be there without what follows. */
static void resume_attempt(Cluster *cluster, App *app, const PastApp *past)
{
    Attempt *attempt = app_attempt(app);
    if (attempt == NULL) {
        attempts_start(cluster, app);
    } else if (attempt->state == ATTEMPT_FAILED) {
        apps_follow_failure(cluster, attempt);
    } else if (attempt->state == ATTEMPT_KILLED) {
        apps_end(cluster, app, APP_ON_KILL, attempt->diagnostics);
    } else if (attempt->state == ATTEMPT_FINISHED) {
        take_result(app, past);
        app->finished = attempt->finished;
        apps_end(cluster, app, APP_ON_FINISH, NULL);
    } else if (cluster->keeps_work && (app->unmanaged || attempt->master_node != NULL)) {
        attempts_resume(cluster, attempt);
    } else {
        attempt->master_exit_status = EXIT_STATUS_ABORTED;
        apps_lose_master(cluster, attempt, "The ResourceManager restarted, and kept no work.");
    }
}

static void give_up(Cluster *cluster, App *app, AppEvent end, const char *cause)
{
    g_autofree char *why = g_strdup_printf("Application %s could not be recovered: %s",
                                           app_id_text(app->id).text, cause);
    Attempt *attempt = app_attempt(app);
    if (attempt != NULL &&
        attempt_step(attempt, end == APP_ON_KILL ? ATTEMPT_ON_KILL : ATTEMPT_ON_MASTER_GONE)) {
        attempt->finished = cluster->engine.now;
        text_update(&attempt->diagnostics, why);
        notify(cluster, attempt_ended, attempt);
    }
    apps_end(cluster, app, end, why);
}

App *cluster_recover_app(Cluster *cluster, const Submission *submission, const PastApp *past,
                         int64_t now)
{
    event_begin(cluster, now);
    App *app = app_of(cluster, submission, past);
    apps_add(cluster, app);
    g_autoptr(GError) refusal = NULL;
    if (submission->rejection != NULL) {
        give_up(cluster, app, APP_ON_FAIL, submission->rejection);
    } else if (!rejoin(cluster, app, submission, &refusal)) {
        give_up(cluster, app, APP_ON_KILL, refusal->message);
    } else {
        apps_watch_lifetime(cluster, app);
        resume_attempt(cluster, app, past);
    }
    return app;
}

static void resume(void *context, void *subject G_GNUC_UNUSED)
{
    Cluster *cluster = context;
    alarm_cancel(&cluster->engine.alarms, &cluster->pause);
    cluster->engine.is_paused = false;
    engine_reconsider(&cluster->engine);
}

static bool may_have_containers(const Cluster *cluster)
{
    list_for_each (&cluster->apps, App, in_cluster, app) {
        if (!app_has_ended(app) && (app_attempt(app)->state == ATTEMPT_LAUNCHED ||
                                    (app->keeps_containers && app->attempts->len > 1))) {
            return cluster->keeps_work;
        }
    }
    return false;
}

void cluster_await_nodes(Cluster *cluster, int64_t now)
{
    Engine *engine = &cluster->engine;
    if (!may_have_containers(cluster)) {
        cluster_nodes_are_back(cluster, now);
        return;
    }
    event_begin(cluster, now);
    alarm_set(&engine->alarms, &cluster->pause, time_after(now, engine->config.settle_ms), resume,
              NULL);
}

void cluster_nodes_are_back(Cluster *cluster, int64_t now)
{
    event_begin(cluster, now);
    if (cluster->engine.is_paused) {
        resume(cluster, NULL);
    }
    event_end(cluster);
}

bool cluster_is_recovering(const Cluster *cluster)
{
    return cluster->engine.is_paused;
}
