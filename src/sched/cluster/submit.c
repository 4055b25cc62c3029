/* What clients decide about an application: its submission, queue, priority and lifetime. */
#include "sched/cluster/apps.h"
#include "sched/cluster/asks.h"
#include "sched/cluster/attempts.h"
#include "sched/engine/queue_tree.h"
#include "sched/policy.h"

static int64_t seconds_after(int64_t time, int64_t seconds)
{
    return seconds <= 0 || seconds > INT64_MAX / 1000 ? TIME_NEVER
                                                      : time_after(time, seconds * 1000);
}

static int64_t latest_expiry(const App *app)
{
    return seconds_after(app->submitted, app->sched->queue->spec->max_lifetime_s);
}

static int32_t capped(const Cluster *cluster, int32_t priority)
{
    const Engine *engine = &cluster->engine;
    return engine->policy->has_priorities ? MIN(priority, engine->config.max_priority) : 0;
}

static bool pass_gate(const QueueChoice *choice, const Queue *queue, int32_t *priority,
                      GError **error)
{
    return choice->gate == NULL || choice->gate(choice->context, queue, priority, error);
}

/* What a submission comes to, before anything is changed for good. */
typedef struct {
    Queue *queue; /* NULL if there is none */
    int32_t priority;
    MasterAsk master;
} Terms;

static bool settle_terms(Cluster *cluster, const Submission *submission, Terms *terms,
                         GError **error)
{
    const Queue *queue = terms->queue;
    bool by_default = !submission->has_priority && queue != NULL;
    terms->priority = by_default ? queue->spec->default_priority : submission->priority;
    terms->priority = capped(cluster, terms->priority);
    if (queue != NULL && !pass_gate(&submission->queue, queue, &terms->priority, error)) {
        return false;
    }
    terms->priority = capped(cluster, terms->priority);
    return asks_check_master(cluster, submission, queue, &terms->master, error);
}

static bool has_room_for_app(Engine *engine, const Queue *queue, const char *user, GError **error)
{
    engine_settle(engine);
    return admit_application(engine, queue, user, error);
}

static void accept_app(Cluster *cluster, App *app, const Submission *submission, const Terms *terms)
{
    apps_join(cluster, app, submission, terms->queue, &terms->master);
    int64_t lifetime_s = submission->lifetime_s > 0 ? submission->lifetime_s
                                                    : terms->queue->spec->default_lifetime_s;
    app->expires = MIN(seconds_after(app->submitted, lifetime_s), latest_expiry(app));
    apps_watch_lifetime(cluster, app);
    attempts_start(cluster, app);
    notify(cluster, app_changed, app);
}

App *cluster_submit(Cluster *cluster, const Submission *submission, int64_t now, GError **error)
{
    event_begin(cluster, now);
    Engine *engine = &cluster->engine;
    uint64_t since = engine->serial;
    g_autoptr(GError) refusal = NULL;
    Terms terms = {0};
    if (submission->rejection == NULL) {
        terms.queue = queue_tree_open(engine, submission->queue.name, &refusal);
    }
    bool is_valid = settle_terms(cluster, submission, &terms, error);
    bool has_place = is_valid && terms.queue != NULL &&
                     has_room_for_app(engine, terms.queue, submission->user, &refusal);
    if (!has_place && terms.queue != NULL) {
        queue_tree_discard(engine, terms.queue, since);
    }
    App *app = NULL;
    if (is_valid) {
        app = apps_new(submission, now);
        app->priority = terms.priority;
        apps_add(cluster, app);
    }
    if (has_place) {
        accept_app(cluster, app, submission, &terms);
    } else if (is_valid) {
        g_autofree char *why =
            g_strdup_printf("Application %s of user %s was refused: %s", app_id_text(app->id).text,
                            app->user, refusal != NULL ? refusal->message : submission->rejection);
        apps_end(cluster, app, APP_ON_FAIL, why);
    }
    g_clear_pointer(&terms.master.route, route_release);
    event_end(cluster);
    return app;
}

static bool check_changeable(const App *app, GError **error)
{
    return app->state < APP_FINISHING ||
           fail(error, ERROR_INVALID, "%s is %s, and can no longer be changed",
                app_id_text(app->id).text, app_state_name(app->state));
}

/* A reservable queue stands for its default child. */
static Queue *find_move_target(const Engine *engine, const char *name, GError **error)
{
    Queue *queue = queue_tree_find(engine, name, error);
    if (queue == NULL || !queue->spec->reservable) {
        return queue;
    }
    g_autofree char *child = g_strdup_printf("%s.%s-default", queue->spec->path, queue->spec->name);
    return queue_tree_find(engine, child, error);
}

bool cluster_move_app(Cluster *cluster, App *app, const QueueChoice *queue, int64_t now,
                      GError **error)
{
    event_begin(cluster, now);
    Engine *engine = &cluster->engine;
    if (!check_changeable(app, error)) {
        return false;
    }
    Queue *target = find_move_target(engine, queue->name, error);
    int32_t priority = app->priority; /* which a move leaves as it is */
    if (target == NULL || !pass_gate(queue, target, &priority, error)) {
        return false;
    }
    if (target != app->sched->queue) {
        engine_settle(engine);
        if (!admit_move(app->sched, target, error)) {
            return false;
        }
        member_move(app->sched, target);
        notify(cluster, app_amended, app);
    }
    event_end(cluster);
    return true;
}

bool cluster_set_priority(Cluster *cluster, App *app, int32_t priority, int64_t now, GError **error)
{
    event_begin(cluster, now);
    if (!check_changeable(app, error)) {
        return false;
    }
    member_set_priority(app->sched, capped(cluster, priority));
    notify(cluster, app_amended, app);
    event_end(cluster);
    return true;
}

bool cluster_set_expiry(Cluster *cluster, App *app, int64_t expires, int64_t now, GError **error)
{
    event_begin(cluster, now);
    if (!check_changeable(app, error)) {
        return false;
    }
    if (expires < now) {
        return fail(error, ERROR_INVALID, "the new end of the lifetime of %s has already passed",
                    app_id_text(app->id).text);
    }
    app->expires = MIN(expires, latest_expiry(app));
    apps_watch_lifetime(cluster, app);
    notify(cluster, app_amended, app);
    event_end(cluster);
    return true;
}
