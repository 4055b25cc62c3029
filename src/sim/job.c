#include "sim/job.h"

#include "core/exit_status.h"
#include "queueconf/placement.h"
#include "queueconf/rights.h"
#include "sim/machines.h"

void job_wake(Job *job)
{
    if (!link_is_listed(&job->in_due)) {
        list_append(&job->player->due, &job->in_due);
    }
}

void job_hold(Job *job, Node *node, const Resource *size, int sign)
{
    Holding *holding = books_holding(job->waiter.queue, machines_partition(node));
    books_note_container(holding, size, sign, job->player->now);
    machines_note_use(job->player, node);
}

static void note_started(Job *job)
{
    if (job->record->start_rank == 0) {
        job->record->start_rank = ++job->player->started_apps;
        job->record->started_ms = job->player->now;
    }
}

void job_note_grant(Job *job, bool is_master, int64_t asked)
{
    Player *player = job->player;
    books_note_grant(job->waiter.queue, is_master, player->now - asked);
    player->progress.containers++;
    job->record->containers++;
    if (!is_master && job->record->first_task_ms == NOT_REACHED) {
        job->record->first_task_ms = player->now;
    }
}

void job_note_loss(Job *job, Loss loss, bool is_master, const Resource *size, int64_t started)
{
    Player *player = job->player;
    books_note_loss(job->waiter.queue, loss, is_master, size, player->now - started);
    watch_note_loss(&player->watch, player->now);
    job->record->preempted += loss == LOST_TO_PREEMPTION;
}

/* ---- The master ---- */

static void wake_on_alarm(void *context G_GNUC_UNUSED, void *job)
{
    job_wake(job);
}

static void register_master(void *context, void *subject)
{
    Player *player = context;
    Job *job = subject;
    Attempt *attempt = app_attempt(job->app);
    cluster_master_launched(player->cluster, attempt, player_time(player));
    job->is_registered =
        cluster_register_master(player->cluster, attempt, NULL, 0, NULL, player_time(player), NULL);
    g_assert(job->is_registered);
    int64_t lasts_until = job->master_started + job->group->lasts_ms;
    if (lasts_until > player->now) {
        alarm_set(&player->alarms, &job->alarm, lasts_until, wake_on_alarm, job);
    }
    tasks_resume(job->tasks);
    job_wake(job);
}

static void start_master(Job *job)
{
    Player *player = job->player;
    const AppGroup *group = job->group;
    note_started(job);
    job->master_started = player->now;
    alarm_set(&player->alarms, &job->alarm, player->now + group->startup_ms, register_master, job);
    watch_note_start(&player->watch, player->now, MAX(group->startup_ms, group->lasts_ms));
}

/* The job is gone afterwards. */
static void finish(Job *job)
{
    Player *player = job->player;
    Attempt *attempt = app_attempt(job->app);
    Node *node = job->master_node;
    cluster_unregister_master(player->cluster, attempt, RESULT_SUCCEEDED, NULL, NULL,
                              player_time(player), NULL);
    if (node != NULL) {
        machines_report_exit(player, node, attempt->master_id);
    }
}

void job_take_turn(Job *job)
{
    Player *player = job->player;
    link_remove(&job->in_due);
    if (!job->is_registered) {
        return;
    }
    g_autoptr(GError) error = NULL;
    if (!tasks_allocate(job->tasks, &error)) {
        cluster_kill_app(player->cluster, job->app, error->message, player_time(player));
    } else if (tasks_are_done(job->tasks) && !heap_holds(&job->alarm.item)) {
        finish(job);
    }
    machines_note_change(player);
}

/* ---- Beginning and ending ---- */

static void note_end(Player *player, AppOutcome *record, Fate fate, const char *cause)
{
    record->fate = fate;
    record->cause = arena_strdup(player->outcome->arena, cause);
    record->ended_ms = player->now;
    player->progress.apps_ended++;
    watch_note_advance(&player->watch, player->now);
}

void job_abandon(Job *job)
{
    Player *player = job->player;
    tasks_free(job->tasks);
    reasons_count(player, &job->waiter, -job->waiter.count);
    alarm_cancel(&player->alarms, &job->alarm);
    alarm_cancel(&player->alarms, &job->lifetime);
    link_remove(&job->in_player);
    link_remove(&job->in_due);
    job->app->edge = NULL;
    g_free(job);
}

/* The first that the player hears of an application that the cluster has accepted. */
static void take_in(Job *job, App *app)
{
    Player *player = job->player;
    job->app = app;
    job->record->queue = arena_strdup(player->outcome->arena, app->queue);
    job->waiter = (Waiter){.app = app, .queue = books_queue(player->books, app->queue)};
    books_note_app(job->waiter.queue);
    list_append(&player->jobs, &job->in_player);
    watch_note_advance(&player->watch, player->now);
    machines_note_change(player);
    if (app->expires != TIME_NEVER) {
        alarm_set(&player->alarms, &job->lifetime, app->expires - PLAYER_EPOCH_MS, wake_on_alarm,
                  job);
    }
    if (app->unmanaged) {
        start_master(job);
    } else {
        reasons_count(player, &job->waiter, +1);
    }
}

