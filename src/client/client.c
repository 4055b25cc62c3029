#include "client/client.h"

#include "core/list.h"
#include "os/log.h"
#include "proto/codec.h"

enum {
    FIRST_PAUSE_MS = 10,
    QUIET_MS = 1000,       /* a shorter outage is not worth a line in the log */
    COMMAND_WAIT_MS = 100, /* enough to replace a connection that the server had just closed */
    COMMAND_TIMEOUT_MS = 20 * 1000,
};

typedef struct {
    int64_t max_wait_ms; /* negative for ever */
    int64_t max_pause_ms;
} Patience;

struct Client {
    Loop *loop;
    RpcClient *rpc;
    const RpcProtocol *protocol;
    HostPort address;
    Patience patience;
    List calls;
};

typedef struct {
    Link link;
    Client *client;
    const ProtobufCMethodDescriptor *method;
    GBytes *request; /* NULL for an Empty */
    RpcReplyFunc done;
    void *data;
    int64_t start_time;
    int64_t pause_ms;
    Timer *retry;
    bool warned;
} Call;

static const char *name_in(const char *variable)
{
    const char *name = g_getenv(variable);
    return name != NULL && *name != '\0' ? name : NULL;
}

static const char *own_name(void)
{
    const char *name = name_in("HADOOP_USER_NAME");
    return name != NULL ? name : g_get_user_name();
}

const char *client_user(void)
{
    const char *other = name_in("HADOOP_PROXY_USER");
    return other != NULL ? other : own_name();
}

static Client *client_new(Loop *loop, Resolver *resolver, RpcClientOptions options,
                          Patience patience)
{
    options.user = client_user();
    options.real_user = name_in("HADOOP_PROXY_USER") != NULL ? own_name() : NULL;
    Client *client = g_new(Client, 1);
    *client = (Client){
        .loop = loop,
        .rpc = rpc_client_new(loop, resolver, &options),
        .protocol = options.protocol,
        .address = options.address,
        .patience = patience,
    };
    list_init(&client->calls);
    return client;
}

Client *client_for_tracker(Loop *loop, Resolver *resolver, const Conf *conf)
{
    RpcClientOptions options = {.address = conf_address(conf, SETTING_RM_TRACKER_ADDRESS),
                                .protocol = &RPC_TRACKER_PROTOCOL};
    Patience patience = {conf_int(conf, SETTING_NM_RM_CONNECT_MAX_WAIT_MS),
                         conf_int(conf, SETTING_NM_RM_CONNECT_RETRY_INTERVAL_MS)};
    return client_new(loop, resolver, options, patience);
}

Client *client_for_command(Loop *loop, Resolver *resolver, const Conf *conf)
{
    RpcClientOptions options = {.address = conf_address(conf, SETTING_RM_ADDRESS),
                                .protocol = &RPC_CLIENT_PROTOCOL,
                                .timeout_ms = COMMAND_TIMEOUT_MS};
    return client_new(loop, resolver, options, (Patience){COMMAND_WAIT_MS, COMMAND_WAIT_MS});
}

Client *client_for_admin(Loop *loop, Resolver *resolver, const Conf *conf)
{
    RpcClientOptions options = {.address = conf_address(conf, SETTING_RM_ADMIN_ADDRESS),
                                .protocol = &RPC_ADMIN_PROTOCOL,
                                .timeout_ms = COMMAND_TIMEOUT_MS};
    return client_new(loop, resolver, options, (Patience){COMMAND_WAIT_MS, COMMAND_WAIT_MS});
}

Client *client_for_master(Loop *loop, Resolver *resolver, const Conf *conf, const Pb__Token *token)
{
    RpcClientOptions options = {.address = conf_address(conf, SETTING_RM_SCHEDULER_ADDRESS),
                                .protocol = &RPC_MASTER_PROTOCOL,
                                .token = token};
    Patience patience = {conf_int(conf, SETTING_RM_CONNECT_MAX_WAIT_MS),
                         conf_int(conf, SETTING_RM_CONNECT_RETRY_INTERVAL_MS)};
    return client_new(loop, resolver, options, patience);
}

