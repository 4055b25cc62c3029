#include "http/client.h"

#include "core/hash.h"
#include "http/internal.h"
#include "http/tls_socket.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/keyvalq_struct.h>
#include <string.h>

enum {
    MAX_REFUSAL_BYTES = 64 * 1024, /* of the body of a reply that is no success */
    LAST_STATUS = 599,
};

/*
 * evhttp's callbacks only take notes, and `report` tells the caller afterwards. So a call is never
 * freed from inside evhttp, which would go on to use it.
 */
struct HttpCall {
    Loop *loop;
    HostPort server;
    char *target;
    int idle_ms;
    HttpAgent *agent;
    SocketAddress address;
    const char *source; /* this and the next three are as in Forward */
    enum evhttp_cmd_type method;
    const char *const *headers;
    GBytes *body;
    bool is_anonymous;
    bool may_log_in;    /* if the server asks; only once */
    bool is_challenged; /* and the connection on which it has is yet to be closed */
    KerberosContext *exchange;
    HeadFunc on_head; /* only of a call that forwards, to which any status is a success */
    HttpPieceFunc on_piece;
    HttpDoneFunc on_done;
    void *data;
    Lookup *lookup;
    struct evhttp_connection *connection;
    Timer *report;
    HttpHead head; /* its headers are NULL unless it waits to be reported */
    struct evbuffer *piece;
    struct evbuffer *refusal;
    const char *trouble; /* what to say if there is no whole reply */
    bool finished;
    GError *error;
};

static void finish(HttpCall *call, GError *error)
{
    if (call->finished) {
        g_clear_error(&error);
        return;
    }
    call->error = error;
    call->finished = true;
    timer_soon(call->report);
}

static GError *server_error(const HttpCall *call, ErrorCode code, const char *what)
{
    return g_error_new(WEFT_ERROR, (int)code, "%s://%s: %s", http_agent_scheme(call->agent),
                       host_port_text(&call->server).text, what);
}

static void give_up(HttpCall *call, const char *trouble)
{
    finish(call, server_error(call, ERROR_UNREACHABLE, trouble));
}

static struct bufferevent *socket_of(const HttpCall *call)
{
    return evhttp_connection_get_bufferevent(call->connection);
}

/* evhttp keeps a chunk until it has all of it, however large its sender says that it is. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change G_GNUC_UNUSED,
                     void *data)
{
    HttpCall *call = data;
    if (evbuffer_get_length(input) > HTTP_MAX_CHUNK_BYTES) {
        bufferevent_disable(socket_of(call), EV_READ);
        give_up(call, "a chunk of the reply is too large");
    }
}

static void disconnect(HttpCall *call)
{
    if (call->connection != NULL) {
        evbuffer_remove_cb(bufferevent_get_input(socket_of(call)), on_input, call);
        g_clear_pointer(&call->connection, evhttp_connection_free);
    }
}

void http_call_cancel(HttpCall *call)
{
    if (call == NULL) {
        return;
    }
    lookup_cancel(call->lookup);
    kerberos_context_free(call->exchange);
    disconnect(call);
    g_clear_pointer(&call->head.headers, g_hash_table_unref);
    timer_free(call->report);
    evbuffer_free(call->piece);
    evbuffer_free(call->refusal);
    g_clear_error(&call->error);
    g_free(call->target);
    g_free(call);
}

static void report_piece(HttpCall *call)
{
    struct evbuffer *piece = call->piece;
    call->piece = evbuffer_new();
    if (call->finished) {
        timer_soon(call->report);
    }
    call->on_piece((const char *)evbuffer_pullup(piece, -1), evbuffer_get_length(piece),
                   call->data);
    evbuffer_free(piece);
}

static void report_head(HttpCall *call)
{
    g_autoptr(GHashTable) headers = g_steal_pointer(&call->head.headers);
    timer_soon(call->report);
    call->on_head(&(HttpHead){call->head.status, headers}, call->data);
}

static void log_in(HttpCall *call);

static void report(void *data)
{
    HttpCall *call = data;
    if (call->is_challenged && !call->finished) {
        log_in(call);
    } else if (call->head.headers != NULL) {
        report_head(call);
    } else if (evbuffer_get_length(call->piece) > 0) {
        report_piece(call);
    } else if (call->finished) {
        g_autoptr(GError) error = g_steal_pointer(&call->error);
        HttpDoneFunc on_done = call->on_done;
        void *done_data = call->data;
        http_call_cancel(call);
        on_done(error, done_data);
    }
}

/* Hadoop's, when it knows of no active one, says 200, and asks a browser to come again. */
static bool is_from_standby(struct evhttp_request *reply)
{
    return evhttp_request_get_response_code(reply) == STATUS_TEMPORARY_REDIRECT ||
           evhttp_find_header(evhttp_request_get_input_headers(reply), "Refresh") != NULL;
}

