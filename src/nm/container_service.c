#include "nm/container_service.h"

#include "core/exit_status.h"
#include "nm/audit.h"
#include "nm/registry.h"
#include "nm/reporter.h"
#include "nm/resize.h"
#include "nm/services/services.h"
#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rpc/errors.h"
#include "rpc/server.h"

#include <string.h>

enum {
    MAX_CONTAINERS_PER_CALL = 10000
};

static bool check_count(size_t count, GError **error)
{
    return count <= MAX_CONTAINERS_PER_CALL ||
           fail(error, ERROR_LIMIT, "A call may name at most %d containers",
                MAX_CONTAINERS_PER_CALL);
}

static bool check_node(const NodeManager *nm, const char *node, GError **error)
{
    return strcmp(node, nm->id) == 0 ||
           fail(error, ERROR_BAD_TOKEN, "The token is for the node %.300s, and this is %s", node,
                nm->id);
}

static bool admit_token(const LoginClaims *claims, void *nm, GError **error)
{
    return check_node(nm, claims->node, error);
}

/* Any attempt may handle its application's containers, since they can outlive an attempt. */
static bool check_owner(const RpcCall *call, ContainerId id, GError **error)
{
    AttemptId caller = call->caller.token.attempt;
    return app_id_equal(&caller.app, &id.attempt.app) ||
           fail(error, ERROR_FAILED, "Unauthorized request: %s is not a container of %s",
                container_id_text(id).text, app_id_text(caller.app).text);
}

static Pb__ContainerFailure *failure_of(RpcCall *call, ContainerId id, const GError *error)
{
    Pb__ContainerFailure *failure = proto_new(call->arena, container_failure);
    failure->container = container_id_to_proto(call->arena, id);
    failure->exception = rpc_error_to_proto(call->arena, error);
    return failure;
}

static void answer(const GError *error, void *call)
{
    rpc_call_finish(call, error);
}

static bool answer_once_stored(RpcCall *call)
{
    const NodeManager *nm = call->data;
    if (nm->state != NULL) {
        rpc_call_defer(call);
        state_sync(nm->state, answer, call);
    }
    return true;
}

/* Whether the node takes containers' tokens now, and from which ResourceManager. */
static bool check_ready(const NodeManager *nm, int64_t *rm_id, GError **error)
{
    if (nm->stopping) {
        return fail(error, nm->leaves_containers ? ERROR_NODE_NOT_READY : ERROR_FAILED,
                    "The NodeManager is shutting down");
    }
    return reporter_rm_id(nm->reporter, rm_id) ||
           fail(error, ERROR_NODE_NOT_READY, "The NodeManager is registering");
}

static bool check_token(RpcCall *call, const Pb__Token *token, int64_t rm_id,
                        ContainerClaims *claims, GError **error)
{
    NodeManager *nm = call->data;
    if (!container_token_verify(call->arena, nm->container_keys, conf_resource_types(nm->conf),
                                token, clock_wall_ms(), claims, error) ||
        !check_node(nm, claims->node, error) || !check_owner(call, claims->id, error)) {
        return false;
    }
    return claims->rm_id == rm_id ||
           fail(error, ERROR_BAD_CONTAINER,
                "Container %s rejected as it is allocated by a previous RM",
                container_id_text(claims->id).text);
}

static bool start_container(RpcCall *call, const Pb__ContainerStart *start, int64_t rm_id,
                            GError **error)
{
    NodeManager *nm = call->data;
    ContainerClaims claims;
    return check_token(call, start->token, rm_id, &claims, error) &&
           registry_start(nm->registry, &claims, &call->caller.token, start->launch, error);
}

