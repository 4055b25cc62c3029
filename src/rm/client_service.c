/* The client protocol: its table, and the methods that concern one application. */
#include "rm/services.h"

#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"
#include "rm/apps.h"
#include "rm/client_queries.h"
#include "rm/describe.h"
#include "rm/journal/journal.h"
#include "rm/labels/service.h"
#include "rm/long_reply.h"
#include "rm/reports.h"
#include "rm/tokens/renewer.h"
#include "rm/tokens/service.h"

static App *named_app(const RpcCall *call, const Pb__AppId *message, GError **error)
{
    AppId id;
    return app_id_from_proto(message, &id, error) ? rm_find_app(call->data, id, error) : NULL;
}

static Attempt *named_attempt(const RpcCall *call, const Pb__AttemptId *message, GError **error)
{
    AttemptId id;
    return attempt_id_from_proto(message, &id, error) ? rm_find_attempt(call->data, id, error)
                                                      : NULL;
}

static const Container *named_container(const RpcCall *call, const Pb__ContainerId *message,
                                        GError **error)
{
    ContainerId id;
    return container_id_from_proto(message, &id, error) ? rm_find_container(call->data, id, error)
                                                        : NULL;
}

static bool check_view(const RpcCall *call, const App *app, GError **error)
{
    return access_check_view(call->data, caller_of(call), app, error);
}

/* The end of a handler that has succeeded. */
static bool reply_once_stored(RpcCall *call, const App *app)
{
    const ResourceManager *rm = call->data;
    journal_hold_reply(rm->journal, call, rm_batch_of(rm, app));
    return true;
}

static bool new_app(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    ResourceManager *rm = call->data;
    Pb__NewAppReply *reply = call->reply;
    Resource largest = cluster_largest_container(rm->cluster, NULL, loop_now(rm->loop));
    reply->app = app_id_to_proto(call->arena, rm_new_app_id(rm));
    reply->max_container = resource_to_proto(call->arena, rm->types, &largest);
    return true;
}

static void finish_submission(const GError *error, void *data)
{
    RpcCall *call = data;
    const ResourceManager *rm = call->data;
    if (error != NULL) {
        rpc_call_finish(call, error);
    } else {
        journal_finish_call(rm->journal, call, journal_newest_batch(rm->journal));
    }
}

/* Hadoop's client reports a bad token only if its first look finds the application failed. */
static bool submit(RpcCall *call, GError **error)
{
    const Pb__SubmitRequest *request = call->request;
    ResourceManager *rm = call->data;
    const App *app = rm_submit(rm, caller_of(call), request->spec, error);
    TokenWait *wait = arena_array(call->arena, TokenWait, 1);
    *wait = (TokenWait){.done = finish_submission, .data = call};
    if (app != NULL && renewer_await_first_try(rm->renewer, app->id, wait)) {
        rpc_call_defer(call);
        return true;
    }
    return app != NULL && reply_once_stored(call, app);
}

static bool kill_app(RpcCall *call, GError **error)
{
    const Pb__KillRequest *request = call->request;
    Pb__KillReply *reply = call->reply;
    App *app = named_app(call, request->app, error);
    proto_set(reply, done, true);
    return app != NULL &&
           rm_kill_app(call->data, caller_of(call), app, request->diagnostics, error) &&
           reply_once_stored(call, app);
}

static bool fail_attempt(RpcCall *call, GError **error)
{
    const Pb__AttemptRequest *request = call->request;
    Attempt *attempt = named_attempt(call, request->attempt, error);
    return attempt != NULL && rm_fail_attempt(call->data, caller_of(call), attempt, error) &&
           reply_once_stored(call, attempt->app);
}

static bool move_app(RpcCall *call, GError **error)
{
    const Pb__MoveRequest *request = call->request;
    App *app = named_app(call, request->app, error);
    return app != NULL && rm_move_app(call->data, caller_of(call), app, request->queue, error) &&
           reply_once_stored(call, app);
}

static bool set_priority(RpcCall *call, GError **error)
{
    const Pb__PriorityRequest *request = call->request;
    Pb__PriorityReply *reply = call->reply;
    App *app = named_app(call, request->app, error);
    int32_t priority = priority_from_proto(request->priority);
    if (app == NULL || !rm_set_priority(call->data, caller_of(call), app, priority, error)) {
        return false;
    }
    reply->priority = priority_to_proto(call->arena, app->priority);
    return reply_once_stored(call, app);
}

static bool set_timeouts(RpcCall *call, GError **error)
{
    const Pb__TimeoutsRequest *request = call->request;
    Pb__TimeoutsReply *reply = call->reply;
    if (request->n_expiries != 1) {
        return fail(error, ERROR_INVALID, "give one timeout, the lifetime, and not %zu",
                    request->n_expiries);
    }
    App *app = named_app(call, request->app, error);
    const char *time = proto_text(request->expiries[0]->time);
    if (app == NULL || !rm_set_expiry(call->data, caller_of(call), app, time, error)) {
        return false;
    }
    Pb__Expiry *expiry = proto_new(call->arena, expiry);
    proto_set(expiry, kind, PB__TIMEOUT_KIND__TIMEOUT_LIFETIME);
    /* The client compares the two texts to see whether it got what it asked for. */
    expiry->time = rm_expiry_is(app, time) ? time : describe_expiry(app, call->arena);
    proto_append(call->arena, reply, expiries, expiry);
    return reply_once_stored(call, app);
}