/* Both Hadoop's NodeManager and Weft's mark it so. */
static bool leads_to_log_server(struct evhttp_request *reply)
{
    const char *location = evhttp_find_header(evhttp_request_get_input_headers(reply), "Location");
    return location != NULL && strstr(location, "redirected_from_node=true") != NULL;
}

static bool is_challenge(const HttpCall *call, struct evhttp_request *reply)
{
    const char *way =
        evhttp_find_header(evhttp_request_get_input_headers(reply), "WWW-Authenticate");
    return call->may_log_in && evhttp_request_get_response_code(reply) == STATUS_UNAUTHORIZED &&
           way != NULL && g_ascii_strncasecmp(way, NEGOTIATE, strlen(NEGOTIATE)) == 0;
}

static bool is_success(const HttpCall *call, struct evhttp_request *reply)
{
    return call->on_head != NULL
               ? !is_challenge(call, reply)
               : evhttp_request_get_response_code(reply) / 100 == 2 && !is_from_standby(reply);
}

static ErrorCode code_for_status(int status)
{
    switch (status) {
    case STATUS_BAD_REQUEST:
        return ERROR_INVALID;
    case STATUS_UNAUTHORIZED:
    case STATUS_FORBIDDEN:
        return ERROR_DENIED;
    case STATUS_NOT_FOUND:
        return ERROR_NOT_FOUND;
    case STATUS_NOT_IMPLEMENTED:
        return ERROR_UNSUPPORTED;
    case STATUS_UNAVAILABLE:
        return ERROR_STANDBY;
    default:
        return ERROR_FAILED;
    }
}

static GError *refusal_error(HttpCall *call, struct evhttp_request *reply)
{
    if (leads_to_log_server(reply)) {
        return server_error(call, ERROR_NOT_FOUND, "the node has no such log");
    }
    if (is_from_standby(reply)) {
        return server_error(call, ERROR_STANDBY, "it is a standby");
    }
    int status = evhttp_request_get_response_code(reply);
    int code = (int)code_for_status(status);
    json_auto_t *body = json_loadb((const char *)evbuffer_pullup(call->refusal, -1),
                                   evbuffer_get_length(call->refusal), 0, NULL);
    const char *message = NULL;
    if (json_unpack(body, "{s{ss}}", "RemoteException", "message", &message) == 0) {
        return g_error_new_literal(WEFT_ERROR, code, message);
    }
    return g_error_new(WEFT_ERROR, code, "%s://%s%s: status %d %s", http_agent_scheme(call->agent),
                       host_port_text(&call->server).text, call->target, status,
                       evhttp_request_get_response_code_line(reply));
}

static void on_body(struct evhttp_request *reply, void *data)
{
    HttpCall *call = data;
    struct evbuffer *input = evhttp_request_get_input_buffer(reply);
    if (is_success(call, reply)) {
        evbuffer_add_buffer(call->piece, input);
        timer_soon(call->report);
    } else if (evbuffer_get_length(call->refusal) < MAX_REFUSAL_BYTES) {
        evbuffer_add_buffer(call->refusal, input);
    }
}

static void on_trouble(enum evhttp_request_error kind, void *data)
{
    HttpCall *call = data;
    call->trouble = kind == EVREQ_HTTP_TIMEOUT ? "no answer in time"
                    : kind == EVREQ_HTTP_EOF   ? "the connection was closed before the reply ended"
                                               : "the reply is not HTTP";
}

