#include "rpc/client.h"

#include "auth/random.h"
#include "core/list.h"
#include "rpc/channel.h"
#include "rpc/client_login.h"
#include "rpc/errors.h"

#include <inttypes.h>

enum {
    IDLE_MS = 10 * 1000, /* as in Hadoop, and well before any server gives up on a connection */
    MAX_LOGIN_REPLY = 128 * 1024,
};

typedef enum {
    CLIENT_CLOSED,
    CLIENT_RESOLVING,
    CLIENT_CONNECTING,
    CLIENT_LOGGING_IN,
    CLIENT_READY,
} ClientState;

typedef struct {
    Link link;
    int32_t id;
    int64_t deadline;
    const ProtobufCMethodDescriptor *method;
    RpcReplyFunc done;
    void *data;
} SentCall;

struct RpcClient {
    Loop *loop;
    Resolver *resolver;
    HostPort address;
    const RpcProtocol *protocol;
    int64_t timeout_ms;
    bool stays_connected;
    char *server_principal;
    char *server_pattern;
    ClientLogin login;

    ClientState state;
    Lookup *lookup;
    Channel channel;
    GByteArray *early_frames; /* of calls that were made before it was ready */
    Timer *timer;             /* for the oldest call, or else for going idle */
    int32_t next_id;
    List calls;  /* oldest first */
    List failed; /* those of a lost connection whose owners are yet to be told */

    bool is_dispatching; /* it is running callbacks, so freeing it has to wait */
    bool is_freed;
};

static void disconnect(RpcClient *client)
{
    lookup_cancel(g_steal_pointer(&client->lookup));
    client_login_reset(&client->login);
    channel_close(&client->channel);
    g_clear_pointer(&client->early_frames, g_byte_array_unref);
    timer_stop(client->timer);
    client->state = CLIENT_CLOSED;
}

static void finish(RpcClient *client, SentCall *sent, const void *reply, const GError *error)
{
    g_autofree SentCall *call = sent;
    link_remove(&call->link);
    if (call->done != NULL && !client->is_freed) {
        call->done(reply, error, call->data);
    }
}

/* The calls are set aside first, because their callbacks may make new ones. */
static void fail_calls(RpcClient *client, const GError *cause)
{
    g_autoptr(GError) error = g_error_copy(cause);
    g_prefix_error(&error, "%s: ", host_port_text(&client->address).text);
    disconnect(client);
    list_for_each (&client->calls, SentCall, link, call) {
        list_append(&client->failed, &call->link);
    }
    list_for_each (&client->failed, SentCall, link, call) {
        finish(client, call, NULL, error);
    }
}

/* Ends whatever the loop called the client for. `error`, if set, has cost the connection. */
static void end_dispatch(RpcClient *client, const GError *error)
{
    if (error != NULL) {
        client->is_dispatching = true;
        fail_calls(client, error);
    }
    client->is_dispatching = false;
    if (client->is_freed) {
        rpc_client_free(client);
    }
}

static void restart_timer(RpcClient *client)
{
    const SentCall *oldest = list_first(&client->calls, SentCall, link);
    timer_start(client->timer,
                oldest != NULL ? MAX(oldest->deadline - loop_now(client->loop), 0) : IDLE_MS);
}

static void on_timer(void *data)
{
    RpcClient *client = data;
    const SentCall *oldest = list_first(&client->calls, SentCall, link);
    if (oldest == NULL) {
        if (!client->stays_connected) {
            disconnect(client);
        }
        return;
    }
    g_autoptr(GError) error =
        g_error_new(WEFT_ERROR, ERROR_UNREACHABLE, "no answer %s%s within %" PRId64 " ms",
                    client->login.stage == AWAITS_STEP ? "from the KDC for " : "to ",
                    oldest->method->name, client->timeout_ms);
    end_dispatch(client, error);
}

static void advance_login(RpcClient *client);

/* A worker has reported back. */
static void resume_login(RpcClient *client, const GError *error)
{
    if (error == NULL) {
        advance_login(client);
        channel_wake(&client->channel);
    }
    end_dispatch(client, error);
}

