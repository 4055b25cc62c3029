#include "rm/proxy/logs.h"

#include "http/relay.h"
#include "rm/apps.h"
#include "rm/rest/rest.h"

enum {
    NODE_PATIENCE_MS = 30 * 1000,
};

static const char *const HEADERS[] = {"Accept", "application/json", NULL};

static bool find_node(const ResourceManager *rm, const char *name, HostPort *web, GError **error)
{
    HostPort id;
    if (!host_port_parse(name, NET_PORT_REQUIRED, &id, error)) {
        return false;
    }
    const Node *node = cluster_find_node(rm->cluster, id.host, id.port);
    if (node == NULL || !node_is_active(node)) {
        return fail(error, ERROR_NOT_FOUND, "no node %s is registered", name);
    }
    return host_port_set(web, node->host, node->http_port, error);
}

static bool fail_as_stranger(const HttpRequest *request, GError **error)
{
    return fail(error, ERROR_UNSUPPORTED,
                "%s does not answer as Weft's NodeManager does; try `weft logs`",
                http_segment(request, "node"));
}

/* Anything may register as a node, so its reply gets one of two types that no browser runs. */
static bool on_head(HttpRequest *request, const HttpHead *head, void *data G_GNUC_UNUSED,
                    GError **error)
{
    const char *node = http_segment(request, "node");
    if (head->status / 100 == STATUS_FOUND / 100) {
        return fail(error, ERROR_NOT_FOUND,
                    "%s has no such log; if it has been uploaded, `weft logs` reads it", node);
    }
    if ((http_login(request) == HTTP_LOGIN_KERBEROS || http_login(request) == HTTP_LOGIN_TOKEN) &&
        (head->status == STATUS_UNAUTHORIZED || head->status == STATUS_FORBIDDEN)) {
        return fail(
            error, ERROR_UNREACHABLE,
            "%s refuses the ResourceManager, whose user must be the node's own or in its %s", node,
            setting_name(SETTING_ADMIN_ACL));
    }
    const char *type = g_hash_table_lookup(head->headers, "content-type");
    bool is_json = type != NULL && g_str_has_prefix(type, "application/json");
    if (!is_json && (type == NULL || !g_str_has_prefix(type, "text/plain"))) {
        return fail_as_stranger(request, error);
    }
    http_set_header(request, "Content-Type",
                    is_json ? "application/json;charset=utf-8" : "text/plain;charset=utf-8");
    http_set_header(request, "Cache-Control", "no-cache");
    http_set_header(request, "X-Content-Type-Options", "nosniff");
    return true;
}

/* Weft's NodeManager lists even an application that it never had. */
static bool on_list_head(HttpRequest *request, const HttpHead *head, void *data, GError **error)
{
    return head->status == STATUS_NOT_FOUND ? fail_as_stranger(request, error)
                                            : on_head(request, head, data, error);
}

typedef struct {
    const char *parameters[3]; /* which pass if the request has them; the last is NULL */
    bool (*on_head)(HttpRequest *request, const HttpHead *head, void *data, GError **error);
} Question;

static const Question LIST = {{"from"}, on_list_head};
static const Question READ = {{"start", "end"}, on_head};

/* Asks the node for `path`: as the caller, or under SPNEGO as this daemon, which has judged it. */
static bool ask_node(HttpRequest *request, const ResourceManager *rm, const char *path,
                     const Question *question, GError **error)
{
    HttpDetour detour = {
        .get = {.idle_ms = NODE_PATIENCE_MS, .agent = rm->daemon->web_agent},
        .headers = HEADERS,
        .on_head = question->on_head,
    };
    if (!find_node(rm, http_segment(request, "node"), &detour.get.server, error)) {
        return false;
    }
    g_autoptr(GString) target = g_string_new(path);
    g_string_append(target, "?user.name=");
    g_string_append_uri_escaped(target, http_user(request), NULL, FALSE);
    for (const char *const *name = question->parameters; *name != NULL; name++) {
        if (http_query(request, *name) != NULL) {
            g_string_append_printf(target, "&%s=", *name);
            g_string_append_uri_escaped(target, http_query(request, *name), NULL, FALSE);
        }
    }
    detour.get.target = arena_strdup(http_arena(request), target->str);
    http_relay(rm->daemon->log_relay, request, &detour);
    return true;
}

bool log_relay_list(HttpRequest *request, void *rm, GError **error)
{
    AppId id;
    if (!app_id_parse(http_segment(request, "app"), &id, error)) {
        return false;
    }
    g_autofree char *path = g_strdup_printf("/ws/v1/weft/apps/%s/logs", app_id_text(id).text);
    return ask_node(request, rm, path, &LIST, error);
}

static const App *find_owner(HttpRequest *request, const ResourceManager *rm, ContainerId *id,
                             GError **error)
{
    return container_id_parse(http_segment(request, "container"), id, error)
               ? rm_find_app(rm, id->attempt.app, error)
               : NULL;
}

bool log_relay_may_read(HttpRequest *request, void *rm, GError **error)
{
    Caller caller = rest_caller(request);
    const App *app = find_owner(request, rm, &(ContainerId){0}, error);
    return app != NULL && access_check_view(rm, &caller, app, error);
}

bool log_relay_read(HttpRequest *request, void *rm, GError **error)
{
    ContainerId id;
    const App *app = find_owner(request, rm, &id, error);
    if (app == NULL) {
        return false;
    }
    const char *name = http_segment(request, "file");
    if (g_str_equal(name, ".") || g_str_equal(name, "..")) {
        return fail(error, ERROR_INVALID, "'%s' is not the name of a log", name);
    }
    g_autofree char *file = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *owner = g_uri_escape_string(app->user, NULL, FALSE);
    g_autofree char *path =
        g_strdup_printf("/node/containerlogs/%s/%s/%s", container_id_text(id).text, owner, file);
    return ask_node(request, rm, path, &READ, error);
}