/* What TLS has refused would be refused again, so that is not for trying again. */
static void fail_without_reply(HttpCall *call)
{
    const char *fault = socket_tls_fault(socket_of(call));
    if (fault == NULL) {
        give_up(call, call->trouble);
        return;
    }
    bool is_certificate =
        tls_certificate_fault(bufferevent_openssl_get_ssl(socket_of(call))) != NULL;
    g_autofree char *what = is_certificate
                                ? g_strdup_printf("its certificate is refused: %s; see %s", fault,
                                                  setting_name(SETTING_TLS_CLIENT_TRUST))
                                : g_strdup_printf("TLS has failed: %s", fault);
    finish(call, server_error(call, ERROR_CONFIG, what));
}

static void on_reply(struct evhttp_request *reply, void *data)
{
    HttpCall *call = data;
    if (reply == NULL || evhttp_request_get_response_code(reply) == 0) {
        fail_without_reply(call);
    } else if (is_challenge(call, reply)) {
        call->is_challenged = true;
        timer_soon(call->report);
    } else {
        finish(call, is_success(call, reply) ? NULL : refusal_error(call, reply));
    }
}

/* evhttp lets a lone carriage return through, at which another reader may end the line. */
static bool is_header_text(const char *value)
{
    return strpbrk(value, "\r\n") == NULL;
}

static int note_head(struct evhttp_request *reply, void *data)
{
    HttpCall *call = data;
    int status = evhttp_request_get_response_code(reply);
    if (status < STATUS_OK || status > LAST_STATUS) {
        give_up(call, "the reply's status is not from 200 to 599");
        return -1;
    }
    if (is_challenge(call, reply)) {
        return 0;
    }
    call->head = (HttpHead){status, string_table_new(g_free, g_free)};
    const struct evkeyval *header = evhttp_request_get_input_headers(reply)->tqh_first;
    for (; header != NULL; header = header->next.tqe_next) {
        if (is_header_text(header->value)) {
            g_hash_table_insert(call->head.headers, g_ascii_strdown(header->key, -1),
                                g_strdup(header->value));
        }
    }
    timer_soon(call->report);
    return 0;
}

static bool open_connection(HttpCall *call, GError **error)
{
    SSL *session = NULL;
    if (call->agent != NULL &&
        !http_agent_connect(call->agent, call->server.host, &session, error)) {
        return false;
    }
    if (session != NULL && call->is_anonymous) {
        tls_stay_anonymous(session);
    }
    struct event_base *base = loop_base(call->loop);
    HostPort numeric = socket_address_numeric(&call->address);
    struct timeval idle = {.tv_sec = call->idle_ms / 1000, .tv_usec = call->idle_ms % 1000 * 1000};
    call->connection = evhttp_connection_base_bufferevent_new(
        base, NULL,
        session != NULL ? socket_new_tls(base, session, BUFFEREVENT_SSL_CONNECTING) : NULL,
        numeric.host, numeric.port);
    evhttp_connection_set_timeout_tv(call->connection, &idle);
    evhttp_connection_set_max_headers_size(call->connection, HTTP_MAX_HEADER_BYTES);
    if (call->source != NULL) {
        evhttp_connection_set_local_address(call->connection, call->source);
    }
    evbuffer_add_cb(bufferevent_get_input(socket_of(call)), on_input, call);
    return true;
}

static struct evhttp_request *compose_request(HttpCall *call, const char *authorization)
{
    struct evhttp_request *request = evhttp_request_new(on_reply, call);
    evhttp_request_set_chunked_cb(request, on_body);
    evhttp_request_set_error_cb(request, on_trouble);
    if (call->on_head != NULL) {
        evhttp_request_set_header_cb(request, note_head);
    }
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Host", host_port_text(&call->server).text);
    evhttp_add_header(headers, "Connection", "close");
    if (authorization != NULL) {
        evhttp_add_header(headers, "Authorization", authorization);
    }
    for (const char *const *pair = call->headers; pair[0] != NULL; pair += 2) {
        if (pair[1] != NULL && is_header_text(pair[1])) {
            evhttp_add_header(headers, pair[0], pair[1]);
        }
    }
    if (call->method == EVHTTP_REQ_PUT && g_bytes_get_size(call->body) > 0) {
        evbuffer_add(evhttp_request_get_output_buffer(request), g_bytes_get_data(call->body, NULL),
                     g_bytes_get_size(call->body));
    }
    return request;
}

