/*
 * Connections, and the limits on them that evhttp lacks: on their number, on the time that a whole
 * request or reply takes, and on what a peer sends ahead.
 */
#include "core/list.h"
#include "http/guard_parts.h"
#include "http/internal.h"
#include "http/tls_socket.h"
#include "os/crowd.h"
#include "os/log.h"
#include "os/refusals.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/tcp.h>

enum {
    WRITE_BYTES = 256 * 1024, /* in one turn of the loop */
    ACCEPT_RETRY_MS = 1000,
    /* evhttp takes a header from the input in two pieces, and keeps it in three allocations. */
    PIECE_BYTES = 64,
    MAX_PIECES = 2 * HTTP_MAX_HEADER_BYTES,
    ACCEPTS_PER_TURN = CROWD_EVICTIONS_PER_TURN, /* evhttp alone would take all that come */
};

struct HttpServer {
    Loop *loop;
    HttpService service;
    struct evhttp *evhttp;
    struct evconnlistener *listener;
    Timer *accept_retry;
    GHashTable *connections; /* by their evhttp_connection */
    List arriving;           /* accepted in this turn of the loop, and not in the table yet */
    Crowd *crowd;
    WorkerPool *parser; /* of large bodies */
    Turnstile logins;
};

typedef struct {
    HttpServer *server;
    Link link;                     /* in `arriving` */
    Seat seat;                     /* a client's while it is served, and otherwise a stranger's */
    struct evhttp_request *queued; /* while it waits for its turn */
    size_t received;               /* since the last reply was sent */
    size_t pieces;                 /* in which evhttp has taken that */
    size_t file_bytes;             /* of the output, which take no memory */
    struct bufferevent *socket;
    struct event *watch; /* of the socket, while it is not evhttp that waits for it */
    const char *fault;   /* of which the handshake has failed */
    struct evhttp_connection *wire;
    HttpRequest *request;
    Timer *timer; /* adopts it while it is arriving, and after that closes it */
} Connection;

static Connection *connection_of(const HttpRequest *request)
{
    return (Connection *)((char *)request->holder - offsetof(Connection, request));
}

Seat *server_seat(const HttpRequest *request)
{
    return &connection_of(request)->seat;
}

WorkerPool *server_parser(const HttpRequest *request)
{
    return connection_of(request)->server->parser;
}

Turnstile *server_logins(const HttpRequest *request)
{
    return &connection_of(request)->server->logins;
}

void server_note_file(const HttpRequest *request, size_t size)
{
    connection_of(request)->file_bytes = size;
}

static void account(Connection *connection)
{
    size_t unsent = evbuffer_get_length(bufferevent_get_output(connection->socket));
    const SSL *session = bufferevent_openssl_get_ssl(connection->socket);
    seat_hold(&connection->seat, connection->received + connection->pieces * PIECE_BYTES + unsent -
                                     MIN(unsent, connection->file_bytes) +
                                     (session != NULL ? tls_session_bytes(session) : 0));
}

static void on_output(struct evbuffer *output G_GNUC_UNUSED, const struct evbuffer_cb_info *change,
                      void *data)
{
    Connection *connection = data;
    if (change->n_deleted > 0) {
        seat_note_progress(&connection->seat);
    }
    account(connection);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *data)
{
    Connection *connection = data;
    seat_set_idle(&connection->seat, false);
    connection->pieces = MIN(connection->pieces + (change->n_deleted > 0), MAX_PIECES);
    /* What is read past a body that is too large is dropped. */
    connection->received =
        MIN(connection->received + change->n_added,
            HTTP_MAX_HEADER_BYTES + HTTP_MAX_BODY_BYTES + evbuffer_get_length(input));
    account(connection);
    if (evbuffer_get_length(input) > HTTP_MAX_HEADER_BYTES + HTTP_MAX_BODY_BYTES) {
        timer_soon(connection->timer);
    }
}

static void connection_free(Connection *connection)
{
    if (connection->request != NULL) {
        request_disconnect(connection->request);
    }
    if (connection->queued != NULL && evhttp_request_get_connection(connection->queued) == NULL) {
        evhttp_request_free(connection->queued); /* as in request_disconnect() */
    }
    seat_leave(&connection->seat);
    g_hash_table_remove(connection->server->connections, connection->wire);
    link_remove(&connection->link);
    timer_free(connection->timer);
    g_clear_pointer(&connection->watch, event_free);
    evbuffer_remove_cb(bufferevent_get_input(connection->socket), on_input, connection);
    evbuffer_remove_cb(bufferevent_get_output(connection->socket), on_output, connection);
    bufferevent_decref(connection->socket);
    g_free(connection);
}

static void end_tls(const Connection *connection, SSL *session)
{
    const char *fault =
        connection->fault != NULL ? connection->fault : socket_tls_fault(connection->socket);
    if (fault == NULL) {
        tls_say_goodbye(session);
        return;
    }
    char *peer = NULL;
    evhttp_connection_get_peer(connection->wire, &peer, &(uint16_t){0});
    log_refusal(peer, "TLS with %s has failed: %s", peer, fault);
}

