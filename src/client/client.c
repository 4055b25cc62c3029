#include "client/client.h"

#include "core/list.h"
#include "proto/codec.h"

struct Client {
    Loop *loop;
    const RpcProtocol *protocol;
    GArray *addresses; /* HostPorts */
    GPtrArray *peers;  /* an RpcClient for each */
    guint current;
    Patience patience;
    const char *setting; /* as in Retry */
    List calls;
};

typedef struct {
    Link link;
    Client *client;
    const ProtobufCMethodDescriptor *method;
    GBytes *request; /* NULL for an Empty */
    RpcReplyFunc done;
    void *data;
    guint peer; /* of the last try */
    Retry retry;
    Timer *pause;
} Call;

static const char *name_in(const char *variable)
{
    const char *name = g_getenv(variable);
    return name != NULL && *name != '\0' ? name : NULL;
}

/* Like its environment, it is the whole process's. */
static const char *kerberos_user;

void client_note_login(const RpcSecurity *security)
{
    kerberos_user = g_intern_string(security->user);
}

static const char *own_name(void)
{
    const char *name = kerberos_user != NULL ? kerberos_user : name_in("HADOOP_USER_NAME");
    return name != NULL ? name : g_get_user_name();
}

const char *client_user(void)
{
    const char *other = name_in("HADOOP_PROXY_USER");
    return other != NULL ? other : own_name();
}

static RpcClientOptions holder_options(const RpcProtocol *protocol, const RpcSecurity *security,
                                       const Pb__Token *token)
{
    return (RpcClientOptions){
        .protocol = protocol,
        .user = client_user(),
        .real_user = name_in("HADOOP_PROXY_USER") != NULL ? own_name() : NULL,
        .token = token,
        .security = security,
    };
}

RpcClientOptions client_options(const RpcProtocol *protocol, const Conf *conf,
                                const RpcSecurity *security)
{
    RpcClientOptions options = holder_options(protocol, security, NULL);
    options.server_principal = conf_text(conf, SETTING_RM_PRINCIPAL);
    options.server_pattern = conf_text(conf, SETTING_RM_PRINCIPAL_PATTERN);
    return options;
}

/* It takes over `addresses`. */
static Client *client_new(Loop *loop, Resolver *resolver, GArray *addresses,
                          RpcClientOptions options, Patience patience)
{
    Client *client = g_new(Client, 1);
    *client = (Client){
        .loop = loop,
        .protocol = options.protocol,
        .addresses = addresses,
        .peers = g_ptr_array_new_with_free_func((GDestroyNotify)rpc_client_free),
        .patience = patience,
    };
    for (guint i = 0; i < addresses->len; i++) {
        options.address = g_array_index(addresses, HostPort, i);
        g_ptr_array_add(client->peers, rpc_client_new(loop, resolver, &options));
    }
    list_init(&client->calls);
    return client;
}

static Client *client_for_rm(Loop *loop, Resolver *resolver, const Conf *conf, Setting address,
                             RpcClientOptions options, Patience patience)
{
    Client *client = client_new(loop, resolver, retry_addresses(conf, address), options, patience);
    client->setting = setting_name(address);
    return client;
}

Client *client_for_tracker(Loop *loop, Resolver *resolver, const Conf *conf,
                           const RpcSecurity *security)
{
    return client_for_rm(loop, resolver, conf, SETTING_RM_TRACKER_ADDRESS,
                         client_options(&RPC_TRACKER_PROTOCOL, conf, security),
                         patience_of_node(conf));
}

Client *client_for_command(Loop *loop, Resolver *resolver, const Conf *conf,
                           const RpcSecurity *security)
{
    return client_for_rm(loop, resolver, conf, SETTING_RM_ADDRESS,
                         client_options(&RPC_CLIENT_PROTOCOL, conf, security),
                         patience_of_command(conf));
}

