/* One connection of a server: its bytes into frames, and replies into bytes. */
#include "os/clock.h"
#include "os/refusals.h"
#include "proto/build.h"
#include "rpc/errors.h"
#include "rpc/server_parts.h"

#include <sys/socket.h>

enum {
    MAX_LOGIN_FRAME = 16 * 1024,
    /* At any of these a connection's further requests wait, unread. */
    MAX_UNSENT = 64 * 1024,
    MAX_WAITING_CALLS = 64,
    MAX_WAITING_BYTES = 16 * 1024 * 1024,
};

static void send_frame(Connection *connection, const void *const *messages, const Blob *encoded)
{
    if (connection->phase != PHASE_REFUSED) {
        size_t before = channel_unsent(&connection->channel);
        frame_put(channel_output(&connection->channel), messages, encoded);
        connection->server->figures.sent_bytes +=
            (int64_t)(channel_unsent(&connection->channel) - before);
    }
    if (!connection->is_serving) {
        channel_wake(&connection->channel);
    }
}

static void send_error(Connection *connection, int32_t call_id, Pb__IpcReply__Status status,
                       Pb__IpcReply__Detail detail, const GError *error)
{
    Pb__IpcReply header = frame_reply_header(call_id, status);
    proto_set(&header, detail, detail);
    header.java_class = rpc_error_class(error_code(error));
    header.message = error->message;
    send_frame(connection, (const void *[]){&header, NULL}, NULL);
}

void connection_reply(Connection *connection, int32_t call_id, const void *message, Blob encoded)
{
    if (call_id >= 0) {
        seat_set_rank(&connection->seat,
                      connection->server->options.serves_nodes ? RANK_NODE : RANK_CLIENT);
    }
    Pb__IpcReply header = frame_reply_header(call_id, PB__IPC_REPLY__STATUS__SUCCESS);
    send_frame(connection, (const void *[]){&header, message, NULL},
               message == NULL ? &encoded : NULL);
}

void connection_reply_error(Connection *connection, int32_t call_id, const GError *error)
{
    connection->server->figures.failed_calls++;
    send_error(connection, call_id, PB__IPC_REPLY__STATUS__ERROR,
               PB__IPC_REPLY__DETAIL__APPLICATION, error);
}

static void note_refused_login(const Connection *connection, const GError *error)
{
    RpcServer *server = connection->server;
    server->figures.refused_logins++;
    if (server->options.observe != NULL) {
        g_autoptr(Arena) arena = arena_new();
        RpcCall call = {.arena = arena, .caller.address = connection->address};
        server->options.observe(&call, "login", error, server->options.admit_data);
    }
}

/* The connection stays until the peer hangs up: closing on unread bytes would lose the reason. */
void connection_refuse(Connection *connection, const GError *error)
{
    HostPort peer = socket_address_numeric(&connection->address);
    log_refusal(peer.host, "refusing the connection from %s: %s", host_port_text(&peer).text,
                error->message);
    bool unauthorized = error_code(error) == ERROR_BAD_TOKEN || error_code(error) == ERROR_DENIED;
    if (unauthorized) {
        note_refused_login(connection, error);
    }
    send_error(connection, IPC_ID_INVALID, PB__IPC_REPLY__STATUS__FATAL,
               unauthorized ? PB__IPC_REPLY__DETAIL__UNAUTHORIZED
                            : PB__IPC_REPLY__DETAIL__INVALID_RPC_HEADER,
               error);
    connection->phase = PHASE_REFUSED;
}

static bool serve_frame(Connection *connection, Blob frame, GError **error)
{
    RpcFigures *figures = &connection->server->figures;
    figures->received_bytes += (int64_t)(sizeof(uint32_t) + frame.len);
    const Pb__IpcRequest *header =
        frame_take(connection->server->arena, ipc_request, &frame, error);
    if (header == NULL) {
        return false;
    }
    if (header->call_id == IPC_ID_PING) {
        return true;
    }
    if (connection->phase != PHASE_CALLS) {
        return login_take_frame(connection, header->call_id, frame, error);
    }
    if (header->call_id < 0 || header->kind != PB__IPC_REQUEST__KIND__PROTOCOL_BUFFER ||
        header->operation != PB__IPC_REQUEST__OPERATION__FINAL_PACKET) {
        return fail(error, ERROR_INVALID, "frame %d is not a whole protobuf call", header->call_id);
    }
    int64_t start_us = clock_monotonic_us();
    call_start(connection, header->call_id, frame);
    figures->handling_us += clock_monotonic_us() - start_us;
    figures->calls++;
    return true;
}