static void send_request(HttpCall *call, const char *authorization)
{
    GError *error = NULL;
    if (!open_connection(call, &error)) {
        finish(call, error);
    } else if (evhttp_make_request(call->connection, compose_request(call, authorization),
                                   call->method, call->target) != 0) {
        on_reply(NULL, call);
    }
}

/* Logging in */

static void fail_to_log_in(HttpCall *call, const GError *cause)
{
    g_autofree char *what = g_strdup_printf("cannot log in by SPNEGO: %s", cause->message);
    finish(call, server_error(call, error_code(cause), what));
}

static void on_ticket(Blob token, const GError *error, void *data)
{
    HttpCall *call = data;
    if (error != NULL) {
        fail_to_log_in(call, error);
        return;
    }
    g_autofree char *text = g_base64_encode(token.data, token.len);
    g_autofree char *authorization = g_strconcat(NEGOTIATE " ", text, NULL);
    send_request(call, authorization);
}

static void log_in(HttpCall *call)
{
    call->is_challenged = false;
    call->may_log_in = false;
    disconnect(call);
    evbuffer_drain(call->refusal, evbuffer_get_length(call->refusal));
    g_autoptr(GError) error = NULL;
    call->exchange = http_agent_negotiate(call->agent, call->server.host, &error);
    if (call->exchange == NULL) {
        fail_to_log_in(call, error);
    } else {
        kerberos_context_step(call->exchange, call->loop, (Blob){0}, on_ticket, call);
    }
}

/* Beginning */

static void on_resolved(const SocketAddress *address, const GError *error, void *data)
{
    HttpCall *call = data;
    call->lookup = NULL;
    if (error != NULL) {
        finish(call, g_error_copy(error));
        return;
    }
    call->address = *address;
    send_request(call, NULL);
}

static HttpCall *call_new(Loop *loop, const HttpGet *get, HttpPieceFunc on_piece,
                          HttpDoneFunc on_done, void *data)
{
    static const char *const HEADERS[] = {"Accept", "application/json, */*;q=0.5", NULL};
    HttpCall *call = g_new(HttpCall, 1);
    *call = (HttpCall){
        .loop = loop,
        .server = get->server,
        .target = g_strdup(get->target),
        .idle_ms = get->idle_ms,
        .agent = get->agent,
        .method = EVHTTP_REQ_GET,
        .headers = HEADERS,
        .is_anonymous = get->is_anonymous,
        .may_log_in = get->agent != NULL && !get->is_anonymous,
        .on_piece = on_piece,
        .on_done = on_done,
        .data = data,
        .report = timer_new(loop, report, call),
        .piece = evbuffer_new(),
        .refusal = evbuffer_new(),
        .trouble = "cannot connect",
    };
    return call;
}

HttpCall *http_get(Loop *loop, Resolver *resolver, const HttpGet *get, HttpPieceFunc on_piece,
                   HttpDoneFunc on_done, void *data)
{
    HttpCall *call = call_new(loop, get, on_piece, on_done, data);
    call->lookup = resolver_lookup(resolver, &call->server, on_resolved, call);
    return call;
}

/* Forwarding */

HttpCall *call_forward(Loop *loop, const Forward *forward, void *data)
{
    HttpCall *call = call_new(loop, forward->get, forward->on_piece, forward->on_done, data);
    call->on_head = forward->on_head;
    call->address = *forward->address;
    call->source = forward->source;
    call->method = forward->method;
    call->headers = forward->headers;
    call->body = forward->body;
    send_request(call, NULL);
    return call;
}

void call_set_reading(HttpCall *call, bool is_reading)
{
    if (!call->finished) {
        (is_reading ? bufferevent_enable : bufferevent_disable)(socket_of(call), EV_READ);
    }
}