static void on_host(const SocketAddress *address G_GNUC_UNUSED, const GError *failure, void *data)
{
    RpcClient *client = data;
    client->lookup = NULL;
    g_autoptr(GError) error = NULL;
    client_login_take_host(&client->login, failure, &error);
    resume_login(client, error);
}

static void on_step(Blob token, const GError *failure, void *data)
{
    RpcClient *client = data;
    g_autoptr(GError) error = NULL;
    client_login_take_step(&client->login, token, failure, channel_output(&client->channel),
                           &error);
    resume_login(client, error);
}

static void advance_login(RpcClient *client)
{
    ClientLogin *login = &client->login;
    if (login->stage == AWAITS_HOST) {
        client->lookup =
            resolver_confirm(client->resolver, login->claimed_host, &login->peer, on_host, client);
    } else if (login->stage == AWAITS_STEP) {
        kerberos_context_step(login->kerberos, client->loop, blob_of_bytes(login->step_input),
                              on_step, client);
    } else if (login->is_complete) {
        channel_protect(&client->channel, g_steal_pointer(&login->layer), WRAP_FROM_CLIENT,
                        RPC_MAX_REPLY_SIZE);
        g_autoptr(GByteArray) frames = g_steal_pointer(&client->early_frames);
        g_byte_array_append(channel_output(&client->channel), frames->data, frames->len);
        client->state = CLIENT_READY;
    }
}

static bool take_reply(RpcClient *client, Arena *arena, const Pb__IpcReply *header, Blob body,
                       GError **error)
{
    SentCall *call = list_first(&client->calls, SentCall, link);
    while (call != NULL && (uint32_t)call->id != header->call_id) {
        call = list_next(&client->calls, call, SentCall, link);
    }
    if (call == NULL) {
        return fail(error, ERROR_INVALID, "the server answered a call that was not made");
    }
    g_autoptr(GError) failure = NULL;
    const void *reply = NULL;
    if (header->status == PB__IPC_REPLY__STATUS__SUCCESS) {
        reply = frame_take_as(arena, call->method->output, &body, &failure);
    } else {
        failure = rpc_error_new(header->java_class, header->message);
    }
    finish(client, call, reply, failure);
    restart_timer(client);
    return true;
}

static bool take_frame(RpcClient *client, Blob frame, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__IpcReply *header = frame_take(arena, ipc_reply, &frame, error);
    if (header == NULL) {
        return false;
    }
    if (client->state == CLIENT_READY && header->status != PB__IPC_REPLY__STATUS__FATAL) {
        return take_reply(client, arena, header, frame, error);
    }
    if (header->status != PB__IPC_REPLY__STATUS__SUCCESS) {
        g_propagate_error(error, rpc_error_new(header->java_class, header->message));
        return false;
    }
    if (!client_login_take(&client->login, arena, frame, channel_output(&client->channel), error)) {
        return false;
    }
    advance_login(client);
    return true;
}

static size_t frame_limit(const RpcClient *client)
{
    return client->state == CLIENT_READY ? RPC_MAX_REPLY_SIZE : MAX_LOGIN_REPLY;
}

static bool receive(RpcClient *client, GError **error)
{
    Blob frame;
    if (!channel_receive(&client->channel, error)) {
        return false;
    }
    while (channel_take_frame(&client->channel, frame_limit(client), &frame, error)) {
        if (!take_frame(client, frame, error)) {
            return false;
        }
    }
    /* Text, such as a web server's, reads as a huge length. */
    if (*error != NULL && client->channel.wrapping == NULL) {
        g_prefix_error(error, "the port may not be one for Hadoop IPC: ");
    }
    return *error == NULL;
}

static bool start_login(RpcClient *client, int fd, GError **error)
{
    if (!net_connected(fd, error)) {
        return false;
    }
    client->state = CLIENT_LOGGING_IN;
    client_login_begin(&client->login, channel_output(&client->channel));
    advance_login(client);
    return true;
}