static size_t frame_limit(const Connection *connection)
{
    const RpcServerOptions *options = &connection->server->options;
    if (connection->phase == PHASE_CALLS) {
        return options->limits.request_size;
    }
    bool may_be_ticket = connection->phase == PHASE_OFFERED && options->security->is_secure;
    return MAX_LOGIN_FRAME + (may_be_ticket ? KERBEROS_MAX_TOKEN_BYTES : 0);
}

/* False if nothing whole has come, and also, with `error` set, if it cannot be accepted. */
static bool serve_next(Connection *connection, GError **error)
{
    RpcServer *server = connection->server;
    Blob bytes;
    if (connection->phase == PHASE_PREAMBLE) {
        return channel_take(&connection->channel, sizeof(IpcPreamble), &bytes) &&
               login_take_preamble(connection, (const IpcPreamble *)bytes.data, error);
    }
    if (!channel_take_frame(&connection->channel, frame_limit(connection), &bytes, error)) {
        return false;
    }
    bool served = serve_frame(connection, bytes, error);
    arena_reset(server->arena);
    return served;
}

static bool serve_next_in_turn(Connection *connection, GError **error)
{
    Stint stint;
    connection->awaits_turn = !seat_begin_stint(&connection->seat, &stint);
    bool served = !connection->awaits_turn && serve_next(connection, error);
    stint_end(&stint);
    return served;
}

static bool has_room(const Connection *connection)
{
    return connection->phase != PHASE_WAITING && !connection->awaits_turn &&
           channel_unsent(&connection->channel) < MAX_UNSENT &&
           connection->waiting_count < MAX_WAITING_CALLS &&
           connection->waiting_bytes < MAX_WAITING_BYTES;
}

/* Whether any request was finished. */
static bool serve(Connection *connection)
{
    g_autoptr(GError) error = NULL;
    bool finished_request = false;
    connection->is_serving = true;
    while (connection->phase != PHASE_REFUSED && has_room(connection) &&
           serve_next_in_turn(connection, &error)) {
        finished_request = connection->phase == PHASE_CALLS;
    }
    if (error != NULL) {
        connection_refuse(connection, error);
    }
    if (connection->phase == PHASE_REFUSED) {
        channel_discard_input(&connection->channel);
    }
    connection->is_serving = false;
    return finished_request;
}

/* Only the start of a call waits for a batch: neither a login does, nor the rest of a long call. */
static void watch_for_requests(Connection *connection)
{
    Channel *channel = &connection->channel;
    Batcher *batcher = connection->server->batcher;
    if (!has_room(connection)) {
        channel_watch(channel, 0);
    } else if (batcher != NULL && connection->phase == PHASE_CALLS &&
               channel_unread(channel) == 0) {
        channel_watch_in_batches(channel, batcher);
    } else {
        channel_watch(channel, EV_READ);
    }
}

static void on_ready(int fd, short events, void *data)
{
    Connection *connection = data;
    Channel *channel = &connection->channel;
    if ((events & EV_READ) != 0 && !channel_receive(channel, NULL)) {
        connection_close(connection);
        return;
    }
    bool finished_request = serve(connection);
    /* Even if it can all be sent now, other connections get their turn before the next request. */
    bool held_back = channel_unsent(channel) >= MAX_UNSENT && channel_unread(channel) > 0;
    if (!channel_flush(channel, NULL)) {
        connection_close(connection);
        return;
    }
    if (held_back || channel_unsent(channel) > 0) {
        channel_watch(channel, EV_WRITE);
    } else if (connection->phase == PHASE_REFUSED) {
        shutdown(fd, SHUT_WR);
        channel_watch(channel, EV_READ);
    } else {
        watch_for_requests(connection);
    }
    server_account(connection, finished_request);
}

void connection_resume(void *data)
{
    Connection *connection = data;
    connection->awaits_turn = false;
    on_ready(event_get_fd(connection->channel.event), 0, connection);
}

void connection_open(RpcServer *server, int fd, const SocketAddress *address)
{
    Connection *connection = g_new0(Connection, 1);
    connection->server = server;
    connection->address = *address;
    list_init(&connection->waiting_calls);
    channel_open(&connection->channel, server->loop, fd, on_ready, connection);
    channel_watch(&connection->channel, EV_READ);
    seat_take(&connection->seat, server->crowd, address, connection);
    server->connection_count++;
    server_account(connection, false);
}

void connection_close(Connection *connection)
{
    g_assert(!connection->is_serving);
    calls_abandon(connection);
    channel_close(&connection->channel);
    link_remove(&connection->link);
    connection->server->connection_count--;
    seat_leave(&connection->seat);
    login_clear(connection);
    g_free(connection);
}
