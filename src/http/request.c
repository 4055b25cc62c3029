#include "http/internal.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <stdlib.h>
#include <string.h>

bool media_type_is(const char *value, const char *type)
{
    size_t length = strcspn(value, "; \t");
    return length == strlen(type) && g_ascii_strncasecmp(value, type, length) == 0;
}

bool media_type_is_xml(const char *value)
{
    return media_type_is(value, "application/xml") || media_type_is(value, "text/xml");
}

/* JSON, unless the header gives XML more weight than JSON, and no less than "anything". */
static Format preferred_format(const char *accept)
{
    double json = 0;
    double xml = 0;
    double anything = 0;
    g_auto(GStrv) ranges = g_strsplit(accept != NULL ? accept : "", ",", -1);
    for (char **range = ranges; *range != NULL; range++) {
        const char *quality = strstr(g_strstrip(*range), "q=");
        double weight = quality != NULL ? g_ascii_strtod(quality + 2, NULL) : 1;
        if (media_type_is_xml(*range)) {
            xml = MAX(xml, weight);
        } else if (media_type_is(*range, "application/json")) {
            json = weight;
        } else if (media_type_is(*range, "*/*")) {
            anything = weight;
        }
    }
    return xml > json && xml >= anything ? FORMAT_XML : FORMAT_JSON;
}

HttpRequest *request_new(Loop *loop, struct evhttp_request *wire, HttpRequest **holder)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(wire);
    HttpRequest *request = g_new(HttpRequest, 1);
    *request = (HttpRequest){
        .wire = wire,
        .holder = holder,
        .loop = loop,
        .arena = arena_new(),
        .path = g_ptr_array_new(),
        .query = g_array_new(false, false, sizeof(Parameter)),
        .captures = g_array_new(false, false, sizeof(Parameter)),
        .body = g_bytes_new(evbuffer_pullup(body, -1), evbuffer_get_length(body)),
    };
    struct evhttp_connection *connection = evhttp_request_get_connection(wire);
    request->is_encrypted =
        bufferevent_openssl_get_ssl(evhttp_connection_get_bufferevent(connection)) != NULL;
    request->content_type = arena_strdup(request->arena, http_header(request, "Content-Type"));
    request->format = preferred_format(http_header(request, "Accept"));
    request->writer = writer_new(request->format);
    *holder = request;
    return request;
}

void request_free(HttpRequest *request)
{
    if (request->holder != NULL) {
        *request->holder = NULL;
    }
    if (request->slices.free_state != NULL) {
        request->slices.free_state(request->slices.state);
    }
    timer_free(request->slices.timer);
    login_end(request);
    groups_lookup_cancel(request->lookup);
    g_strfreev(request->groups);
    writer_free(request->writer);
    job_abandon(request->parsing);
    g_clear_error(&request->body_error);
    json_decref(request->json);
    g_bytes_unref(request->body);
    g_array_unref(request->captures);
    g_array_unref(request->query);
    g_ptr_array_unref(request->path);
    arena_free(request->arena);
    g_free(request);
}

void request_disconnect(HttpRequest *request)
{
    /* evhttp frees a request with its connection, unless the peer left while the reply was due. */
    if (evhttp_request_get_connection(request->wire) == NULL) {
        evhttp_request_free(request->wire);
    }
    request->wire = NULL;
    request->holder = NULL;
    if (request->slices.timer != NULL || request->exchange != NULL || request->lookup != NULL ||
        request->parsing != NULL) {
        request_free(request);
    }
}

/* Decoding */

bool request_unescape(HttpRequest *request, const char *escaped, bool plus_is_space,
                      const char **text, GError **error)
{
    size_t size = 0;
    char *decoded = evhttp_uridecode(escaped, plus_is_space, &size);
    *text = arena_strdup(request->arena, decoded);
    free(decoded);
    return strlen(*text) == size || fail(error, ERROR_INVALID, "the URL holds a NUL character");
}

static bool decode_path(HttpRequest *request, const char *path, GError **error)
{
    g_auto(GStrv) segments = g_strsplit(path != NULL ? path : "", "/", -1);
    for (char **escaped = segments; *escaped != NULL; escaped++) {
        const char *segment = NULL;
        if (!request_unescape(request, *escaped, false, &segment, error)) {
            return false;
        }
        if (*segment != '\0') {
            g_ptr_array_add(request->path, (char *)segment);
        }
    }
    return true;
}

static bool decode_query(HttpRequest *request, const char *query, GError **error)
{
    g_auto(GStrv) pairs = g_strsplit(query != NULL ? query : "", "&", -1);
    for (char **pair = pairs; *pair != NULL; pair++) {
        char *equals = strchr(*pair, '=');
        if (equals == NULL || equals[1] == '\0') {
            continue;
        }
        *equals = '\0';
        Parameter parameter;
        if (!request_unescape(request, *pair, true, &parameter.name, error) ||
            !request_unescape(request, equals + 1, true, &parameter.value, error)) {
            return false;
        }
        g_array_append_val(request->query, parameter);
    }
    return true;
}

