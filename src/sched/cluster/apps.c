#include "sched/cluster/apps.h"

#include "sched/cluster/attempts.h"
#include "sched/cluster/containers.h"
#include "sched/engine/activation.h"
#include "sched/engine/queue_tree.h"

#include <inttypes.h>

G_STATIC_ASSERT(offsetof(App, id) == 0); /* so that an application is its own key */

void apps_init(Cluster *cluster)
{
    cluster->apps_by_id = g_hash_table_new(app_id_hash, app_id_equal);
    list_init(&cluster->apps);
    list_init(&cluster->history);
}

App *apps_new(const Submission *submission, int64_t now)
{
    App *app = app_new(submission->id, submission->user, now);
    app->queue = g_strdup(submission->queue.name);
    app->priority = submission->priority;
    app->unmanaged = submission->master_lines == 0;
    app->keeps_containers = submission->keeps_containers;
    app->max_attempts = submission->max_attempts;
    app->failure_window_ms = submission->failure_window_ms;
    app->edge = submission->edge;
    return app;
}

void apps_add(Cluster *cluster, App *app)
{
    bool is_new = g_hash_table_add(cluster->apps_by_id, app);
    g_assert(is_new);
    list_append(&cluster->apps, &app->in_cluster);
    cluster->apps_submitted++;
    cluster->apps_in_state[app->state]++;
}

/* Only live applications can be older, so the walk from the front is short. */
void apps_add_ended(Cluster *cluster, App *app)
{
    apps_add(cluster, app);
    cluster->apps_remembered[app->state]++;
    App *next = list_first(&cluster->apps, App, in_cluster);
    while (app_id_compare(next->id, app->id) < 0) {
        next = list_next(&cluster->apps, next, App, in_cluster);
    }
    if (next != app) {
        link_insert_before(&next->in_cluster, &app->in_cluster);
    }
    g_clear_pointer(&app->nodes, g_hash_table_unref);
    list_prepend(&cluster->history, &app->in_history);
    cluster->history_count++;
}

void apps_join(Cluster *cluster, App *app, const Submission *submission, Queue *queue,
               const MasterAsk *master)
{
    app->master_size = master->size;
    app->master_priority = master->priority;
    SchedApp *member = member_join(&cluster->engine, app, queue, master->route);
    member->label = g_strdup(submission->label);
    asks_keep_master(member, submission);
    for (; queue != NULL; queue = queue->parent) {
        queue->apps_submitted++;
    }
}

static void forget(Cluster *cluster, App *app)
{
    notify(cluster, app_forgotten, app);
    g_hash_table_remove(cluster->apps_by_id, app);
    app_free(app);
}

void apps_clear(Cluster *cluster)
{
    list_for_each (&cluster->apps, App, in_cluster, app) {
        if (!app_has_ended(app)) {
            attempts_close(cluster, app_attempt(app), false);
            alarm_cancel(&cluster->engine.alarms, &app->lifetime);
            member_leave(app->sched);
        }
        forget(cluster, app);
    }
    g_hash_table_unref(cluster->apps_by_id);
}

static void count_state(Cluster *cluster, const App *app, int change)
{
    cluster->apps_in_state[app->state] += change;
    if (app->sched != NULL) {
        queue_tree_count_state(app->sched->queue, app->state, change);
    }
}

static void move_on(Cluster *cluster, App *app, AppEvent event)
{
    count_state(cluster, app, -1);
    bool moved = app_step(app, event);
    g_assert(moved);
    count_state(cluster, app, +1);
}

void apps_step(Cluster *cluster, App *app, AppEvent event)
{
    move_on(cluster, app, event);
    notify(cluster, app_changed, app);
}

static void leave_nodes(App *app)
{
    app->past_node_count = (int)g_hash_table_size(app->nodes);
    app->past_nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_unref);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, app->nodes);
    for (void *key; g_hash_table_iter_next(&walk, &key, NULL);) {
        Node *node = key;
        node->app_count--;
        if (app->past_nodes->len < APP_MAX_PAST_NODES) {
            g_ptr_array_add(app->past_nodes, node_ref(node));
        }
        /* An inactive node lists its applications when it comes back. */
        if (node_is_active(node)) {
            g_array_append_val(node->orders.ended_apps, app->id);
        }
    }
    g_clear_pointer(&app->nodes, g_hash_table_unref);
}

void apps_end(Cluster *cluster, App *app, AppEvent event, const char *diagnostics)
{
    move_on(cluster, app, event);
    if (app->state != APP_FINISHED) {
        app->result = app->state == APP_KILLED ? RESULT_KILLED : RESULT_FAILED;
        app->finished = cluster->engine.now;
        text_update(&app->diagnostics, diagnostics);
    }
    alarm_cancel(&cluster->engine.alarms, &app->lifetime);
    if (app->sched != NULL) {
        member_leave(app->sched);
    }
    leave_nodes(app);
    list_append(&cluster->history, &app->in_history);
    cluster->history_count++;
    notify(cluster, app_changed, app);
}

static void kill_app(Cluster *cluster, App *app, const char *diagnostics)
{
    Attempt *attempt = app_attempt(app);
    if (app_has_ended(app) || !attempt_step(attempt, ATTEMPT_ON_KILL)) {
        return;
    }
    text_update(&attempt->diagnostics, diagnostics);
    attempts_close(cluster, attempt, false);
    apps_end(cluster, app, APP_ON_KILL, diagnostics);
}