static void on_closed(struct evhttp_connection *wire G_GNUC_UNUSED, void *data)
{
    const Connection *connection = data;
    SSL *session = bufferevent_openssl_get_ssl(connection->socket);
    if (session != NULL) {
        end_tls(connection, session);
    }
    connection_free(data);
}

static void await_request(Connection *connection)
{
    connection->received = evbuffer_get_length(bufferevent_get_input(connection->socket));
    connection->pieces = 0;
    connection->file_bytes = 0;
    seat_reset(&connection->seat);
    account(connection);
    timer_start(connection->timer, connection->server->service.patience_ms);
}

static void tune_socket(Connection *connection)
{
    int patience_ms = connection->server->service.patience_ms;
    struct timeval stall = {.tv_sec = patience_ms / 1000, .tv_usec = patience_ms % 1000 * 1000};
    int on = 1;
    setsockopt(bufferevent_getfd(connection->socket), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    bufferevent_set_timeouts(connection->socket, NULL, &stall);
    bufferevent_set_max_single_write(connection->socket, WRITE_BYTES);
    evbuffer_add_cb(bufferevent_get_input(connection->socket), on_input, connection);
    evbuffer_add_cb(bufferevent_get_output(connection->socket), on_output, connection);
}

static void take_seat(Connection *connection)
{
    SocketAddress peer = {.v4.sin_family = AF_INET}; /* for one that has gone already */
    getpeername(bufferevent_getfd(connection->socket), &peer.any, &(socklen_t){sizeof peer});
    crowd_make_room(connection->server->crowd);
    seat_take(&connection->seat, connection->server->crowd, &peer, connection);
}

static void on_watched(evutil_socket_t fd, short events, void *data);

static void watch(Connection *connection, short event)
{
    g_clear_pointer(&connection->watch, event_free);
    connection->watch =
        event_new(loop_base(connection->server->loop), bufferevent_getfd(connection->socket), event,
                  on_watched, connection);
    event_add(connection->watch, NULL);
}

/* Not left to libevent, which would sign for all that ask in one turn, whoever else waits. */
static void shake_hands(Connection *connection)
{
    Handshake state =
        tls_shake_hands(bufferevent_openssl_get_ssl(connection->socket), &connection->fault);
    if (state == HANDSHAKE_FAILED) {
        evhttp_connection_free(connection->wire);
    } else if (state == HANDSHAKE_DONE) {
        account(connection);
        bufferevent_enable(connection->socket, EV_READ);
    } else {
        watch(connection, state == HANDSHAKE_WANTS_INPUT ? EV_READ : EV_WRITE);
    }
}

/*
 * libevent 2.1 tells of a new connection only by asking for its bufferevent. Right after that, and
 * before anything is read, the argument of that bufferevent's callbacks is the connection.
 */
static void adopt(Connection *connection)
{
    HttpServer *server = connection->server;
    link_remove(&connection->link);
    evconnlistener_enable(server->listener);
    void *wire = NULL;
    bufferevent_getcb(connection->socket, NULL, NULL, NULL, &wire);
    if (wire == NULL) {
        connection_free(connection); /* evhttp could not set it up, and has closed it */
        return;
    }
    connection->wire = wire;
    evhttp_connection_set_closecb(wire, on_closed, connection);
    g_hash_table_insert(server->connections, wire, connection);
    tune_socket(connection);
    take_seat(connection);
    await_request(connection);
    if (bufferevent_openssl_get_ssl(connection->socket) != NULL) {
        bufferevent_disable(connection->socket, EV_READ | EV_WRITE);
        watch(connection, EV_READ);
    }
}

static void on_timer(void *data)
{
    Connection *connection = data;
    if (connection->wire == NULL) {
        adopt(connection);
    } else {
        evhttp_connection_free(connection->wire);
    }
}

static struct bufferevent *socket_new(struct event_base *base, const HttpGuard *guard)
{
    return guard != NULL && guard->tls != NULL
               ? socket_new_tls(base, tls_accept(guard->tls), BUFFEREVENT_SSL_ACCEPTING)
               : bufferevent_socket_new(base, -1, 0);
}

static struct bufferevent *on_accept(struct event_base *base, void *data)
{
    Connection *connection = g_new0(Connection, 1);
    connection->server = data;
    connection->socket = socket_new(base, connection->server->service.guard);
    bufferevent_incref(connection->socket);
    connection->timer = timer_new(connection->server->loop, on_timer, connection);
    list_append(&connection->server->arriving, &connection->link);
    if (list_length(&connection->server->arriving) >= ACCEPTS_PER_TURN) {
        evconnlistener_disable(connection->server->listener); /* until they are adopted */
    }
    timer_soon(connection->timer);
    return connection->socket;
}

static void on_reply_sent(struct evhttp_request *wire G_GNUC_UNUSED, void *data)
{
    Connection *connection = data;
    await_request(connection);
    seat_set_idle(&connection->seat, connection->received == 0);
}

static void serve(Connection *connection)
{
    HttpServer *server = connection->server;
    seat_set_rank(&connection->seat, RANK_CLIENT);
    struct evhttp_request *wire = g_steal_pointer(&connection->queued);
    router_serve(&server->service, request_new(server->loop, wire, &connection->request));
}

static void serve_in_turn(void *data)
{
    Connection *connection = data;
    Stint stint;
    if (seat_begin_stint(&connection->seat, &stint)) {
        (connection->queued != NULL ? serve : shake_hands)(connection);
        stint_end(&stint);
    }
}

static void on_watched(evutil_socket_t fd G_GNUC_UNUSED, short events G_GNUC_UNUSED, void *data)
{
    serve_in_turn(data);
}

static void on_request(struct evhttp_request *wire, void *data)
{
    HttpServer *server = data;
    Connection *connection =
        g_hash_table_lookup(server->connections, evhttp_request_get_connection(wire));
    g_assert(connection != NULL && connection->request == NULL);
    timer_start(connection->timer, HTTP_MAX_REPLY_MS);
    evhttp_request_set_on_complete_cb(wire, on_reply_sent, connection);
    connection->queued = wire;
    if (bufferevent_openssl_get_ssl(connection->socket) != NULL &&
        evhttp_find_header(evhttp_request_get_input_headers(wire), "Expect") != NULL) {
        /* With TLS, the news that "100 Continue" has gone comes at the end of this turn. evhttp
         * would take it for news of the reply, and drop that. */
        watch(connection, EV_WRITE);
    } else {
        serve_in_turn(connection);
    }
}

/* Out of descriptors, the listener stays readable, and would keep the loop spinning. */
static void on_accept_failed(struct evconnlistener *listener, void *evhttp G_GNUC_UNUSED)
{
    log_warn("Cannot accept an HTTP connection: %s", g_strerror(errno));
    evconnlistener_disable(listener);
}

static void resume_accepting(void *listener)
{
    evconnlistener_enable(listener);
}

static void start_evhttp(HttpServer *server, int fd)
{
    struct event_base *base = loop_base(server->loop);
    server->evhttp = evhttp_new(base);
    evhttp_set_max_headers_size(server->evhttp, HTTP_MAX_HEADER_BYTES);
    evhttp_set_max_body_size(server->evhttp, HTTP_MAX_BODY_BYTES);
    /* Reads past a body that is too large, so that its sender gets to see the 413. */
    evhttp_set_flags(server->evhttp, EVHTTP_SERVER_LINGERING_CLOSE);
    evhttp_set_allowed_methods(server->evhttp, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST |
                                                   EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE |
                                                   EVHTTP_REQ_OPTIONS);
    evhttp_set_bevcb(server->evhttp, on_accept, server);
    evhttp_set_gencb(server->evhttp, on_request, server);

    server->listener =
        evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    evconnlistener_set_error_cb(server->listener, on_accept_failed);
    evhttp_bind_listener(server->evhttp, server->listener);
    server->accept_retry = timer_new(server->loop, resume_accepting, server->listener);
    timer_repeat(server->accept_retry, ACCEPT_RETRY_MS);
}

HttpServer *http_server_new(Loop *loop, HostPort *address, const HttpService *service,
                            GError **error)
{
    int fd = net_listen(address, error);
    if (fd < 0) {
        return NULL;
    }
    HttpServer *server = g_new0(HttpServer, 1);
    server->loop = loop;
    server->service = *service;
    server->service.static_user = g_strdup(service->static_user);
    server->service.public_host = g_strdup(service->public_host);
    if (service->max_connections == 0) {
        server->service.max_connections = HTTP_MAX_CONNECTIONS;
    }
    if (service->patience_ms == 0) {
        server->service.patience_ms = HTTP_PATIENCE_MS;
    }
    server->connections = g_hash_table_new(NULL, NULL);
    list_init(&server->arriving);
    turnstile_init(&server->logins, KERBEROS_LOGINS_PER_PORT);
    server->crowd = crowd_new(loop, &(CrowdOptions){.connections = server->service.max_connections,
                                                    .evict = on_timer,
                                                    .resume = serve_in_turn});
    server->parser = worker_pool_new(loop, 1);
    start_evhttp(server, fd);
    return server;
}

void http_server_cut_slices(HttpServer *server)
{
    g_autoptr(GPtrArray) connections = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, server->connections);
    for (void *value = NULL; g_hash_table_iter_next(&each, NULL, &value);) {
        const Connection *connection = value;
        if (connection->request != NULL && connection->request->slices.timer != NULL) {
            g_ptr_array_add(connections, connection->wire);
        }
    }
    for (guint i = 0; i < connections->len; i++) {
        evhttp_connection_free(connections->pdata[i]);
    }
}

void http_server_free(HttpServer *server)
{
    if (server == NULL) {
        return;
    }
    turnstile_close(&server->logins);
    timer_free(server->accept_retry);
    evhttp_free(server->evhttp);
    list_for_each (&server->arriving, Connection, link, connection) {
        connection_free(connection);
    }
    worker_pool_free(server->parser);
    crowd_free(server->crowd);
    g_hash_table_unref(server->connections);
    g_free((char *)server->service.static_user);
    g_free((char *)server->service.public_host);
    g_free(server);
}