static bool start_containers(RpcCall *call, GError **error)
{
    const NodeManager *nm = call->data;
    const Pb__StartRequest *request = call->request;
    Pb__StartReply *reply = call->reply;
    int64_t rm_id = 0;
    if (!check_ready(nm, &rm_id, error) || !check_count(request->n_starts, error)) {
        return false;
    }
    /* A call that fails as a whole must have started nothing. */
    ContainerId *ids = arena_array(call->arena, ContainerId, request->n_starts);
    for (size_t i = 0; i < request->n_starts; i++) {
        if (!container_token_id(call->arena, request->starts[i]->token, &ids[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < request->n_starts; i++) {
        g_autoptr(GError) refusal = NULL;
        if (start_container(call, request->starts[i], rm_id, &refusal)) {
            proto_append(call->arena, reply, started, container_id_to_proto(call->arena, ids[i]));
        } else {
            log_warn("Not starting %s: %s", container_id_text(ids[i]).text, refusal->message);
            proto_append(call->arena, reply, failures, failure_of(call, ids[i], refusal));
        }
    }
    reply->service_data = services_metadata(nm->services, call->arena, &reply->n_service_data);
    return answer_once_stored(call);
}

/* The caller's container. One that has been forgotten fails with Hadoop's words, which clients
 * know. */
static NmContainer *find_container(const RpcCall *call, ContainerId id, GError **error)
{
    const Registry *registry = ((NodeManager *)call->data)->registry;
    if (!check_owner(call, id, error)) {
        return NULL;
    }
    NmContainer *container = registry_container(registry, id);
    if (container == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_FAILED, "Container %s %s", container_id_text(id).text,
                    registry_has_started(registry, id) ? "was recently stopped on node manager."
                                                       : "is not handled by this NodeManager");
    }
    return container;
}

static bool update_container(RpcCall *call, const Pb__Token *token, int64_t rm_id, GError **error)
{
    ContainerClaims claims;
    if (!check_token(call, token, rm_id, &claims, error)) {
        return false;
    }
    NmContainer *container = find_container(call, claims.id, error);
    if (container == NULL || !resize_apply(container, &claims, error)) {
        return false;
    }
    registry_note_login(container->app, &call->caller.token);
    return true;
}

static bool update_containers(RpcCall *call, GError **error)
{
    const Pb__UpdateRequest *request = call->request;
    Pb__UpdateReply *reply = call->reply;
    int64_t rm_id = 0;
    if (!check_ready(call->data, &rm_id, error) || !check_count(request->n_tokens, error)) {
        return false;
    }
    ContainerId *ids = arena_array(call->arena, ContainerId, request->n_tokens);
    for (size_t i = 0; i < request->n_tokens; i++) {
        if (!container_token_id(call->arena, request->tokens[i], &ids[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < request->n_tokens; i++) {
        g_autoptr(GError) refusal = NULL;
        if (update_container(call, request->tokens[i], rm_id, &refusal)) {
            proto_append(call->arena, reply, updated, container_id_to_proto(call->arena, ids[i]));
        } else {
            proto_append(call->arena, reply, failures, failure_of(call, ids[i], refusal));
        }
    }
    return answer_once_stored(call);
}

/* The ids of a ContainerList, or NULL. */
static ContainerId *read_ids(RpcCall *call, size_t *count, GError **error)
{
    const Pb__ContainerList *request = call->request;
    *count = request->n_containers;
    if (!check_count(*count, error)) {
        return NULL;
    }
    ContainerId *ids = arena_array(call->arena, ContainerId, *count);
    for (size_t i = 0; i < *count; i++) {
        if (!container_id_from_proto(request->containers[i], &ids[i], error)) {
            return NULL;
        }
    }
    return ids;
}

static bool stop_container(RpcCall *call, ContainerId id, GError **error)
{
    const Registry *registry = ((NodeManager *)call->data)->registry;
    if (registry_has_started(registry, id) && registry_container(registry, id) == NULL) {
        return check_owner(call, id, error);
    }
    NmContainer *container = find_container(call, id, error);
    if (container != NULL) {
        nm_container_stop(container, EXIT_STATUS_KILLED_BY_MASTER,
                          "Container killed by the ApplicationMaster.");
    }
    return container != NULL;
}

static bool stop_containers(RpcCall *call, GError **error)
{
    Pb__StopReply *reply = call->reply;
    size_t count;
    const ContainerId *ids = read_ids(call, &count, error);
    for (size_t i = 0; ids != NULL && i < count; i++) {
        g_autoptr(GError) refusal = NULL;
        if (stop_container(call, ids[i], &refusal)) {
            proto_append(call->arena, reply, stopped, container_id_to_proto(call->arena, ids[i]));
        } else {
            proto_append(call->arena, reply, failures, failure_of(call, ids[i], refusal));
        }
    }
    return ids != NULL && answer_once_stored(call);
}

static bool get_statuses(RpcCall *call, GError **error)
{
    Pb__StatusesReply *reply = call->reply;
    size_t count;
    const ContainerId *ids = read_ids(call, &count, error);
    for (size_t i = 0; ids != NULL && i < count; i++) {
        g_autoptr(GError) refusal = NULL;
        const NmContainer *container = find_container(call, ids[i], &refusal);
        if (container != NULL) {
            proto_append(call->arena, reply, statuses, nm_container_status(container, call->arena));
        } else {
            proto_append(call->arena, reply, failures, failure_of(call, ids[i], refusal));
        }
    }
    return ids != NULL;
}

/* As in Hadoop, a signal to a container that has gone is no error. */
static bool signal_container(RpcCall *call, GError **error)
{
    const Pb__SignalRequest *request = call->request;
    ContainerId id;
    if (!container_id_from_proto(request->container, &id, error) || !check_owner(call, id, error)) {
        return false;
    }
    NmContainer *container = find_container(call, id, NULL);
    if (container != NULL) {
        nm_container_signal(container, request->command);
    }
    return true;
}

static const RpcMethod methods[] = {
    {"startContainers", RPC_TOKEN_HOLDERS, start_containers},
    {"stopContainers", RPC_TOKEN_HOLDERS, stop_containers},
    {"getContainerStatuses", RPC_TOKEN_HOLDERS, get_statuses},
    {"updateContainer", RPC_TOKEN_HOLDERS, update_containers},
    {"increaseContainersResource", RPC_TOKEN_HOLDERS, update_containers},
    {"signalToContainer", RPC_TOKEN_HOLDERS, signal_container},
    {0},
};

RpcServer *container_service_new(NodeManager *nm, HostPort *address, GError **error)
{
    RpcServerOptions options = {
        .groups = nm->policy != NULL ? nm->groups : NULL,
        .security = nm->security,
        .policy = nm->policy,
        .token_keys = nm->node_keys,
        .token_kind = LOGIN_TOKEN_NODE,
        .admit_token = admit_token,
        .observe = nm_audit_call,
        .admit_data = nm,
        .limits = {.request_size = (size_t)conf_int(nm->conf, SETTING_IPC_MAX_DATA_LENGTH),
                   .connections = (size_t)conf_int(nm->conf, SETTING_IPC_MAX_CONNECTIONS)},
    };
    RpcServer *server = rpc_server_new(nm->loop, address, &options, error);
    if (server != NULL) {
        rpc_server_add(
            server,
            &(RpcService){.protocol = &RPC_CONTAINER_PROTOCOL, .methods = methods, .data = nm});
    }
    return server;
}