void cluster_kill_app(Cluster *cluster, App *app, const char *diagnostics, int64_t now)
{
    event_begin(cluster, now);
    kill_app(cluster, app, diagnostics);
    event_end(cluster);
}

void cluster_fail_app(Cluster *cluster, App *app, const char *diagnostics, int64_t now)
{
    event_begin(cluster, now);
    if (app->state < APP_FINISHING) {
        Attempt *attempt = app_attempt(app);
        attempt_step(attempt, ATTEMPT_ON_MASTER_GONE);
        text_update(&attempt->diagnostics, diagnostics);
        attempts_close(cluster, attempt, false);
        apps_end(cluster, app, APP_ON_FAIL, diagnostics);
    }
    event_end(cluster);
}

static void end_lifetime(void *cluster, void *subject)
{
    App *app = subject;
    g_autofree char *why =
        g_strdup_printf("The application was killed at the end of its lifetime of %" PRId64 " s.",
                        (app->expires - app->submitted) / 1000);
    kill_app(cluster, app, why);
}

void apps_watch_lifetime(Cluster *cluster, App *app)
{
    alarm_set(&cluster->engine.alarms, &app->lifetime, app->expires, end_lifetime, app);
}

/* Such an end is the cluster's doing, and so uses up no attempt. */
static bool is_excused(int32_t exit_status)
{
    return exit_status == EXIT_STATUS_ABORTED || exit_status == EXIT_STATUS_DISKS_FAILED ||
           exit_status == EXIT_STATUS_PREEMPTED ||
           exit_status == EXIT_STATUS_KILLED_BY_RESOURCEMANAGER;
}

/* Hadoop's rule: the statuses of YARN's own, but for failed disks, say nothing about the node. */
static bool casts_doubt_on_node(int32_t exit_status)
{
    bool is_yarns =
        exit_status <= EXIT_STATUS_ABORTED && exit_status >= EXIT_STATUS_KILLED_BY_NODE_SCHEDULER;
    return exit_status != 0 && (!is_yarns || exit_status == EXIT_STATUS_DISKS_FAILED);
}

/* The last attempt has just failed, and may not be closed yet. */
static int count_failures(const App *app, int64_t now)
{
    int failures = 0;
    for (guint i = app->attempts->len; i-- > 0;) {
        const Attempt *attempt = app->attempts->pdata[i];
        if (app->failure_window_ms > 0 && attempt != app_attempt(app) &&
            attempt->finished < now - app->failure_window_ms) {
            break;
        }
        failures += !is_excused(attempt->master_exit_status);
    }
    return failures;
}

static bool may_retry(const App *app, int64_t now)
{
    /* As in Hadoop, one attempt means "at most once", whoever is to blame. */
    return !app->unmanaged && app->max_attempts > 1 && count_failures(app, now) < app->max_attempts;
}

void apps_follow_failure(Cluster *cluster, Attempt *attempt)
{
    App *app = attempt->app;
    bool retries = may_retry(app, cluster->engine.now);
    const char *why = attempt->diagnostics != NULL ? attempt->diagnostics : "";
    g_autofree char *summary =
        g_strdup_printf("Attempt %d of %s failed%s. %s", attempt->id.number,
                        app_id_text(app->id).text, retries ? "" : ", and no other is allowed", why);
    if (!retries) {
        apps_end(cluster, app, APP_ON_FAIL, summary);
        return;
    }
    if (attempt->master_node != NULL && casts_doubt_on_node(attempt->master_exit_status)) {
        g_hash_table_add(app->sched->master_avoided,
                         g_strdup(engine_host_name(&cluster->engine, attempt->master_node)));
    }
    text_update(&app->diagnostics, summary);
    activation_restart(app->sched);
    attempts_start(cluster, app);
    apps_step(cluster, app, APP_ON_RETRY);
}

void apps_lose_master(Cluster *cluster, Attempt *attempt, const char *why)
{
    attempt_step(attempt, ATTEMPT_ON_MASTER_GONE);
    if (attempt->state == ATTEMPT_FAILED) {
        const App *app = attempt->app;
        text_update(&attempt->diagnostics, why);
        attempts_close(cluster, attempt,
                       app->keeps_containers && may_retry(app, cluster->engine.now));
        apps_follow_failure(cluster, attempt);
    } else {
        attempts_close(cluster, attempt, false);
        apps_end(cluster, attempt->app, APP_ON_FINISH, NULL);
    }
}

void apps_lose_container(Cluster *cluster, Container *container, int32_t exit_status,
                         const char *diagnostics)
{
    if (!container->is_master) {
        containers_end(cluster, container, exit_status, diagnostics);
        return;
    }
    Attempt *attempt = app_attempt(container->app);
    attempt->master_exit_status = exit_status;
    g_autofree char *why = g_strdup_printf(
        "Its master, %s on %s, exited with exitCode: %d%s%s%s",
        container_id_text(container->id).text, container->node->name, exit_status,
        exit_status == 0 ? " but had not unregistered." : ".",
        diagnostics != NULL && *diagnostics ? "\n" : "", diagnostics != NULL ? diagnostics : "");
    apps_lose_master(cluster, attempt, why);
}

bool apps_history_is_full(const Cluster *cluster)
{
    return cluster->history_count > cluster->engine.config.max_ended_apps;
}

void apps_trim_history(Cluster *cluster)
{
    for (; apps_history_is_full(cluster); cluster->history_count--) {
        forget(cluster, list_first(&cluster->history, App, in_history));
    }
}
