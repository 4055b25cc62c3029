/* The gate between a request and its handler. */
#include "http/internal.h"

#include "conf/web.h"
#include "http/guard_parts.h"
#include "os/refusals.h"

#include <string.h>

static const struct {
    const char *name;
    unsigned commands;
} methods[] = {
    [METHOD_GET] = {"GET", EVHTTP_REQ_GET | EVHTTP_REQ_HEAD},
    [METHOD_POST] = {"POST", EVHTTP_REQ_POST},
    [METHOD_PUT] = {"PUT", EVHTTP_REQ_PUT},
    [METHOD_DELETE] = {"DELETE", EVHTTP_REQ_DELETE},
};

static const char *requested_path(const HttpRequest *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request->wire));
    return path != NULL ? path : "/";
}

bool http_anyone(HttpRequest *request G_GNUC_UNUSED, void *context G_GNUC_UNUSED,
                 GError **error G_GNUC_UNUSED)
{
    return true;
}

bool http_unsupported(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "Weft does not support %s", requested_path(request));
}

/* On success, the request's captures are those of this pattern. */
static bool match_pattern(HttpRequest *request, const char *pattern)
{
    g_array_set_size(request->captures, 0);
    for (guint i = 0; i < request->path->len; i++) {
        const char *segment = request->path->pdata[i];
        pattern += strspn(pattern, "/");
        size_t length = strcspn(pattern, "/");
        if (*pattern == '*') {
            return true;
        }
        if (*pattern == '{') {
            const char *name = arena_printf(request->arena, "%.*s", (int)length - 2, pattern + 1);
            Parameter capture = {name, segment};
            g_array_append_val(request->captures, capture);
        } else if (strncmp(pattern, segment, length) != 0 || segment[length] != '\0') {
            return false;
        }
        pattern += length;
    }
    return pattern[strspn(pattern, "/*")] == '\0';
}

static const HttpRoute *find_route(HttpRequest *request, const HttpRoute *routes, size_t count,
                                   GError **error)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const HttpRoute *route = &routes[i];
        if (!match_pattern(request, route->pattern)) {
            continue;
        }
        if ((methods[route->method].commands & evhttp_request_get_command(request->wire)) != 0) {
            return route;
        }
        g_string_append_printf(allowed, "%s%s", allowed->len > 0 ? ", " : "",
                               methods[route->method].name);
    }
    if (allowed->len == 0) {
        g_set_error(error, WEFT_ERROR, ERROR_NOT_FOUND, "Weft serves nothing at %s",
                    requested_path(request));
    } else {
        http_set_header(request, "Allow", allowed->str);
        g_set_error(error, WEFT_ERROR, ERROR_NO_SUCH_METHOD, "%s takes only %s",
                    requested_path(request), allowed->str);
    }
    return NULL;
}

/* Any other name could be a stranger's, which its DNS has just pointed at this server. */
static bool is_own_host(const HttpService *service, const char *authority)
{
    HostPort address;
    if (!host_port_parse(authority, 80, &address, NULL)) {
        return false;
    }
    return g_hostname_is_ip_address(address.host) ||
           g_ascii_strcasecmp(address.host, "localhost") == 0 ||
           g_ascii_strcasecmp(address.host, g_get_host_name()) == 0 ||
           (service->public_host != NULL &&
            g_ascii_strcasecmp(address.host, service->public_host) == 0);
}

/* A browser names the calling page's origin in every POST and PUT. Other clients name none. */
static bool check_origin(const HttpService *service, const HttpRequest *request, GError **error)
{
    const char *origin = http_header(request, "Origin");
    if (origin == NULL) {
        return true;
    }
    const char *host = http_header(request, "Host");
    const char *separator = strstr(origin, "://");
    if (host != NULL && separator != NULL &&
        g_ascii_strcasecmp(separator + strlen("://"), host) == 0 && is_own_host(service, host)) {
        return true;
    }
    return fail(error, ERROR_DENIED, "a page of another site (%s) may not change anything here",
                origin);
}

static void dispatch(void *data);

/*
 * Parsed, a body can take a hundred times its size, so that is done only for a change that has been
 * admitted. The request then comes through the gate again, since the context may have gone.
 */
static bool handle(HttpRequest *request, void *context, GError **error)
{
    return (request->route->method != METHOD_GET && body_prepare(request, dispatch)) ||
           request->route->handle(request, context, error);
}

bool http_route(HttpRequest *request, const HttpRoute *routes, size_t count, void *context,
                GError **error)
{
    const HttpRoute *route = find_route(request, routes, count, error);
    request->route = route;
    return route != NULL &&
           (route->method == METHOD_GET || (check_origin(request->service, request, error) &&
                                            login_check_may_change(request, error))) &&
           route->access(request, context, error) && handle(request, context, error);
}

const HttpRoute *http_matched_route(const HttpRequest *request)
{
    return request->route;
}

static bool has_route(const HttpService *service, HttpRequest *request)
{
    for (size_t i = 0; i < service->route_count; i++) {
        if (match_pattern(request, service->routes[i].pattern)) {
            return true;
        }
    }
    return false;
}

bool http_check_anyone_may_inspect(const HttpRequest *request, const Conf *conf, GError **error)
{
    return !conf_only_admins_inspect(conf) ||
           fail(error, ERROR_DENIED, "%s is not in %s, as %s demands", request->user,
                setting_name(SETTING_ADMIN_ACL), setting_name(SETTING_HTTP_ADMINS_INSPECT));
}

