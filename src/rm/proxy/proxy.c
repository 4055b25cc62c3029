#include "rm/proxy/proxy.h"

#include "conf/web.h"
#include "os/log.h"
#include "rm/apps.h"
#include "rm/proxy/signposts.h"
#include "rm/proxy/visit.h"
#include "rm/rest/rest.h"

#include <string.h>

struct WebProxy {
    Doorway doorway;
    HttpServer *own_server; /* which gives the pages an origin of their own; may be NULL */
    uint16_t own_port;
    bool is_port_set; /* if not, the kernel has chosen it, and only browsers are sent there */
};

static bool names_a_resourcemanager(const RmDaemon *daemon, const HostPort *address)
{
    for (size_t i = 0; i < conf_rm_count(daemon->conf); i++) {
        HostPort web = conf_rm_address(daemon->conf, i, conf_rm_web(daemon->conf));
        if (web.port == address->port && g_ascii_strcasecmp(web.host, address->host) == 0) {
            return true;
        }
    }
    return false;
}

static bool has_separate_server(const RmDaemon *daemon)
{
    if (!conf_is_set(daemon->conf, SETTING_PROXY_ADDRESS)) {
        return false;
    }
    HostPort address = conf_address(daemon->conf, SETTING_PROXY_ADDRESS);
    return !names_a_resourcemanager(daemon, &address);
}

HostPort web_proxy_address(const RmDaemon *daemon)
{
    return has_separate_server(daemon) ? conf_address(daemon->conf, SETTING_PROXY_ADDRESS)
                                       : daemon->addresses[PORT_WEB];
}

/* Masters let in only the address by which they know the proxy, and a machine may have several. */
static void find_own_address(const RmDaemon *daemon, Doorway *doorway)
{
    HostPort own = daemon->addresses[PORT_WEB];
    own.port = 0;
    if (!socket_address_resolve(&own, &doorway->own, NULL)) {
        /* Any that is not loopback, since nothing shows that this daemon is there. */
        doorway->own =
            (SocketAddress){.v4 = {.sin_family = AF_INET, .sin_addr.s_addr = INADDR_BROADCAST}};
        return;
    }
    doorway->source = socket_address_numeric(&doorway->own);
    doorway->has_source = net_check_listen(&doorway->source, NULL);
}

static bool open_own_port(WebProxy *proxy, RmDaemon *daemon, GError **error)
{
    HostPort address =
        conf_rm_listen_address(daemon->conf, daemon->self, conf_rm_web(daemon->conf));
    address.port = proxy->own_port;
    proxy->own_server = rest_proxy_server_new(daemon, &address, error);
    proxy->own_port = address.port;
    if (proxy->own_server == NULL) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_PROXY_PORT));
    }
    return proxy->own_server != NULL;
}

WebProxy *web_proxy_new(RmDaemon *daemon, GError **error)
{
    const Conf *conf = daemon->conf;
    WebProxy *proxy = g_new0(WebProxy, 1);
    proxy->own_port = (uint16_t)conf_int(conf, SETTING_PROXY_PORT);
    proxy->is_port_set = proxy->own_port != 0;
    bool has_logins = http_guard_demands_spnego(daemon->web_guard);
    proxy->doorway = (Doorway){
        .relay = http_relay_new(daemon->loop),
        .patience_ms = conf_bool(conf, SETTING_PROXY_TIMEOUT_ENABLED)
                           ? (int)conf_positive(conf, SETTING_PROXY_TIMEOUT_MS)
                           : HTTP_MAX_REPLY_MS,
        .agent = conf_is_https(conf) ? daemon->web_agent : NULL,
        .confines = has_logins || !proxy->is_port_set,
    };
    find_own_address(daemon, &proxy->doorway);
    if ((proxy->is_port_set || has_logins) && !open_own_port(proxy, daemon, error)) {
        g_clear_pointer(&proxy, web_proxy_free);
    } else if (has_logins && !proxy->is_port_set) {
        log_info("Browsers get applications' pages at port %d, apart from the API; %s fixes it",
                 proxy->own_port, setting_name(SETTING_PROXY_PORT));
    }
    return proxy;
}

void web_proxy_free(WebProxy *proxy)
{
    if (proxy != NULL) {
        http_server_free(proxy->own_server);
        http_relay_free(proxy->doorway.relay);
        g_free(proxy);
    }
}

/* Serving */

/* The target after its first `count` segments. */
static const char *target_after(const HttpRequest *request, int count)
{
    const char *rest = http_target(request);
    for (int i = 0; i < count; i++) {
        rest += strspn(rest, "/");
        rest += strcspn(rest, "/?");
    }
    return rest;
}

/* The server as the caller has reached it. */
static HostPort reached_address(const HttpRequest *request)
{
    HostPort address = {0};
    host_port_parse(strrchr(http_origin(request), '/') + 1, NET_PORT_REQUIRED, &address, NULL);
    return address;
}

