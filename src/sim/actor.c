#include "sim/actor.h"

#include "core/exit_status.h"
#include "queueconf/placement.h"
#include "queueconf/rights.h"
#include "sim/machines.h"

void actor_wake(Actor *actor)
{
    if (!link_is_listed(&actor->in_due)) {
        list_append(&actor->player->due, &actor->in_due);
    }
}

void actor_hold(Actor *actor, Node *node, const Resource *size, int sign)
{
    Holding *holding = books_holding(actor->waiter.queue, machines_partition(node));
    books_note_container(holding, size, sign, actor->player->now);
    machines_note_use(actor->player, node);
}

static void note_started(Actor *actor)
{
    if (actor->record->start_rank == 0) {
        actor->record->start_rank = ++actor->player->started_apps;
        actor->record->started_ms = actor->player->now;
    }
}

void actor_note_grant(Actor *actor, bool is_master, int64_t asked)
{
    Player *player = actor->player;
    books_note_grant(actor->waiter.queue, is_master, player->now - asked);
    player->progress.containers++;
    actor->record->containers++;
    if (!is_master && actor->record->first_task_ms == NOT_REACHED) {
        actor->record->first_task_ms = player->now;
    }
}

void actor_note_loss(Actor *actor, Loss loss, bool is_master, const Resource *size, int64_t started)
{
    Player *player = actor->player;
    books_note_loss(actor->waiter.queue, loss, is_master, size, player->now - started);
    watch_note_loss(&player->watch, player->now);
    actor->record->preempted += loss == LOST_TO_PREEMPTION;
}

/* ---- The master ---- */

static void wake_on_alarm(void *context G_GNUC_UNUSED, void *actor)
{
    actor_wake(actor);
}

static void register_master(void *context, void *subject)
{
    Player *player = context;
    Actor *actor = subject;
    Attempt *attempt = app_attempt(actor->app);
    cluster_master_launched(player->cluster, attempt, player_time(player));
    actor->is_registered =
        cluster_register_master(player->cluster, attempt, NULL, 0, NULL, player_time(player), NULL);
    g_assert(actor->is_registered);
    int64_t lasts_until = actor->master_started + actor->group->lasts_ms;
    if (lasts_until > player->now) {
        alarm_set(&player->alarms, &actor->alarm, lasts_until, wake_on_alarm, actor);
    }
    stages_resume(actor->stages);
    actor_wake(actor);
}

static void start_master(Actor *actor)
{
    Player *player = actor->player;
    const AppGroup *group = actor->group;
    note_started(actor);
    actor->master_started = player->now;
    alarm_set(&player->alarms, &actor->alarm, player->now + group->startup_ms, register_master,
              actor);
    watch_note_start(&player->watch, player->now, MAX(group->startup_ms, group->lasts_ms));
}

/* The actor is gone afterwards. */
static void finish(Actor *actor)
{
    Player *player = actor->player;
    Attempt *attempt = app_attempt(actor->app);
    Node *node = actor->master_node;
    cluster_unregister_master(player->cluster, attempt, RESULT_SUCCEEDED, NULL, NULL,
                              player_time(player), NULL);
    if (node != NULL) {
        machines_report_exit(player, node, attempt->master_id);
    }
}

