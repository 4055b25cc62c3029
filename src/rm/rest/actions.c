/* Submitting an application, what can be read and changed about it, and signals. */
#include "rm/rest/amounts.h"
#include "rm/rest/app_view.h"
#include "rm/rest/fields.h"
#include "rm/rest/internal.h"
#include "rm/rest/submission.h"

bool rest_post_new_app(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    ResourceManager *rm = context;
    Resource largest = cluster_largest_container(rm->cluster, NULL, loop_now(rm->loop));
    Writer *writer = http_writer(request);
    writer_bare_document(writer, "NewApplication");
    writer_string(writer, "application-id", app_id_text(rm_new_app_id(rm)).text);
    write_resource(writer, rm->cluster, "maximum-resource-capability", &largest);
    http_reply(request, STATUS_OK);
    return true;
}

bool rest_post_app(HttpRequest *request, void *context, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const json_t *json = http_json_body(request, error);
    const Pb__AppSpec *spec = json != NULL ? submission_from_json(arena, json, error) : NULL;
    if (spec == NULL) {
        return false;
    }
    Caller caller = rest_caller(request);
    const App *app = rm_submit(context, &caller, proto_encode(arena, spec), error);
    if (app == NULL) {
        return false;
    }
    http_set_header(request, "Location",
                    arena_printf(arena, "%s/ws/v1/cluster/apps/%s", http_origin(request),
                                 app_id_text(app->id).text));
    return rest_reply_once_stored(request, context, app, STATUS_ACCEPTED);
}

bool rest_get_state(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const App *app = rest_app(request, context, NULL);
    writer_bare_document(http_writer(request), "appstate");
    writer_string(http_writer(request), "state", app_state_name(app->state));
    return rest_reply_once_stored(request, context, app, STATUS_OK);
}

bool rest_get_queue(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const App *app = rest_app(request, context, NULL);
    writer_bare_document(http_writer(request), "appqueue");
    writer_string(http_writer(request), "queue", app->queue);
    return rest_reply_once_stored(request, context, app, STATUS_OK);
}

bool rest_get_priority(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const App *app = rest_app(request, context, NULL);
    writer_bare_document(http_writer(request), "applicationpriority");
    writer_int(http_writer(request), "priority", app->priority);
    return rest_reply_once_stored(request, context, app, STATUS_OK);
}

bool rest_get_timeouts(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    ResourceManager *rm = context;
    g_autoptr(Arena) arena = arena_new();
    const App *app = rest_app(request, rm, NULL);
    writer_document(http_writer(request), "timeouts");
    write_timeouts(http_writer(request), app, loop_now(rm->loop), arena);
    return rest_reply_once_stored(request, rm, app, STATUS_OK);
}

static bool reply_lifetime(HttpRequest *request, ResourceManager *rm)
{
    g_autoptr(Arena) arena = arena_new();
    const App *app = rest_app(request, rm, NULL);
    writer_document(http_writer(request), "timeout");
    write_lifetime(http_writer(request), app, loop_now(rm->loop), arena);
    return rest_reply_once_stored(request, rm, app, STATUS_OK);
}

static bool check_timeout_type(const char *type, GError **error)
{
    return g_ascii_strcasecmp(type, "LIFETIME") == 0 ||
           fail(error, ERROR_INVALID, "the only type of timeout is LIFETIME, not '%.100s'", type);
}

bool rest_get_timeout(HttpRequest *request, void *context, GError **error)
{
    return check_timeout_type(http_segment(request, "type"), error) &&
           reply_lifetime(request, context);
}

/* Does what the body asks. As in Hadoop, to ask for what already holds is never an error. */
typedef bool AppChange(ResourceManager *rm, const Caller *caller, App *app, Field root,
                       GError **error);

static bool change_state(ResourceManager *rm, const Caller *caller, App *app, Field root,
                         GError **error)
{
    const char *state = field_text(field_required(field_member(root, "state")), "");
    const char *reason = field_text(field_member(root, "diagnostics"), NULL);
    if (!body_check(root.body, error)) {
        return false;
    }
    if (g_ascii_strcasecmp(state, "KILLED") == 0) {
        return rm_kill_app(rm, caller, app, reason, error);
    }
    return g_ascii_strcasecmp(state, app_state_name(app->state)) == 0 ||
           fail(error, ERROR_INVALID, "state can only be changed to KILLED, not to '%s'", state);
}