/* From the Host header; without a usable one, the address at which the connection arrived. */
static void decode_origin(HttpRequest *request)
{
    const char *host = http_header(request, "Host");
    HostPort address;
    if (host == NULL || !host_port_parse(host, request->is_encrypted ? 443 : 80, &address, NULL)) {
        struct evhttp_connection *connection = evhttp_request_get_connection(request->wire);
        SocketAddress local = {0};
        socklen_t size = sizeof local;
        getsockname(bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), &local.any,
                    &size);
        address = socket_address_numeric(&local);
    }
    request->origin = arena_printf(request->arena, "%s://%s", http_scheme(request),
                                   host_port_text(&address).text);
}

static void decode_peer(HttpRequest *request)
{
    char *address = NULL;
    uint16_t port = 0;
    evhttp_connection_get_peer(evhttp_request_get_connection(request->wire), &address, &port);
    request->peer = arena_strdup(request->arena, address);
}

/* evhttp lets through what no URL may hold, even a carriage return. */
static void decode_target(HttpRequest *request, const char *path, const char *query)
{
    path = path != NULL ? path : "";
    g_autofree char *raw =
        g_strconcat(*path == '/' ? "" : "/", path, query != NULL ? "?" : NULL, query, NULL);
    g_autofree char *escaped =
        g_uri_escape_string(raw, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "?%", false);
    request->target = arena_strdup(request->arena, escaped);
}

bool request_decode(HttpRequest *request, GError **error)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request->wire);
    decode_origin(request);
    decode_peer(request);
    decode_target(request, evhttp_uri_get_path(uri), evhttp_uri_get_query(uri));
    return decode_path(request, evhttp_uri_get_path(uri), error) &&
           decode_query(request, evhttp_uri_get_query(uri), error);
}

bool request_only_logs_in(const HttpRequest *request)
{
    return evhttp_request_get_command(request->wire) == EVHTTP_REQ_OPTIONS;
}

/* What handlers read */

static const char *find_parameter(const GArray *parameters, const char *name)
{
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = &g_array_index(parameters, Parameter, i);
        if (strcmp(parameter->name, name) == 0) {
            return parameter->value;
        }
    }
    return NULL;
}

const char *http_user(const HttpRequest *request)
{
    return request->user;
}

HttpLogin http_login(const HttpRequest *request)
{
    return request->login;
}

const char *http_principal(const HttpRequest *request)
{
    return request->principal != NULL ? request->principal : request->user;
}

const char *http_real_user(const HttpRequest *request)
{
    return request->real_user;
}

const char *const *http_groups(const HttpRequest *request)
{
    static const char *const none[] = {NULL};
    return request->groups != NULL ? (const char *const *)request->groups : none;
}

const char *http_peer(const HttpRequest *request)
{
    return request->peer;
}

const char *http_header(const HttpRequest *request, const char *name)
{
    return request->wire != NULL
               ? evhttp_find_header(evhttp_request_get_input_headers(request->wire), name)
               : NULL;
}

bool http_is_from_browser(const HttpRequest *request)
{
    const char *accept = http_header(request, "Accept");
    return accept != NULL && strstr(accept, "application/xhtml+xml") != NULL;
}

Arena *http_arena(HttpRequest *request)
{
    return request->arena;
}

const char *http_scheme(const HttpRequest *request)
{
    return request->is_encrypted ? "https" : "http";
}

const char *http_origin(const HttpRequest *request)
{
    return request->origin;
}

const char *http_target(const HttpRequest *request)
{
    return request->target;
}

const char *http_segment(const HttpRequest *request, const char *name)
{
    const char *segment = find_parameter(request->captures, name);
    g_assert(segment != NULL);
    return segment;
}

const char *http_query(const HttpRequest *request, const char *name)
{
    return find_parameter(request->query, name);
}

bool http_query_int(const HttpRequest *request, const char *name, int64_t min, int64_t max,
                    int64_t *value, GError **error)
{
    const char *text = http_query(request, name);
    if (text == NULL || g_ascii_string_to_signed(text, 10, min, max, value, NULL)) {
        return true;
    }
    return fail(error, ERROR_INVALID,
                "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                ", not '%s'",
                name, min, max, text);
}

GStrv http_query_list(const HttpRequest *request, const char *name)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (guint i = 0; i < request->query->len; i++) {
        const Parameter *parameter = &g_array_index(request->query, Parameter, i);
        if (strcmp(parameter->name, name) != 0) {
            continue;
        }
        g_auto(GStrv) items = g_strsplit(parameter->value, ",", -1);
        for (char **item = items; *item != NULL; item++) {
            if (*g_strstrip(*item) != '\0') {
                g_strv_builder_add(list, *item);
            }
        }
    }
    return g_strv_builder_end(list);
}

bool http_query_choices(const HttpRequest *request, const char *name, const char *const *choices,
                        unsigned *chosen, GError **error)
{
    g_auto(GStrv) values = http_query_list(request, name);
    for (char **value = values; *value != NULL; value++) {
        unsigned i = 0;
        while (choices[i] != NULL && g_ascii_strcasecmp(*value, choices[i]) != 0) {
            i++;
        }
        if (choices[i] == NULL) {
            g_autofree char *known = g_strjoinv(", ", (char **)choices);
            return fail(error, ERROR_INVALID, "%s: '%s' is not one of %s", name, *value, known);
        }
        *chosen |= 1U << i;
    }
    return true;
}
