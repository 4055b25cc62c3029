#include "rpc/server.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/refusals.h"
#include "rpc/server_parts.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    DEFAULT_REQUEST_SIZE = 32 * 1024 * 1024,
    DEFAULT_CONNECTIONS = 100000,
    DEFAULT_SLOW_MS = 60 * 1000,
    DEFAULT_IDLE_MS = 10 * 60 * 1000,
    MAX_SWEEP_INTERVAL_MS = 1000,
    ACCEPTS_PER_TURN = 1024, /* after a failover all come at once, and turns are long */
};

static RpcLimits with_defaults(RpcLimits given)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    size_t connections = MIN(DEFAULT_CONNECTIONS, descriptors.rlim_cur / 4 * 3);
    return (RpcLimits){
        .request_size = given.request_size > 0 ? given.request_size : DEFAULT_REQUEST_SIZE,
        .buffered = given.buffered,
        .connections = given.connections > 0 ? given.connections : connections,
        .slow_ms = given.slow_ms > 0 ? given.slow_ms : DEFAULT_SLOW_MS,
        .idle_ms = given.idle_ms > 0 ? given.idle_ms : DEFAULT_IDLE_MS,
    };
}

static void evict(Connection *connection, const char *reason)
{
    HostPort peer = socket_address_numeric(&connection->address);
    if (refusals_admit(peer.host)) {
        log_info("closing the connection from %s: %s", host_port_text(&peer).text, reason);
    }
    connection_close(connection);
}

static void on_evicted(void *connection)
{
    connection_close(connection);
}

static void on_acceptable(int listener, short events G_GNUC_UNUSED, void *data)
{
    RpcServer *server = data;
    int evictions = 0;
    for (int i = 0; i < ACCEPTS_PER_TURN && evictions < CROWD_EVICTIONS_PER_TURN; i++) {
        SocketAddress address;
        int fd = net_accept(listener, &address);
        if (fd < 0) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
                log_warn("cannot accept a connection: %s", g_strerror(errno));
                event_del(server->listener); /* until the next sweep, or the loop would spin */
            }
            return;
        }
        evictions += crowd_make_room(server->crowd);
        connection_open(server, fd, &address);
    }
}

static void evict_older(List *connections, int64_t cutoff, const char *reason)
{
    list_for_each (connections, Connection, link, connection) {
        if (connection->since > cutoff) {
            break;
        }
        evict(connection, reason);
    }
}

static void on_sweep(void *data)
{
    RpcServer *server = data;
    int64_t now = loop_now(server->loop);
    evict_older(&server->busy, now - server->options.limits.slow_ms,
                "it is too slow to log in, to send a request or to take a reply");
    evict_older(&server->idle, now - server->options.limits.idle_ms, "it is idle");
    refusals_settle(clock_monotonic_us() / 1000);
    event_add(server->listener, NULL);
}

void server_account(Connection *connection, bool finished_request)
{
    RpcServer *server = connection->server;
    connection->buffered =
        channel_unread(&connection->channel) + channel_unsent(&connection->channel);
    size_t ticket = connection->ticket != NULL ? g_bytes_get_size(connection->ticket) : 0;
    seat_hold(&connection->seat, connection->buffered + connection->waiting_bytes + ticket);
    if (finished_request) {
        seat_note_progress(&connection->seat);
    }

    /* Bytes alone are no progress, or a peer could hold its buffers for ever by trickling. */
    bool is_busy = connection->phase != PHASE_CALLS || connection->buffered > 0;
    if (finished_request || is_busy != connection->is_busy) {
        connection->is_busy = is_busy;
        connection->since = loop_now(server->loop);
        list_append(is_busy ? &server->busy : &server->idle, &connection->link);
    }
    crowd_shed(server->crowd);
}

RpcServer *rpc_server_new(Loop *loop, HostPort *address, const RpcServerOptions *options,
                          GError **error)
{
    Batcher *batcher = NULL;
    if (options->serves_in_batches && (batcher = batcher_new(loop, error)) == NULL) {
        return NULL;
    }
    int fd = net_listen(address, error);
    if (fd < 0) {
        batcher_free(batcher);
        return NULL;
    }
    RpcServer *server = g_new0(RpcServer, 1);
    server->loop = loop;
    server->batcher = batcher;
    server->options = *options;
    server->options.limits = with_defaults(options->limits);
    server->options.security = rpc_security_or_open(options->security);
    server->resolver = resolver_new(loop);
    server->services = g_array_new(FALSE, FALSE, sizeof(RpcService));
    server->arena = arena_new();
    server->crowd = crowd_new(loop, &(CrowdOptions){server->options.limits.connections,
                                                    server->options.limits.buffered, on_evicted,
                                                    connection_resume});
    turnstile_init(&server->logins, KERBEROS_LOGINS_PER_PORT);
    list_init(&server->orphaned_calls);
    server->orphans = orphans_new();
    list_init(&server->busy);
    list_init(&server->idle);
    server->listener = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_acceptable, server);
    event_add(server->listener, NULL);

    int64_t shortest = MIN(server->options.limits.slow_ms, server->options.limits.idle_ms);
    server->sweep_timer = timer_new(loop, on_sweep, server);
    timer_repeat(server->sweep_timer, MIN(shortest, MAX_SWEEP_INTERVAL_MS));
    return server;
}

static void close_all(List *connections)
{
    list_for_each (connections, Connection, link, connection) {
        channel_flush(&connection->channel, NULL); /* replies that were finished just now */
        connection_close(connection);
    }
}

void rpc_server_free(RpcServer *server)
{
    if (server == NULL) {
        return;
    }
    turnstile_close(&server->logins);
    close_all(&server->busy);
    close_all(&server->idle);
    calls_disown(server);
    orphans_free(server->orphans);
    resolver_free(server->resolver);
    crowd_free(server->crowd);
    batcher_free(server->batcher);
    int fd = event_get_fd(server->listener);
    event_free(server->listener);
    close(fd);
    timer_free(server->sweep_timer);
    arena_free(server->arena);
    g_array_unref(server->services);
    g_free(server);
}

RpcFigures rpc_server_figures(const RpcServer *server)
{
    RpcFigures figures = server->figures;
    figures.connections = (int64_t)server->connection_count;
    return figures;
}

/* A mistake in a table stops the daemon as it starts, rather than at some rare call. */
static void assert_sound(const RpcServer *server, const RpcService *service,
                         const RpcMethod *method)
{
    rpc_protocol_method(service->protocol, method->name);
    unsigned rule = method->access & ~(RPC_UNDECODED | RPC_IMMEDIATE);
    bool has_groups = server->options.groups != NULL;
    if (!(rule == RPC_ANYONE || (rule == RPC_TOKEN_HOLDERS && server->options.token_keys != NULL) ||
          (rule == RPC_BY_ACL && has_groups) ||
          (rule == RPC_ADMINS && has_groups && service->is_admin != NULL))) {
        g_error("%s has no access rule that its server can apply", method->name);
    }
}

void rpc_server_add(RpcServer *server, const RpcService *service)
{
    for (const RpcMethod *method = service->methods; method->name != NULL; method++) {
        assert_sound(server, service, method);
    }
    g_array_append_vals(server->services, service, 1);
}