static void on_ready(int fd, short events, void *data)
{
    RpcClient *client = data;
    g_autoptr(GError) error = NULL;
    client->is_dispatching = true;
    if ((client->state != CLIENT_CONNECTING || start_login(client, fd, &error)) &&
        ((events & EV_READ) == 0 || receive(client, &error)) &&
        channel_flush(&client->channel, &error)) {
        channel_watch(&client->channel,
                      channel_unsent(&client->channel) > 0 ? EV_READ | EV_WRITE : EV_READ);
    }
    end_dispatch(client, error);
}

static void on_resolved(const SocketAddress *address, const GError *failure, void *data)
{
    RpcClient *client = data;
    client->lookup = NULL;
    g_autoptr(GError) error = NULL;
    int fd = address != NULL ? net_connect(address, &error) : -1;
    if (fd < 0) {
        end_dispatch(client, address != NULL ? error : failure);
        return;
    }
    client->state = CLIENT_CONNECTING;
    client->login.peer = *address;
    channel_open(&client->channel, client->loop, fd, on_ready, client);
    channel_watch(&client->channel, EV_WRITE);
}

RpcClient *rpc_client_new(Loop *loop, Resolver *resolver, const RpcClientOptions *options)
{
    RpcClient *client = g_new0(RpcClient, 1);
    client->loop = loop;
    client->resolver = resolver;
    client->address = options->address;
    client->protocol = options->protocol;
    client->timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : RPC_DEFAULT_TIMEOUT_MS;
    client->stays_connected = options->stays_connected;
    client->timer = timer_new(loop, on_timer, client);
    list_init(&client->calls);
    list_init(&client->failed);
    client->login.protocol = options->protocol->name;
    client->login.user = g_strdup(options->user);
    client->login.real_user = g_strdup(options->real_user);
    client->login.security = options->security;
    client->login.server_principal = client->server_principal = g_strdup(options->server_principal);
    client->login.server_pattern = client->server_pattern = g_strdup(options->server_pattern);
    client->login.host = client->address.host;
    random_fill(client->login.client_id, sizeof client->login.client_id);
    if (options->token != NULL) {
        rpc_client_set_token(client, options->token);
    }
    return client;
}

void rpc_client_free(RpcClient *client)
{
    if (client == NULL) {
        return;
    }
    client->is_freed = true;
    if (client->is_dispatching) {
        return;
    }
    disconnect(client);
    list_for_each (&client->calls, SentCall, link, call) {
        g_free(call);
    }
    timer_free(client->timer);
    client_login_clear(&client->login);
    g_free(client->server_principal);
    g_free(client->server_pattern);
    g_free(client);
}

void rpc_client_set_timeout(RpcClient *client, int64_t timeout_ms)
{
    client->timeout_ms = timeout_ms;
}

void rpc_client_set_token(RpcClient *client, const Pb__Token *token)
{
    client_login_set_token(&client->login, token);
}

void rpc_client_call(RpcClient *client, const char *method, const void *request, RpcReplyFunc done,
                     void *data)
{
    SentCall *call = g_new(SentCall, 1);
    *call = (SentCall){
        .id = client->next_id,
        .deadline = loop_now(client->loop) + client->timeout_ms,
        .method = rpc_protocol_method(client->protocol, method),
        .done = done,
        .data = data,
    };
    client->next_id = client->next_id < INT32_MAX ? client->next_id + 1 : 0;
    list_append(&client->calls, &call->link);
    restart_timer(client);

    if (client->state == CLIENT_READY) {
        client_login_put_call(&client->login, call->id, call->method, request,
                              channel_output(&client->channel));
        channel_wake(&client->channel);
        return;
    }
    if (client->state == CLIENT_CLOSED) {
        client->state = CLIENT_RESOLVING;
        client->early_frames = g_byte_array_new();
        client->lookup = resolver_lookup(client->resolver, &client->address, on_resolved, client);
    }
    client_login_put_call(&client->login, call->id, call->method, request, client->early_frames);
}

static void forget_in(List *calls, const void *data)
{
    list_for_each (calls, SentCall, link, call) {
        if (call->data == data) {
            call->done = NULL;
        }
    }
}

void rpc_client_forget(RpcClient *client, const void *data)
{
    forget_in(&client->calls, data);
    forget_in(&client->failed, data);
}
