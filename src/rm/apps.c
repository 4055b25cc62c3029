#include "rm/apps.h"

#include "os/log.h"
#include "rm/bounds.h"
#include "rm/journal/journal.h"

AppId rm_new_app_id(ResourceManager *rm)
{
    rm->last_app_number = rm->last_app_number == INT32_MAX ? 1 : rm->last_app_number + 1;
    return (AppId){rm->cluster_time, rm->last_app_number};
}

/* Scripts look for Hadoop's words in these three messages. */

App *rm_find_app(const ResourceManager *rm, AppId id, GError **error)
{
    App *app = cluster_find_app(rm->cluster, id);
    if (app == NULL && journal_check_absent(rm->journal, id, error)) {
        g_set_error(error, WEFT_ERROR, ERROR_NO_SUCH_APP,
                    "Application with id '%s' doesn't exist in RM.", app_id_text(id).text);
    }
    return app;
}

Attempt *rm_find_attempt(const ResourceManager *rm, AttemptId id, GError **error)
{
    Attempt *attempt = cluster_find_attempt(rm->cluster, id);
    if (attempt == NULL && rm_find_app(rm, id.app, error) != NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_NO_SUCH_ATTEMPT,
                    "ApplicationAttempt with id '%s' doesn't exist in RM.",
                    attempt_id_text(id).text);
    }
    return attempt;
}

const Container *rm_find_container(const ResourceManager *rm, ContainerId id, GError **error)
{
    const Container *container = cluster_find_container(rm->cluster, id);
    if (container == NULL && rm_find_attempt(rm, id.attempt, error) != NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_NO_SUCH_CONTAINER,
                    "Container with id '%s' doesn't exist in RM.", container_id_text(id).text);
    }
    return container;
}

uint64_t rm_batch_of(const ResourceManager *rm, const App *app)
{
    return MAX(app_record(app)->batch, journal_batch_of_keys(rm->journal));
}

bool rm_kill_app(ResourceManager *rm, const Caller *caller, App *app, const char *reason,
                 GError **error)
{
    if (!access_check_modify(rm, caller, app, error)) {
        return false;
    }
    g_autoptr(GString) diagnostics = g_string_new(NULL);
    g_string_printf(diagnostics, "Application %s was killed by user %s", app_id_text(app->id).text,
                    caller->user);
    if (caller->address != NULL) {
        g_string_append_printf(diagnostics, " at %s", caller->address);
    }
    g_autofree char *trimmed = g_strdup(text_tail(reason, MAX_REPORT_BYTES));
    if (trimmed != NULL && *g_strstrip(trimmed) != '\0') {
        g_string_append_printf(diagnostics, " with diagnostic message: %s", trimmed);
    }
    cluster_kill_app(rm->cluster, app, diagnostics->str, rm_event_time(rm));
    return true;
}

bool rm_fail_attempt(ResourceManager *rm, const Caller *caller, Attempt *attempt, GError **error)
{
    if (!access_check_modify(rm, caller, attempt->app, error)) {
        return false;
    }
    g_autofree char *diagnostics = g_strdup_printf("Attempt failed by user %s.", caller->user);
    cluster_fail_attempt(rm->cluster, attempt, diagnostics, rm_event_time(rm));
    return true;
}

/*
 * As in Hadoop, a new priority or lifetime for such an application is no error, and does nothing.
 */
static bool is_over(const App *app)
{
    return app->state == APP_FINISHING || app_has_ended(app);
}

/* For a change that would have the application's record written again. */
static bool check_change(ResourceManager *rm, const Caller *caller, const App *app, GError **error)
{
    return access_check_modify(rm, caller, app, error) &&
           (is_over(app) ||
            journal_check_spec(rm->journal, g_bytes_get_size(app_record(app)->spec), error));
}

bool rm_set_priority(ResourceManager *rm, const Caller *caller, App *app, int32_t priority,
                     GError **error)
{
    if (!check_change(rm, caller, app, error)) {
        return false;
    }
    if (is_over(app)) {
        return true;
    }
    priority = MIN(priority, cluster_config(rm->cluster)->max_priority);
    return rights_check_priority(access_entrant(rm, caller), cluster_queue_of(rm->cluster, app),
                                 priority, error) &&
           cluster_set_priority(rm->cluster, app, priority, rm_event_time(rm), error);
}

static bool parse_time(const char *text, int64_t *milliseconds, GError **error)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (time == NULL) {
        return fail(error, ERROR_INVALID,
                    "'%.100s' is not a time of the form 2030-01-31T23:59:00.000+0000", text);
    }
    *milliseconds =
        g_date_time_to_unix(time) * 1000 + (g_date_time_get_microsecond(time) + 500) / 1000;
    return true;
}

bool rm_set_expiry(ResourceManager *rm, const Caller *caller, App *app, const char *time,
                   GError **error)
{
    int64_t expires;
    if (!check_change(rm, caller, app, error) || !parse_time(time, &expires, error)) {
        return false;
    }
    return is_over(app) || cluster_set_expiry(rm->cluster, app, expires, rm_event_time(rm), error);
}

bool rm_expiry_is(const App *app, const char *time)
{
    int64_t expires;
    return parse_time(time, &expires, NULL) && expires == app->expires;
}

typedef struct {
    const ResourceManager *rm;
    const Caller *caller;
} Mover;

static bool admit_move(void *context, const Queue *queue, G_GNUC_UNUSED int32_t *priority,
                       GError **error)
{
    const Mover *mover = context;
    return rights_check_submit(access_entrant(mover->rm, mover->caller), queue, error);
}

bool rm_move_app(ResourceManager *rm, const Caller *caller, App *app, const char *queue,
                 GError **error)
{
    QueueChoice choice = {.name = queue, .gate = admit_move, .context = &(Mover){rm, caller}};
    if (!check_change(rm, caller, app, error) ||
        !check_length("the queue's name", queue, MAX_NAME_BYTES, error) ||
        !cluster_move_app(rm->cluster, app, &choice, rm_event_time(rm), error)) {
        return false;
    }
    log_info("%s moved %s to %s", caller->user, app_id_text(app->id).text, app->queue);
    return true;
}

bool rm_signal_container(ResourceManager *rm, const Caller *caller, const Container *container,
                         int command, GError **error)
{
    if (!access_check_modify(rm, caller, container->app, error)) {
        return false;
    }
    GArray *signals = node_record(container->node)->signals;
    if (signals->len >= MAX_PENDING_SIGNALS) {
        return fail(error, ERROR_LIMIT, "%d signals are waiting for node %s already",
                    MAX_PENDING_SIGNALS, container->node->name);
    }
    PendingSignal signal = {container->id, command};
    g_array_append_val(signals, signal);
    return true;
}
