#include "rm/audit.h"

#include "monitoring/audit.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"
#include "proto/text.h"
#include "rm/access.h"
#include "rm/proxy/page.h"

#include <string.h>

#define SUBMIT "Submit Application Request"
#define CLIENT_SERVICE "ClientRMService"
#define MASTER_SERVICE "ApplicationMasterService"

/* Hadoop's names. An administrator's operation is named after its method. */
typedef struct {
    const char *name;
    const char *method; /* over RPC */
    const char *route;  /* over HTTP, the last segment of the pattern that is not a {name} */
} Operation;

static const Operation OPERATIONS[] = {
    {SUBMIT, "submitApplication", "apps"},
    {"Kill Application Request", "forceKillApplication", "state"},
    {"Fail Attempt Request", "failApplicationAttempt", NULL},
    {"Move Application Request", "moveApplicationAcrossQueues", "queue"},
    {"Update Application Priority", "updateApplicationPriority", "priority"},
    {"Update Application Timeouts", "updateApplicationTimeouts", "timeout"},
    {"Signal Container Request", "signalToContainer", "signal"},
    {"Get Delegation Token", "getDelegationToken", NULL},
    {"Renew Delegation Token", "renewDelegationToken", NULL},
    {"Cancel Delegation Token", "cancelDelegationToken", NULL},
    {"Register App Master", "registerApplicationMaster", NULL},
    {"Unregister App Master", "finishApplicationMaster", NULL},
    {"addToClusterNodeLabels", NULL, "add-node-labels"},
    {"removeFromClusterNodeLabels", NULL, "remove-node-labels"},
    {"replaceLabelsOnNode", "replaceLabelsOnNodes", "replace-node-to-labels"},
    {"replaceLabelsOnNode", NULL, "replace-labels"},
    {"updateNodeResource", NULL, "resource"},
};

/* The methods of the administrators' port that change nothing. */
static const char *const ADMIN_QUESTIONS[] = {
    "getServiceStatus", "monitorHealth", "getGroupsForUser", "checkForDecommissioningNodes", NULL};

static const char *operation_of_method(const char *method)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATIONS); i++) {
        if (g_strcmp0(OPERATIONS[i].method, method) == 0) {
            return OPERATIONS[i].name;
        }
    }
    return NULL;
}

static void name_attempt(AuditEvent *event, AttemptId id)
{
    event->app = app_id_text(id.app);
    event->attempt = attempt_id_text(id);
}

static void name_container(AuditEvent *event, ContainerId id)
{
    event->app = app_id_text(id.attempt.app);
    event->container = container_id_text(id);
}

/* Adds the application's queue as it is now. One that no queue took is a failed submission, though
 * its caller was answered with success. */
static void record(const RmDaemon *daemon, AuditEvent *event)
{
    AppId id;
    const App *app = daemon->rm != NULL && app_id_parse(event->app.text, &id, NULL)
                         ? cluster_find_app(daemon->rm->cluster, id)
                         : NULL;
    if (app != NULL) {
        event->queue = app->queue;
    }
    if (app != NULL && app->attempts->len == 0 && event->failure == NULL &&
        strcmp(event->operation, SUBMIT) == 0) {
        event->failure = app->diagnostics;
    }
    audit_record(daemon->audit, event);
}

/* ---- RPC ---- */

static void name_subject(AuditEvent *event, const ProtobufCMessage *request)
{
    AppId app;
    AttemptId attempt;
    ContainerId container;
    if (app_id_from_proto(proto_member_of_type(request, &pb__app_id__descriptor), &app, NULL)) {
        event->app = app_id_text(app);
    } else if (attempt_id_from_proto(proto_member_of_type(request, &pb__attempt_id__descriptor),
                                     &attempt, NULL)) {
        name_attempt(event, attempt);
    } else if (container_id_from_proto(proto_member_of_type(request, &pb__container_id__descriptor),
                                       &container, NULL)) {
        name_container(event, container);
    }
}

/* Of a submission only the id and the queue are taken, since the rest holds credentials. */
static void describe_request(AuditEvent *event, const ProtobufCMessage *request, Arena *arena)
{
    static const ProtobufCMessageDescriptor *const IDS[] = {
        &pb__app_id__descriptor, &pb__attempt_id__descriptor, &pb__container_id__descriptor, NULL};
    if (request->descriptor != &pb__submit_request__descriptor) {
        name_subject(event, request);
        event->details = proto_describe(arena, request, IDS, AUDIT_MAX_VALUE_BYTES);
        return;
    }
    const Pb__AppSpec *spec =
        proto_decode(arena, app_spec, ((const Pb__SubmitRequest *)request)->spec, NULL);
    if (spec != NULL) {
        name_subject(event, &spec->base);
        event->queue = spec->queue;
    }
}

static void record_call(const RmDaemon *daemon, const RpcCall *call, const char *method,
                        const char *target, const GError *error)
{
    AuditEvent event = audit_event_of_call(call, error);
    event.operation = operation_of_method(method) != NULL ? operation_of_method(method) : method;
    event.target = target;
    if (call->request != NULL) {
        describe_request(&event, call->request, call->arena);
    }
    record(daemon, &event);
}

static void observe_client(const RpcCall *call, const char *method, const GError *error,
                           void *daemon)
{
    if (audit_is_refusal(error) || operation_of_method(method) != NULL) {
        record_call(daemon, call, method, CLIENT_SERVICE, error);
    }
}