static bool signal_container(RpcCall *call, GError **error)
{
    const Pb__SignalRequest *request = call->request;
    const Container *container = named_container(call, request->container, error);
    return container != NULL &&
           rm_signal_container(call->data, caller_of(call), container, request->command, error);
}

static bool get_app(RpcCall *call, GError **error)
{
    const Pb__AppRequest *request = call->request;
    Pb__AppReply *reply = call->reply;
    const App *app = named_app(call, request->app, error);
    if (app == NULL) {
        return false;
    }
    reply->app = report_app(call->data, caller_of(call), app, call->arena);
    return reply_once_stored(call, app);
}

static bool get_attempt(RpcCall *call, GError **error)
{
    const Pb__AttemptRequest *request = call->request;
    Pb__AttemptReply *reply = call->reply;
    const Attempt *attempt = named_attempt(call, request->attempt, error);
    if (attempt == NULL || !check_view(call, attempt->app, error)) {
        return false;
    }
    reply->attempt = report_attempt(call->data, attempt, call->arena);
    return true;
}

static bool get_attempts(RpcCall *call, GError **error)
{
    const Pb__AppRequest *request = call->request;
    Pb__AttemptsReply *reply = call->reply;
    const App *app = named_app(call, request->app, error);
    if (app == NULL || !check_view(call, app, error)) {
        return false;
    }
    for (guint i = 0; i < app->attempts->len; i++) {
        proto_append(call->arena, reply, attempts,
                     report_attempt(call->data, app->attempts->pdata[i], call->arena));
    }
    return true;
}

static bool get_container(RpcCall *call, GError **error)
{
    const Pb__ContainerRequest *request = call->request;
    Pb__ContainerReply *reply = call->reply;
    const Container *container = named_container(call, request->container, error);
    if (container == NULL || !check_view(call, container->app, error)) {
        return false;
    }
    reply->container = report_container(call->data, container, call->arena);
    return true;
}

typedef struct {
    const ResourceManager *rm;
    ContainerId *ids; /* in the call's arena */
    int count;
    int next;
} ContainerList;

static bool add_next_container(void *part, Arena *arena, void *state)
{
    Pb__ContainersReply *reply = part;
    ContainerList *list = state;
    if (list->next == list->count) {
        return false;
    }
    const Container *container = cluster_find_container(list->rm->cluster, list->ids[list->next++]);
    if (container != NULL) {
        proto_append(arena, reply, containers, report_container(list->rm, container, arena));
    }
    return true;
}

static bool get_containers(RpcCall *call, GError **error)
{
    const Pb__AttemptRequest *request = call->request;
    const Attempt *attempt = named_attempt(call, request->attempt, error);
    if (attempt == NULL || !check_view(call, attempt->app, error)) {
        return false;
    }
    if (attempt_has_ended(attempt)) {
        return true; /* any that were kept belong to its successor */
    }
    ContainerList list = {
        .rm = call->data,
        .ids = arena_array(call->arena, ContainerId, (size_t)attempt->app->container_count),
    };
    list_for_each (&attempt->app->containers, Container, in_app, container) {
        list.ids[list.count++] = container->id;
    }
    return long_reply_serve(call, call->reply, add_next_container, g_memdup2(&list, sizeof list),
                            g_free, error);
}

const RpcMethod CLIENT_METHODS[] = {
    {"getNewApplication", RPC_ANYONE, new_app},
    {"submitApplication", RPC_BY_ACL, submit},
    {"forceKillApplication", RPC_BY_ACL, kill_app},
    {"failApplicationAttempt", RPC_BY_ACL, fail_attempt},
    {"moveApplicationAcrossQueues", RPC_BY_ACL, move_app},
    {"updateApplicationPriority", RPC_BY_ACL, set_priority},
    {"updateApplicationTimeouts", RPC_BY_ACL, set_timeouts},
    {"signalToContainer", RPC_BY_ACL, signal_container},

    {"getApplicationReport", RPC_BY_ACL, get_app},
    {"getApplications", RPC_BY_ACL, client_get_apps},
    {"getApplicationAttemptReport", RPC_BY_ACL, get_attempt},
    {"getApplicationAttempts", RPC_BY_ACL, get_attempts},
    {"getContainerReport", RPC_BY_ACL, get_container},
    {"getContainers", RPC_BY_ACL, get_containers},

    {"getClusterMetrics", RPC_ANYONE, client_get_node_counts},
    {"getClusterNodes", RPC_ANYONE, client_get_nodes},
    {"getQueueInfo", RPC_BY_ACL, client_get_queue},
    {"getQueueUserAcls", RPC_BY_ACL, client_get_queue_rights},
    {"getResourceTypeInfo", RPC_ANYONE, client_get_resource_types},
    {"getClusterNodeLabels", RPC_ANYONE, labels_get_all},
    {"getNodeToLabels", RPC_ANYONE, labels_get_by_node},
    {"getLabelsToNodes", RPC_ANYONE, labels_get_members},

    {"getDelegationToken", RPC_ANYONE, tokens_serve_get},
    {"renewDelegationToken", RPC_ANYONE, tokens_serve_renew},
    {"cancelDelegationToken", RPC_ANYONE, tokens_serve_cancel},
    {0},
};