static void send_to(HttpRequest *request, const HostPort *server)
{
    http_redirect(request, STATUS_TEMPORARY_REDIRECT,
                  arena_printf(http_arena(request), "%s://%s%s", http_scheme(request),
                               host_port_text(server).text, http_target(request)));
}

/* A browser asks for a page's parts without user.name. */
static void remember_caller(HttpRequest *request, const char *base)
{
    if (http_login(request) == HTTP_LOGIN_SIMPLE && http_real_user(request) == NULL &&
        http_query(request, "user.name") != NULL) {
        g_autofree char *user = g_uri_escape_string(http_user(request), NULL, FALSE);
        http_set_header(request, "Set-Cookie",
                        arena_printf(http_arena(request), "%s=%s; Path=%s; HttpOnly; SameSite=Lax",
                                     HTTP_USER_COOKIE, user, base));
    }
}

static void send_to_app_page(HttpRequest *request, const RmDaemon *daemon, const App *app)
{
    Arena *arena = http_arena(request);
    const char *origin = "";
    if (daemon->web_proxy->own_port != 0) {
        HostPort web = reached_address(request);
        web.port = daemon->addresses[PORT_WEB].port;
        origin = arena_printf(arena, "%s://%s", http_scheme(request), host_port_text(&web).text);
    }
    http_redirect(request, STATUS_FOUND,
                  arena_printf(arena, "%s/cluster/app/%s%s", origin, app_id_text(app->id).text,
                               signpost_caller(request)));
}

/*
 * A script may follow a redirect wherever it leads, so one to this origin would let a page that is
 * still open read the API. A browser knows many spellings of a numeric address.
 */
static bool may_be_own_origin(const HttpRequest *request, const HostPort *server)
{
    HostPort reached = reached_address(request);
    return server->port == reached.port &&
           (g_ascii_strcasecmp(server->host, reached.host) == 0 ||
            g_ascii_isdigit(server->host[0]) || strchr(server->host, ':') != NULL);
}

/* A page can read its own address. */
static bool check_no_token_shows(const HttpRequest *request, GError **error)
{
    return !http_is_from_browser(request) || http_query(request, "delegation") == NULL ||
           fail(error, ERROR_INVALID,
                "a browser may not open an application's page with a token in its address");
}

static bool serve(HttpRequest *request, ResourceManager *rm, bool is_inert, GError **error)
{
    Arena *arena = http_arena(request);
    AppId id;
    const App *app =
        app_id_parse(http_segment(request, "app"), &id, error) ? rm_find_app(rm, id, error) : NULL;
    if (app == NULL) {
        return false;
    }
    const Attempt *attempt = app_attempt(app);
    Visit visit = {.base = arena_printf(arena, PROXY_PATH "%s", app_id_text(app->id).text),
                   .is_inert = is_inert};
    bool is_running = attempt != NULL && attempt->state == ATTEMPT_RUNNING;
    bool has_unregistered = attempt != NULL && (attempt->state == ATTEMPT_FINISHING ||
                                                attempt->state == ATTEMPT_FINISHED);
    if (!(is_running || has_unregistered) ||
        !page_parse(attempt->tracking_url, http_scheme(request), arena, &visit.home) ||
        (has_unregistered && may_be_own_origin(request, &visit.home.server))) {
        send_to_app_page(request, rm->daemon, app);
        return true;
    }
    if (!page_below(&visit.home, target_after(request, 2), arena, &visit.asked, error)) {
        return false;
    }
    if (has_unregistered) {
        http_redirect(request, STATUS_FOUND, page_url(&visit.asked, arena));
        return true;
    }
    remember_caller(request, visit.base);
    return check_no_token_shows(request, error) &&
           visit_start(&rm->daemon->web_proxy->doorway, request, &visit, error);
}

bool web_proxy_serve(HttpRequest *request, void *rm, GError **error)
{
    return serve(request, rm, false, error);
}

bool web_proxy_enter(HttpRequest *request, void *rm, GError **error)
{
    const RmDaemon *daemon = ((ResourceManager *)rm)->daemon;
    const WebProxy *proxy = daemon->web_proxy;
    HostPort reached = reached_address(request);
    HostPort separate = web_proxy_address(daemon);
    /* The setting may be one more name of this very server. */
    if (has_separate_server(daemon) &&
        (separate.port != reached.port || g_ascii_strcasecmp(separate.host, reached.host) != 0)) {
        send_to(request, &separate);
        return true;
    }
    if (proxy->is_port_set || (proxy->own_server != NULL && http_is_from_browser(request))) {
        reached.port = proxy->own_port;
        send_to(request, &reached);
        return true;
    }
    return serve(request, rm, proxy->own_server != NULL, error);
}

bool web_proxy_take_back(HttpRequest *request, G_GNUC_UNUSED void *rm, GError **error)
{
    AppId id;
    if (!app_id_parse(http_segment(request, "app"), &id, error)) {
        return false;
    }
    http_redirect(request, STATUS_TEMPORARY_REDIRECT,
                  arena_printf(http_arena(request), PROXY_PATH "%s%s", app_id_text(id).text,
                               target_after(request, 3)));
    return true;
}