static bool may_act_for_user(const HttpRequest *request, ProxyCheck check, GError **error)
{
    const HttpService *service = request->service;
    RpcCaller caller = {
        .user = request->user, .real_user = request->real_user, .groups = http_groups(request)};
    HostPort peer = {0};
    g_strlcpy(peer.host, request->peer, sizeof peer.host);
    return socket_address_from_numeric(&peer, &caller.address)
               ? check(service->proxy_users(service->context), &caller, error)
               : fail(error, ERROR_DENIED, "a proxy user cannot call from %s", peer.host);
}

static bool check_proxy_user(const HttpRequest *request, ProxyCheck check, GError **error)
{
    if (request->real_user == NULL || may_act_for_user(request, check, error)) {
        return true;
    }
    log_refusal(request->peer, "Refusing an HTTP request of %s: %s", request->peer,
                (*error)->message);
    return false;
}

static void dispatch(void *data)
{
    HttpRequest *request = data;
    const HttpService *service = request->service;
    g_autoptr(GError) error = NULL;
    bool is_served =
        service->otherwise != NULL && !has_route(service, request)
            ? service->otherwise(request, service->context, &error)
            : http_route(request, service->routes, service->route_count, service->context, &error);
    if (!is_served) {
        http_reply_error(request, error);
    }
}

static void on_groups(const char *const *groups, void *data)
{
    HttpRequest *request = data;
    request->lookup = NULL;
    request->groups = g_strdupv((char **)groups);
    g_autoptr(GError) error = NULL;
    if (!check_proxy_user(request, proxy_users_check, &error)) {
        http_reply_error(request, error);
    } else if (request_only_logs_in(request)) {
        http_reply(request, STATUS_OK);
    } else {
        dispatch(request);
    }
}

/* A false proxy is refused first, or anyone could fill the look-ups with names. */
static void look_up_groups(HttpRequest *request)
{
    g_autoptr(GError) error = NULL;
    if (!check_proxy_user(request, proxy_users_screen, &error)) {
        http_reply_error(request, error);
        return;
    }
    request->lookup =
        groups_lookup(request->service->groups, request->user, on_groups, request, &error);
    if (request->lookup == NULL) {
        http_reply_error_as(request, STATUS_UNAVAILABLE, error);
    }
}

/* Goes on now, or once the system has named the caller's groups. */
static void find_groups(HttpRequest *request)
{
    Groups *groups = request->service->groups;
    const char *const *known = groups != NULL ? groups_known(groups, request->user) : NULL;
    if (groups == NULL || known != NULL) {
        on_groups(known, request);
    } else {
        look_up_groups(request);
    }
}

/* A master may register any address as its page's, and so also a daemon's. */
static bool check_not_proxied(const HttpRequest *request, GError **error)
{
    return g_strcmp0(http_header(request, "Via"), HTTP_VIA_PROXY) != 0 ||
           fail(error, ERROR_DENIED, "the web proxy leads to applications' pages, not to Weft's");
}

static const char *method_name(const HttpRequest *request)
{
    unsigned command = evhttp_request_get_command(request->wire);
    for (size_t i = 0; command != EVHTTP_REQ_HEAD && i < G_N_ELEMENTS(methods); i++) {
        if (methods[i].commands & command) {
            return methods[i].name;
        }
    }
    return command == EVHTTP_REQ_HEAD ? "HEAD" : "OPTIONS";
}

/* The header shows that a page of this origin has sent it. So does Origin, for the web UI's. */
static bool check_csrf_header(const HttpRequest *request, GError **error)
{
    const HttpGuard *guard = request->service->guard;
    const char *agent = http_header(request, "User-Agent");
    if (guard == NULL || guard->csrf_browsers == NULL || agent == NULL ||
        !g_regex_match(guard->csrf_browsers, agent, 0, NULL) ||
        g_strv_contains(guard->csrf_free_methods, method_name(request)) ||
        http_header(request, guard->csrf_header) != NULL) {
        return true;
    }
    return (http_header(request, "Origin") != NULL &&
            check_origin(request->service, request, NULL)) ||
           fail(error, ERROR_INVALID, "a browser's %s needs the header %s, against forgery",
                method_name(request), guard->csrf_header);
}

void router_admit(HttpRequest *request)
{
    const HttpService *service = request->service;
    request->observe = service->observe;
    request->observer_context = service->context;
    g_autoptr(GError) error = NULL;
    if (check_not_proxied(request, &error) && check_csrf_header(request, &error)) {
        find_groups(request);
    } else {
        http_reply_error(request, error);
    }
}

static void add_operators_headers(HttpRequest *request)
{
    const HttpGuard *guard = request->service->guard;
    for (guint i = 0; guard != NULL && i < guard->headers->len; i += 2) {
        http_set_header(request, guard->headers->pdata[i], guard->headers->pdata[i + 1]);
    }
}

void router_serve(const HttpService *service, HttpRequest *request)
{
    g_autoptr(GError) error = NULL;
    request->service = service;
    add_operators_headers(request);
    if (request_decode(request, &error)) {
        login_begin(request);
    } else {
        http_reply_error(request, error);
    }
}