static void observe_admin(const RpcCall *call, const char *method, const GError *error,
                          void *daemon)
{
    if (audit_is_refusal(error) || !g_strv_contains(ADMIN_QUESTIONS, method)) {
        record_call(daemon, call, method, "AdminService", error);
    }
}

static void observe_node(const RpcCall *call, const char *method, const GError *error, void *daemon)
{
    if (audit_is_refusal(error)) {
        AuditEvent event = audit_event_of_call(call, error);
        event.operation = method;
        event.target = "ResourceTrackerService";
        record(daemon, &event);
    }
}

/* A master logs in under its attempt's id, and is recorded as the application's user. */
static void observe_master(const RpcCall *call, const char *method, const GError *error, void *data)
{
    if (strcmp(method, "allocate") == 0 && !audit_is_refusal(error)) {
        return;
    }
    const RmDaemon *daemon = data;
    AuditEvent event = audit_event_of_call(call, error);
    event.operation = operation_of_method(method) != NULL ? operation_of_method(method) : method;
    event.target = MASTER_SERVICE;
    if (call->caller.user != NULL) {
        AttemptId id = call->caller.token.attempt;
        const App *app = daemon->rm != NULL ? cluster_find_app(daemon->rm->cluster, id.app) : NULL;
        event.user = app != NULL ? app->user : event.user;
        name_attempt(&event, id);
    }
    record(daemon, &event);
}

RpcObserver rm_audit_observer(Port port)
{
    static const RpcObserver OBSERVERS[PORT_WEB] = {
        [PORT_CLIENT] = observe_client,
        [PORT_MASTER] = observe_master,
        [PORT_TRACKER] = observe_node,
        [PORT_ADMIN] = observe_admin,
    };
    return OBSERVERS[port];
}

/* ---- HTTP ---- */

/* NULL if it has no name of its own. */
static const char *operation_of_route(const HttpRoute *route)
{
    if (route == NULL || route->method == METHOD_GET) {
        return NULL;
    }
    g_auto(GStrv) segments = g_strsplit(route->pattern, "/", -1);
    const char *last = "";
    for (char **segment = segments; *segment != NULL; segment++) {
        last = **segment != '{' ? *segment : last;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATIONS); i++) {
        if (g_strcmp0(OPERATIONS[i].route, last) == 0) {
            return OPERATIONS[i].name;
        }
    }
    return NULL;
}

static void name_by_text(AuditEvent *event, const char *text)
{
    AppId app;
    ContainerId container;
    if (text != NULL && app_id_parse(text, &app, NULL)) {
        event->app = app_id_text(app);
    } else if (text != NULL && container_id_parse(text, &container, NULL)) {
        name_container(event, container);
    }
}

/*
 * As over RPC, no more of a submission is taken than its id and its queue, and of no call a token.
 */
static void describe_change(AuditEvent *event, HttpRequest *request, Arena *arena)
{
    const json_t *body = http_json_body(request, NULL);
    if (strcmp(event->operation, SUBMIT) == 0) {
        name_by_text(event, json_string_value(json_object_get(body, "application-id")));
        event->queue = json_string_value(json_object_get(body, "queue"));
        return;
    }
    const char *mark = strchr(http_target(request), '?');
    const char *query = mark != NULL ? page_join_queries(NULL, mark + 1, arena) : NULL;
    if (query != NULL) {
        event->details = arena_printf(arena, "%s?%s", event->details, query);
    }
    if (body != NULL) {
        char *text = json_dumps(body, JSON_COMPACT);
        event->details = arena_printf(arena, "%s %s", event->details, text != NULL ? text : "");
        free(text);
    }
}

void rm_audit_request(HttpRequest *request, const GError *error, void *data)
{
    if (!audit_wants_request(request, error)) {
        return;
    }
    const HttpRoute *route = http_matched_route(request);
    if (error == NULL && g_str_has_suffix(route->pattern, "/new-application")) {
        return; /* which changes nothing */
    }
    g_autoptr(Arena) arena = arena_new();
    AuditEvent event = audit_event_of_request(request, error, arena);
    event.target = "RMWebService";
    g_auto(GStrv) segments = g_strsplit(event.details, "/", -1);
    for (char **segment = segments; *segment != NULL; segment++) {
        name_by_text(&event, *segment);
    }
    if (operation_of_route(route) != NULL) {
        event.operation = operation_of_route(route);
        describe_change(&event, request, arena);
    }
    record(data, &event);
}

/* ---- Without a caller ---- */

void rm_audit_app_end(const RmDaemon *daemon, const App *app)
{
    static const char *const ENDS[APP_STATE_COUNT] = {
        [APP_FINISHED] = "Application Finished - Succeeded",
        [APP_FAILED] = "Application Finished - Failed",
        [APP_KILLED] = "Application Finished - Killed",
    };
    const char *cause = app->diagnostics != NULL ? app->diagnostics : "";
    audit_record(daemon->audit, &(AuditEvent){
                                    .user = app->user,
                                    .operation = ENDS[app->state],
                                    .target = "RMAppManager",
                                    .failure = app->state == APP_FAILED ? cause : NULL,
                                    .app = app_id_text(app->id),
                                    .queue = app->queue,
                                });
}

void rm_audit_transition(const RmDaemon *daemon, bool to_active, const char *cause)
{
    if (conf_bool(daemon->conf, SETTING_HA_ENABLED)) {
        audit_record(daemon->audit,
                     &(AuditEvent){
                         .user = access_own_user(daemon),
                         .operation = to_active ? "transitionToActive" : "transitionToStandby",
                         .target = "RM",
                         .details = cause,
                     });
    }
}