void actor_take_turn(Actor *actor)
{
    Player *player = actor->player;
    link_remove(&actor->in_due);
    if (!actor->is_registered) {
        return;
    }
    g_autoptr(GError) error = NULL;
    if (!stages_allocate(actor->stages, &error)) {
        cluster_kill_app(player->cluster, actor->app, error->message, player_time(player));
    } else if (stages_are_done(actor->stages) && !heap_holds(&actor->alarm.item)) {
        finish(actor);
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

void actor_abandon(Actor *actor)
{
    Player *player = actor->player;
    stages_free(actor->stages);
    reasons_count(player, &actor->waiter, -actor->waiter.count);
    alarm_cancel(&player->alarms, &actor->alarm);
    alarm_cancel(&player->alarms, &actor->lifetime);
    link_remove(&actor->in_player);
    link_remove(&actor->in_due);
    actor->app->edge = NULL;
    g_free(actor);
}

/* The first that the player hears of an application that the cluster has accepted. */
static void take_in(Actor *actor, App *app)
{
    Player *player = actor->player;
    actor->app = app;
    actor->record->queue = arena_strdup(player->outcome->arena, app->queue);
    actor->waiter = (Waiter){.app = app, .queue = books_queue(player->books, app->queue)};
    books_note_app(actor->waiter.queue);
    list_append(&player->actors, &actor->in_player);
    watch_note_advance(&player->watch, player->now);
    machines_note_change(player);
    if (app->expires != TIME_NEVER) {
        alarm_set(&player->alarms, &actor->lifetime, app->expires - PLAYER_EPOCH_MS, wake_on_alarm,
                  actor);
    }
    if (app->unmanaged) {
        start_master(actor);
    } else {
        reasons_count(player, &actor->waiter, +1);
    }
}

/* NULL, with the cause, unless the cluster has accepted it. */
static App *submit(Actor *actor, GError **error)
{
    Player *player = actor->player;
    const AppGroup *group = actor->group;
    const Applicant applicant = {group->user, group->user_groups, actor->record->name,
                                 group->queue};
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
    Submitter submitter = {{player->conf, {group->user, group->user_groups, NULL}},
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
        .edge = actor,
    };
    App *app = cluster_submit(player->cluster, &submission, player_time(player), error);
    if (app != NULL && app_has_ended(app)) {
        app->edge = NULL;
        g_set_error_literal(error, WEFT_ERROR, ERROR_FAILED, app->diagnostics);
        return NULL;
    }
    return app;
}

void actor_submit(Player *player, const AppGroup *group, int copy, uint64_t key)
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
    Actor *actor = g_new(Actor, 1);
    *actor = (Actor){.player = player, .group = group, .record = record};
    g_autoptr(GError) error = NULL;
    if (submit(actor, &error) != NULL) {
        actor->stages = stages_new(actor, key);
    } else {
        record->queue = arena_strdup(arena, group->queue);
        note_end(player, record, FATE_REJECTED, error->message);
        g_free(actor);
    }
}

/* ---- What the cluster says ---- */

static void on_launch_master(void *context G_GNUC_UNUSED, Attempt *attempt,
                             const Container *container)
{
    Actor *actor = attempt->app->edge;
    actor->master_node = container->node;
    reasons_count(actor->player, &actor->waiter, -1);
    actor_hold(actor, actor->master_node, &actor->app->master_size, +1);
    actor_note_grant(actor, true, attempt->started - PLAYER_EPOCH_MS);
    start_master(actor);
}

static void on_attempt_ended(void *context G_GNUC_UNUSED, Attempt *attempt)
{
    Actor *actor = attempt->app->edge;
    if (actor == NULL) {
        return;
    }
    bool is_lost = attempt->state == ATTEMPT_FAILED;
    Loss loss =
        attempt->master_exit_status == EXIT_STATUS_PREEMPTED ? LOST_TO_PREEMPTION : LOST_WITH_NODE;
    stages_suspend(actor->stages, is_lost ? &loss : NULL);
    alarm_cancel(&actor->player->alarms, &actor->alarm);
    actor->is_registered = false;
    if (actor->master_node == NULL) {
        return;
    }
    actor_hold(actor, g_steal_pointer(&actor->master_node), &actor->app->master_size, -1);
    if (is_lost) {
        actor_note_loss(actor, loss, true, &actor->app->master_size, actor->master_started);
        reasons_count(actor->player, &actor->waiter,
                      +1); /* for the next, unless the actor ends now */
    }
}

static void conclude(Actor *actor)
{
    const App *app = actor->app;
    if (app->state == APP_FINISHED) {
        note_end(actor->player, actor->record, FATE_FINISHED, NULL);
        books_note_finish(actor->waiter.queue, actor->player->now - actor->record->submitted_ms);
    } else {
        note_end(actor->player, actor->record, FATE_FAILED, app->diagnostics);
    }
    /* A node that is not played would collect an order for each application that ever ran on it. */
    for (guint i = 0; i < app->past_nodes->len; i++) {
        node_clear_orders(app->past_nodes->pdata[i]);
    }
    machines_note_change(actor->player);
    actor_abandon(actor);
}

static void on_app_changed(void *context G_GNUC_UNUSED, App *app)
{
    Actor *actor = app->edge;
    if (actor->app == NULL && !app_has_ended(app)) {
        take_in(actor, app);
    } else if (actor->app != NULL && app_has_ended(app)) {
        conclude(actor);
    }
}

static void on_granted(void *context G_GNUC_UNUSED, const Container *container)
{
    actor_wake(container->app->edge);
}

static void on_preempted(void *context G_GNUC_UNUSED, const Container *container,
                         const App *claimant G_GNUC_UNUSED, PreemptionRule rule G_GNUC_UNUSED)
{
    actor_wake(container->app->edge);
}

ClusterListener actor_listener(void)
{
    return (ClusterListener){
        .launch_master = on_launch_master,
        .attempt_ended = on_attempt_ended,
        .app_changed = on_app_changed,
        .container_granted = on_granted,
        .container_preempted = on_preempted,
    };
}