static bool change_queue(ResourceManager *rm, const Caller *caller, App *app, Field root,
                         GError **error)
{
    const char *queue = field_text(field_required(field_member(root, "queue")), "");
    return body_check(root.body, error) &&
           (g_str_equal(queue, app->queue) || rm_move_app(rm, caller, app, queue, error));
}

static bool change_priority(ResourceManager *rm, const Caller *caller, App *app, Field root,
                            GError **error)
{
    Field field = field_required(field_member(root, "priority"));
    int32_t priority = (int32_t)field_int(field, INT32_MIN, INT32_MAX, 0);
    return body_check(root.body, error) &&
           (priority == app->priority || rm_set_priority(rm, caller, app, priority, error));
}

static bool change_timeout(ResourceManager *rm, const Caller *caller, App *app, Field root,
                           GError **error)
{
    Field named = field_member(root, "timeout"); /* in XML that is the root itself */
    Field timeout = named.json != NULL ? named : root;
    const char *type = field_text(field_required(field_member(timeout, "type")), "");
    const char *time = field_text(field_required(field_member(timeout, "expiryTime")), "");
    return body_check(root.body, error) && check_timeout_type(type, error) &&
           rm_set_expiry(rm, caller, app, time, error);
}

static bool apply(HttpRequest *request, ResourceManager *rm, AppChange *change, GError **error)
{
    const json_t *json = http_json_body(request, error);
    if (json == NULL) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) refusal = NULL;
    Body body;
    Caller caller = rest_caller(request);
    if (change(rm, &caller, rest_app(request, rm, NULL), body_open(&body, arena, json), &refusal)) {
        return true;
    }
    /* The application was found, so whatever else is wrong is wrong with the request. */
    ErrorCode code = error_code(refusal);
    return fail(error, code == ERROR_DENIED || code == ERROR_UNREACHABLE ? code : ERROR_INVALID,
                "%s", refusal->message);
}

bool rest_put_state(HttpRequest *request, void *context, GError **error)
{
    return apply(request, context, change_state, error) && rest_get_state(request, context, error);
}

bool rest_put_queue(HttpRequest *request, void *context, GError **error)
{
    return apply(request, context, change_queue, error) && rest_get_queue(request, context, error);
}

bool rest_put_priority(HttpRequest *request, void *context, GError **error)
{
    return apply(request, context, change_priority, error) &&
           rest_get_priority(request, context, error);
}

bool rest_put_timeout(HttpRequest *request, void *context, GError **error)
{
    return apply(request, context, change_timeout, error) && reply_lifetime(request, context);
}

static bool read_signal(const char *name, int *command, GError **error)
{
    if (g_ascii_strcasecmp(name, "OUTPUT_THREAD_DUMP") == 0) {
        *command = PB__SIGNAL_REQUEST__COMMAND__THREAD_DUMP;
    } else if (g_ascii_strcasecmp(name, "GRACEFUL_SHUTDOWN") == 0) {
        *command = PB__SIGNAL_REQUEST__COMMAND__GRACEFUL_SHUTDOWN;
    } else if (g_ascii_strcasecmp(name, "FORCEFUL_SHUTDOWN") == 0) {
        *command = PB__SIGNAL_REQUEST__COMMAND__FORCEFUL_SHUTDOWN;
    } else {
        return fail(error, ERROR_INVALID,
                    "'%s' is not one of OUTPUT_THREAD_DUMP, GRACEFUL_SHUTDOWN, FORCEFUL_SHUTDOWN",
                    name);
    }
    return true;
}

bool rest_post_signal(HttpRequest *request, void *context, GError **error)
{
    Caller caller = rest_caller(request);
    int command = 0;
    if (!read_signal(http_segment(request, "command"), &command, error) ||
        !rm_signal_container(context, &caller, rest_container(request, context, NULL), command,
                             error)) {
        return false;
    }
    http_reply(request, STATUS_OK);
    return true;
}
