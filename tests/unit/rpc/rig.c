#include "rig.h"

#include "auth/acl.h"
#include "os/log.h"
#include "proto/admin.pb-c.h"
#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "test.h"

enum {
    DAY_MS = 24 * 3600 * 1000,
    LARGE_REPLY = 1024 * 1024,
};

static bool echo(RpcCall *call, GError **error)
{
    Rig *rig = call->data;
    const Pb__QueueRequest *request = call->request;
    Pb__QueueReply *reply = call->reply;
    rig->handled++;
    rig->last_caller = (RpcCaller){
        .user = arena_strdup(rig->arena, call->caller.user),
        .real_user = arena_strdup(rig->arena, call->caller.real_user),
        .login = call->caller.login,
        .principal = arena_strdup(rig->arena, call->caller.principal),
        .real_principal = arena_strdup(rig->arena, call->caller.real_principal),
    };
    rig->last_token = call->caller.token;
    rig->last_token.user = arena_strdup(rig->arena, call->caller.token.user);
    rig->last_token.node = arena_strdup(rig->arena, call->caller.token.node);
    if (g_strcmp0(request->name, "fail") == 0) {
        return fail(error, ERROR_NO_SUCH_APP, "as you wish");
    }
    reply->queue = proto_new(call->arena, queue_report);
    reply->queue->name = request->name;
    reply->queue->path = call->caller.user;
    if (g_strcmp0(request->name, "later") == 0) {
        rpc_call_defer(call);
        g_ptr_array_add(rig->deferred, call);
    }
    return true;
}

static bool reply_at_length(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    Rig *rig = call->data;
    Pb__NodesReply *reply = call->reply;
    Pb__NodeReport *node = proto_new(call->arena, node_report);
    rig->handled++;
    node->rack = memset(arena_calloc(call->arena, LARGE_REPLY + 1, 1), 'r', LARGE_REPLY);
    proto_append(call->arena, reply, nodes, node);
    return true;
}

static bool mirror(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    g_assert_null(call->request);
    rpc_call_reply_encoded(call, call->request_bytes);
    return true;
}

static bool list_groups(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    Pb__GroupsReply *reply = call->reply;
    for (const char *const *group = call->caller.groups; *group != NULL; group++) {
        proto_append(call->arena, reply, groups, *group);
    }
    return true;
}

static bool count_call(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    ((Rig *)call->data)->handled++;
    return true;
}

static bool is_admin(const RpcCaller *caller, void *data G_GNUC_UNUSED)
{
    return acl_allows(" ops", (AclSubject){caller->user, caller->groups, NULL});
}

Rig *rig_new(void)
{
    log_set_level(LOG_LEVEL_ERROR);
    Rig *rig = g_new0(Rig, 1);
    rig->loop = loop_new();
    rig->arena = arena_new();
    rig->resolver = resolver_new(rig->loop);
    rig->groups = groups_new(rig->loop, "alice=staff,ops", DAY_MS, NULL);
    rig->keys = key_ring_new_issuer(rig->loop, DAY_MS, 0);
    rig->address = (HostPort){.host = "127.0.0.1"};
    rig->deferred = g_ptr_array_new();
    return rig;
}

void rig_serve(Rig *rig, RpcServerOptions options)
{
    static const RpcMethod CLIENT[] = {
        {"getQueueInfo", RPC_ANYONE, echo},
        {"getClusterNodes", RPC_ANYONE, reply_at_length},
        {"getApplications", RPC_ANYONE | RPC_UNDECODED, mirror},
        {0},
    };
    static const RpcMethod ADMIN[] = {
        {"getGroupsForUser", RPC_BY_ACL, list_groups},
        {"refreshQueues", RPC_ADMINS, count_call},
        {0},
    };
    options.groups = rig->groups;
    rig->server = rpc_server_new(rig->loop, &rig->address, &options, NULL);
    g_assert_nonnull(rig->server);
    rpc_server_add(rig->server,
                   &(RpcService){.protocol = &RPC_CLIENT_PROTOCOL, .methods = CLIENT, .data = rig});
    rpc_server_add(rig->server, &(RpcService){.protocol = &RPC_ADMIN_PROTOCOL,
                                              .methods = ADMIN,
                                              .data = rig,
                                              .is_admin = is_admin});
}

Rig *rig_new_serving(RpcLimits limits)
{
    Rig *rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.limits = limits});
    return rig;
}

void rig_free(Rig *rig)
{
    rpc_server_free(rig->server);
    for (guint i = 0; i < rig->deferred->len; i++) {
        rpc_call_finish(rig->deferred->pdata[i], NULL);
    }
    g_ptr_array_unref(rig->deferred);
    key_ring_free(rig->keys);
    groups_free(rig->groups);
    resolver_free(rig->resolver);
    arena_free(rig->arena);
    loop_free(rig->loop);
    g_free(rig);
}

RpcClient *rig_client(Rig *rig, const RpcProtocol *protocol, const char *user,
                      const Pb__Token *token)
{
    RpcClientOptions options = {
        .address = rig->address, .protocol = protocol, .user = user, .token = token};
    return rpc_client_new(rig->loop, rig->resolver, &options);
}

void outcome_record(const void *reply, const GError *error, void *data)
{
    Outcome *outcome = data;
    Arena *arena = outcome->rig->arena;
    g_assert_false(outcome->done);
    g_assert_true((reply == NULL) != (error == NULL));
    outcome->done = true;
    if (reply != NULL) {
        const ProtobufCMessage *message = reply;
        outcome->reply =
            proto_decode_as(arena, message->descriptor, proto_encode(arena, reply), NULL);
    } else if (error != NULL) {
        outcome->code = error_code(error);
        outcome->message = arena_strdup(arena, error->message);
    }
}

void outcome_await(Outcome *outcome)
{
    while (!outcome->done) {
        loop_step(outcome->rig->loop);
    }
}

void outcome_assert_error(Outcome outcome, ErrorCode code, const char *reason)
{
    g_assert_null(outcome.reply);
    assert_contains(outcome.message, reason);
    g_assert_cmpint(outcome.code, ==, code);
}

const char *outcome_echoed(Outcome outcome)
{
    g_assert_cmpstr(outcome.message, ==, NULL);
    return ((const Pb__QueueReply *)outcome.reply)->queue->name;
}

Outcome rig_call(Rig *rig, RpcClient *client, const char *method, const void *request)
{
    Outcome outcome = {.rig = rig};
    rpc_client_call(client, method, request, outcome_record, &outcome);
    g_assert_false(outcome.done);
    outcome_await(&outcome);
    return outcome;
}

void start_echo(RpcClient *client, const char *name, RpcReplyFunc done, void *data)
{
    Pb__QueueRequest request = PB__QUEUE_REQUEST__INIT;
    request.name = name;
    rpc_client_call(client, "getQueueInfo", &request, done, data);
}

Outcome rig_echo(Rig *rig, RpcClient *client, const char *name)
{
    Outcome outcome = {.rig = rig};
    start_echo(client, name, outcome_record, &outcome);
    outcome_await(&outcome);
    return outcome;
}

void rig_await_deferred(Rig *rig, guint count)
{
    while (rig->deferred->len < count) {
        loop_step(rig->loop);
    }
}

void rig_assert_serves(Rig *rig)
{
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    g_assert_cmpstr(outcome_echoed(rig_echo(rig, client, "still there")), ==, "still there");
}