/* NULL, with the cause, unless the cluster has accepted it. */
static App *submit(Job *job, GError **error)
{
    Player *player = job->player;
    const AppGroup *group = job->group;
    const Applicant applicant = {group->user, group->user_groups, job->record->name, group->queue};
    g_autofree char *queue = placement_choose_queue(player->cluster, &applicant, error);
    if (queue == NULL) {
        return NULL;
    }
    const AskLine master = {
        .place = "*",
        .size = group->master_size != NULL ? player_size(player, group->master_size)
                                           : cluster_config(player->cluster)->smallest_container,
        .relax_locality = true,
        .label = placement_master_label(player->conf, group->master_label, group->label),
    };
    Submitter submitter = {{player->conf, group->user, group->user_groups},
                           player->cluster,
                           group->has_priority,
                           (const char *const[]){NULL}};
    const Submission submission = {
        .id = {PLAYER_EPOCH_MS, (int32_t)player->outcome->app_count},
        .user = group->user,
        .queue = {queue, rights_admit, &submitter},
        .has_priority = group->has_priority,
        .priority = group->priority,
        .master = &master,
        .master_lines = !group->is_unmanaged,
        .label = group->label,
        .max_attempts = (int)conf_int(player->conf, SETTING_AM_MAX_ATTEMPTS),
        .edge = job,
    };
    App *app = cluster_submit(player->cluster, &submission, player_time(player), error);
    if (app != NULL && app_has_ended(app)) {
        app->edge = NULL;
        g_set_error_literal(error, WEFT_ERROR, ERROR_FAILED, app->diagnostics);
        return NULL;
    }
    return app;
}

void job_submit(Player *player, const AppGroup *group, int copy, uint64_t key)
{
    Arena *arena = player->outcome->arena;
    g_autofree char *name = workload_member_name(group->name, copy, group->copies);
    AppOutcome *record = &player->apps[player->outcome->app_count++];
    *record = (AppOutcome){
        .name = arena_strdup(arena, name),
        .user = arena_strdup(arena, group->user),
        .submitted_ms = player->now,
        .started_ms = NOT_REACHED,
        .first_task_ms = NOT_REACHED,
        .ended_ms = NOT_REACHED,
    };
    Job *job = g_new(Job, 1);
    *job = (Job){.player = player, .group = group, .record = record};
    g_autoptr(GError) error = NULL;
    if (submit(job, &error) != NULL) {
        job->tasks = tasks_new(job, key);
    } else {
        record->queue = arena_strdup(arena, group->queue);
        note_end(player, record, FATE_REJECTED, error->message);
        g_free(job);
    }
}

/* ---- What the cluster says ---- */

static void on_launch_master(void *context G_GNUC_UNUSED, Attempt *attempt,
                             const Container *container)
{
    Job *job = attempt->app->edge;
    job->master_node = container->node;
    reasons_count(job->player, &job->waiter, -1);
    job_hold(job, job->master_node, &job->app->master_size, +1);
    job_note_grant(job, true, attempt->started - PLAYER_EPOCH_MS);
    start_master(job);
}

static void on_attempt_ended(void *context G_GNUC_UNUSED, Attempt *attempt)
{
    Job *job = attempt->app->edge;
    if (job == NULL) {
        return;
    }
    bool is_lost = attempt->state == ATTEMPT_FAILED;
    Loss loss =
        attempt->master_exit_status == EXIT_STATUS_PREEMPTED ? LOST_TO_PREEMPTION : LOST_WITH_NODE;
    tasks_suspend(job->tasks, is_lost ? &loss : NULL);
    alarm_cancel(&job->player->alarms, &job->alarm);
    job->is_registered = false;
    if (job->master_node == NULL) {
        return;
    }
    job_hold(job, g_steal_pointer(&job->master_node), &job->app->master_size, -1);
    if (is_lost) {
        job_note_loss(job, loss, true, &job->app->master_size, job->master_started);
        reasons_count(job->player, &job->waiter, +1); /* for the next, unless the job ends now */
    }
}

static void conclude(Job *job)
{
    const App *app = job->app;
    if (app->state == APP_FINISHED) {
        note_end(job->player, job->record, FATE_FINISHED, NULL);
        books_note_finish(job->waiter.queue, job->player->now - job->record->submitted_ms);
    } else {
        note_end(job->player, job->record, FATE_FAILED, app->diagnostics);
    }
    /* A node that is not played would collect an order for each application that ever ran on it. */
    for (guint i = 0; i < app->past_nodes->len; i++) {
        node_clear_orders(app->past_nodes->pdata[i]);
    }
    machines_note_change(job->player);
    job_abandon(job);
}

static void on_app_changed(void *context G_GNUC_UNUSED, App *app)
{
    Job *job = app->edge;
    if (job->app == NULL && !app_has_ended(app)) {
        take_in(job, app);
    } else if (job->app != NULL && app_has_ended(app)) {
        conclude(job);
    }
}

static void on_granted(void *context G_GNUC_UNUSED, const Container *container)
{
    job_wake(container->app->edge);
}

static void on_preempted(void *context G_GNUC_UNUSED, const Container *container,
                         const App *claimant G_GNUC_UNUSED, PreemptionRule rule G_GNUC_UNUSED)
{
    job_wake(container->app->edge);
}

ClusterListener job_listener(void)
{
    return (ClusterListener){
        .launch_master = on_launch_master,
        .attempt_ended = on_attempt_ended,
        .app_changed = on_app_changed,
        .container_granted = on_granted,
        .container_preempted = on_preempted,
    };
}