Client *client_for_node(Loop *loop, Resolver *resolver, const Conf *conf, const HostPort *address,
                        const Pb__Token *token)
{
    RpcClientOptions options = {
        .address = *address, .protocol = &RPC_CONTAINER_PROTOCOL, .token = token};
    Patience patience = {conf_int(conf, SETTING_NM_CONNECT_MAX_WAIT_MS),
                         conf_int(conf, SETTING_NM_CONNECT_RETRY_INTERVAL_MS)};
    return client_new(loop, resolver, options, patience);
}

static void call_free(Call *call)
{
    link_remove(&call->link);
    timer_free(call->retry);
    g_bytes_unref(call->request);
    g_free(call);
}

void client_free(Client *client)
{
    if (client != NULL) {
        rpc_client_free(client->rpc);
        list_for_each (&client->calls, Call, link, call) {
            call_free(call);
        }
        g_free(client);
    }
}

const HostPort *client_address(const Client *client)
{
    return &client->address;
}

void client_set_token(Client *client, const Pb__Token *token)
{
    rpc_client_set_token(client->rpc, token);
}

static void call_finish(Call *call, const void *reply, const GError *error)
{
    RpcReplyFunc done = call->done;
    void *data = call->data;
    call_free(call); /* first, since `done` may free the client */
    if (done != NULL) {
        done(reply, error, data);
    }
}

/* Whether the call is going to be sent again. */
static bool plan_retry(Call *call, const GError *error)
{
    const Patience *patience = &call->client->patience;
    int64_t waited_ms = loop_now(call->client->loop) - call->start_time;
    int64_t left_ms = patience->max_wait_ms < 0 ? INT64_MAX : patience->max_wait_ms - waited_ms;
    ErrorCode code = error_code(error);
    if ((code != ERROR_UNREACHABLE && code != ERROR_NODE_NOT_READY) || left_ms <= 0) {
        return false;
    }
    if (waited_ms >= QUIET_MS && !call->warned) {
        log_warn("%s; still trying", error->message);
        call->warned = true;
    }
    call->pause_ms = MAX(MIN(2 * call->pause_ms, patience->max_pause_ms), FIRST_PAUSE_MS);
    timer_start(call->retry, MIN(call->pause_ms, left_ms));
    return true;
}

static void on_reply(const void *reply, const GError *error, void *data)
{
    if (error == NULL || !plan_retry(data, error)) {
        call_finish(data, reply, error);
    }
}

static void send_again(void *data)
{
    Call *call = data;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const void *request =
        proto_decode_as(arena, call->method->input, blob_of_bytes(call->request), &error);
    if (request == NULL) {
        call_finish(call, NULL, error);
    } else {
        rpc_client_call(call->client->rpc, call->method->name, request, on_reply, call);
    }
}

void client_call(Client *client, const char *method, const void *request, RpcReplyFunc done,
                 void *data)
{
    Call *call = g_new(Call, 1);
    *call = (Call){
        .client = client,
        .method = rpc_protocol_method(client->protocol, method),
        .request = request != NULL ? proto_encode_bytes(request) : NULL,
        .done = done,
        .data = data,
        .start_time = loop_now(client->loop),
        .retry = timer_new(client->loop, send_again, call),
    };
    list_append(&client->calls, &call->link);
    rpc_client_call(client->rpc, method, request, on_reply, call);
}

typedef struct {
    Arena *arena;
    GError **error;
    void *reply;
    bool over;
} Outcome;

static void keep_outcome(const void *reply, const GError *error, void *data)
{
    Outcome *outcome = data;
    outcome->over = true;
    if (error != NULL) {
        g_propagate_error(outcome->error, g_error_copy(error));
        return;
    }
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)reply)->descriptor;
    Blob bytes = proto_encode(outcome->arena, reply);
    outcome->reply = proto_decode_as(outcome->arena, type, bytes, outcome->error);
}

void *client_call_and_wait(Client *client, Arena *arena, const char *method, const void *request,
                           GError **error)
{
    Outcome outcome = {.arena = arena, .error = error};
    client_call(client, method, request, keep_outcome, &outcome);
    while (!outcome.over) {
        loop_step(client->loop);
    }
    return outcome.reply;
}

void client_abort(Client *client)
{
    g_autoptr(GError) error = g_error_new(WEFT_ERROR, ERROR_FAILED, "the call was given up");
    list_for_each (&client->calls, Call, link, call) {
        rpc_client_forget(client->rpc, call);
        call_finish(call, NULL, error);
    }
}