Client *client_for_admin(Loop *loop, Resolver *resolver, const Conf *conf,
                         const RpcSecurity *security)
{
    return client_for_rm(loop, resolver, conf, SETTING_RM_ADMIN_ADDRESS,
                         client_options(&RPC_ADMIN_PROTOCOL, conf, security),
                         patience_of_command(conf));
}

Client *client_for_master(Loop *loop, Resolver *resolver, const Conf *conf,
                          const RpcSecurity *security, const Pb__Token *token)
{
    return client_for_rm(loop, resolver, conf, SETTING_RM_SCHEDULER_ADDRESS,
                         holder_options(&RPC_MASTER_PROTOCOL, security, token),
                         patience_of_master(conf));
}

Client *client_for_node(Loop *loop, Resolver *resolver, const Conf *conf,
                        const RpcSecurity *security, const HostPort *address,
                        const Pb__Token *token)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof *address);
    return client_new(loop, resolver, g_array_append_vals(addresses, address, 1),
                      holder_options(&RPC_CONTAINER_PROTOCOL, security, token),
                      patience_with_node(conf));
}

static void call_free(Call *call)
{
    link_remove(&call->link);
    timer_free(call->pause);
    g_bytes_unref(call->request);
    g_free(call);
}

void client_free(Client *client)
{
    if (client != NULL) {
        g_ptr_array_unref(client->peers);
        g_array_unref(client->addresses);
        list_for_each (&client->calls, Call, link, call) {
            call_free(call);
        }
        g_free(client);
    }
}

const HostPort *client_address(const Client *client)
{
    return &g_array_index(client->addresses, HostPort, client->current);
}

guint client_peer(const Client *client)
{
    return client->current;
}

void client_move_on(Client *client)
{
    client->current = (client->current + 1) % client->peers->len;
}

void client_set_patience(Client *client, Patience patience)
{
    client->patience = patience;
}

void client_set_token(Client *client, const Pb__Token *token)
{
    for (guint i = 0; i < client->peers->len; i++) {
        rpc_client_set_token(client->peers->pdata[i], token);
    }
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

static void give_up(Call *call, const GError *last)
{
    g_autoptr(GError) error = g_error_copy(last);
    if (error_code(error) == ERROR_STANDBY) {
        error->code = ERROR_UNREACHABLE;
    }
    call_finish(call, NULL, error);
}

static void on_reply(const void *reply, const GError *error, void *data)
{
    Call *call = data;
    Client *client = call->client;
    if (error == NULL || !retry_applies(error)) {
        client->current = call->peer;
        call_finish(call, reply, error);
        return;
    }
    call->peer = client->current = (call->peer + 1) % client->peers->len;
    int64_t pause_ms = retry_next(&call->retry, error, loop_now(client->loop));
    if (pause_ms < 0) {
        give_up(call, error);
    } else {
        timer_start(call->pause, pause_ms);
    }
}

static void send_request(Call *call, const void *request)
{
    RpcClient *peer = call->client->peers->pdata[call->peer];
    rpc_client_set_timeout(peer, retry_timeout_ms(&call->retry, loop_now(call->client->loop)));
    rpc_client_call(peer, call->method->name, request, on_reply, call);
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
        send_request(call, request);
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
        .peer = client->current,
        .retry = {.setting = client->setting,
                  .patience = client->patience,
                  .peer_count = client->peers->len,
                  .start_time = loop_now(client->loop)},
        .pause = timer_new(client->loop, send_again, call),
    };
    list_append(&client->calls, &call->link);
    send_request(call, request);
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

void client_forget(Client *client, const void *data)
{
    list_for_each (&client->calls, Call, link, call) {
        if (call->data == data) {
            rpc_client_forget(client->peers->pdata[call->peer], call);
            call_free(call);
        }
    }
}

void client_abort(Client *client)
{
    g_autoptr(GError) error = g_error_new(WEFT_ERROR, ERROR_FAILED, "the call was given up");
    list_for_each (&client->calls, Call, link, call) {
        rpc_client_forget(client->peers->pdata[call->peer], call);
        call_finish(call, NULL, error);
    }
}
