#include "rm/rest/rest.h"

#include "conf/web.h"
#include "rm/audit.h"
#include "rm/metrics/history.h"
#include "rm/metrics/metrics.h"
#include "rm/proxy/logs.h"
#include "rm/proxy/proxy.h"
#include "rm/proxy/signposts.h"
#include "rm/rest/internal.h"
#include "rm/rest/redirect.h"
#include "rm/rest/ui/ui.h"
#include "rm/role.h"
#include "rm/tokens/issuer.h"

/* Access rules */

static bool may_view(HttpRequest *request, void *rm, GError **error)
{
    Caller caller = rest_caller(request);
    const App *app = rest_app(request, rm, error);
    return app != NULL && access_check_view(rm, &caller, app, error);
}

/* Whoever would find the application in a list may read its outline. */
static bool may_list(HttpRequest *request, void *context, GError **error)
{
    ResourceManager *rm = context;
    return conf_bool(rm->conf, SETTING_FILTER_APPS_BY_USER) ? may_view(request, rm, error)
                                                            : rest_app(request, rm, error) != NULL;
}

static bool may_modify(HttpRequest *request, void *rm, GError **error)
{
    Caller caller = rest_caller(request);
    const App *app = rest_app(request, rm, error);
    return app != NULL && access_check_modify(rm, &caller, app, error);
}

/* The queue's own list is asked later, when the submission has been placed. */
static bool may_submit(HttpRequest *request G_GNUC_UNUSED, void *context, GError **error)
{
    ResourceManager *rm = context;
    return conf_bool(rm->conf, SETTING_REST_SUBMISSIONS) ||
           fail(error, ERROR_DENIED, "submission over HTTP is turned off by %s",
                setting_name(SETTING_REST_SUBMISSIONS));
}

static bool check_admin(HttpRequest *request, const ResourceManager *rm, const char *deed,
                        GError **error)
{
    Caller caller = rest_caller(request);
    return access_is_admin(rm, &caller) || fail(error, ERROR_DENIED, "%s may not %s: see %s",
                                                caller.user, deed, setting_name(SETTING_ADMIN_ACL));
}

static bool may_inspect(HttpRequest *request, void *context, GError **error)
{
    const RmDaemon *daemon = context;
    Caller caller = rest_caller(request);
    return access_is_daemon_admin(daemon, &caller) ||
           http_check_anyone_may_inspect(request, daemon->conf, error);
}

static bool may_label(HttpRequest *request, void *rm, GError **error)
{
    return check_admin(request, rm, "change labels", error);
}

static bool may_resize(HttpRequest *request, void *rm, GError **error)
{
    return check_admin(request, rm, "resize nodes", error);
}

static bool may_signal(HttpRequest *request, void *rm, GError **error)
{
    Caller caller = rest_caller(request);
    const Container *container = rest_container(request, rm, error);
    return container != NULL && access_check_modify(rm, &caller, container->app, error);
}

static bool may_administer_queue(HttpRequest *request, void *rm, GError **error)
{
    Caller caller = rest_caller(request);
    const Queue *queue = rest_queue(request, rm, error);
    return queue != NULL &&
           (rights_may_administer(access_entrant(rm, &caller), queue) ||
            fail(error, ERROR_DENIED,
                 "%s may not administer %s, and so may not ask who has rights there", caller.user,
                 queue->spec->path));
}

static bool get_active_info(HttpRequest *request, void *context, GError **error)
{
    const ResourceManager *rm = context;
    return rest_get_info(request, rm->daemon, error);
}

#define CLUSTER "/ws/v1/cluster"
#define APP CLUSTER "/apps/{app}"
#define ATTEMPT APP "/appattempts/{attempt}"
#define UNSUPPORTED(method, pattern)                       \
    {                                                      \
        (method), (pattern), http_anyone, http_unsupported \
    }

static const HttpRoute ACTIVE_ROUTES[] = {
    {METHOD_GET, CLUSTER, http_anyone, get_active_info},
    {METHOD_GET, CLUSTER "/metrics", http_anyone, rest_get_metrics},
    {METHOD_GET, CLUSTER "/userinfo", http_anyone, rest_get_user_info},
    {METHOD_GET, CLUSTER "/scheduler", http_anyone, rest_get_scheduler},
    {METHOD_GET, CLUSTER "/scheduler-overview", http_anyone, rest_get_scheduler_overview},
    {METHOD_GET, CLUSTER "/scheduler/activities", http_anyone, rest_get_activities},
    {METHOD_GET, CLUSTER "/scheduler/bulk-activities", http_anyone, rest_get_bulk_activities},
    {METHOD_GET, CLUSTER "/scheduler/app-activities/{app}", may_view, rest_get_app_activities},
    {METHOD_GET, CLUSTER "/queues/{queue}/access", may_administer_queue, rest_get_queue_access},
    {METHOD_GET, CLUSTER "/nodes", http_anyone, rest_get_nodes},
    {METHOD_GET, CLUSTER "/nodes/{node}", http_anyone, rest_get_node},
    {METHOD_POST, CLUSTER "/nodes/{node}/resource", may_resize, rest_post_node_resource},
    {METHOD_POST, CLUSTER "/containers/{container}/signal/{command}", may_signal, rest_post_signal},
    {METHOD_GET, CLUSTER "/appstatistics", http_anyone, rest_get_app_statistics},
    {METHOD_GET, CLUSTER "/apps", http_anyone, rest_get_apps},
    {METHOD_POST, CLUSTER "/apps", may_submit, rest_post_app},
    {METHOD_POST, CLUSTER "/apps/new-application", may_submit, rest_post_new_app},
    {METHOD_GET, APP, may_list, rest_get_app},
    {METHOD_GET, APP "/appattempts", may_list, rest_get_attempts},
    {METHOD_GET, ATTEMPT, may_view, rest_get_attempt},
    {METHOD_GET, ATTEMPT "/containers", may_view, rest_get_containers},
    {METHOD_GET, ATTEMPT "/containers/{container}", may_view, rest_get_container},
    {METHOD_GET, APP "/state", may_list, rest_get_state},
    {METHOD_PUT, APP "/state", may_modify, rest_put_state},
    {METHOD_GET, APP "/queue", may_list, rest_get_queue},
    {METHOD_PUT, APP "/queue", may_modify, rest_put_queue},
    {METHOD_GET, APP "/priority", may_list, rest_get_priority},
    {METHOD_PUT, APP "/priority", may_modify, rest_put_priority},
    {METHOD_GET, APP "/timeouts", may_view, rest_get_timeouts},
    {METHOD_GET, APP "/timeouts/{type}", may_view, rest_get_timeout},
    {METHOD_PUT, APP "/timeout", may_modify, rest_put_timeout},
    {METHOD_POST, CLUSTER "/delegation-token", rest_may_handle_tokens, rest_post_token},
    {METHOD_DELETE, CLUSTER "/delegation-token", rest_may_handle_tokens, rest_delete_token},
    {METHOD_POST, CLUSTER "/delegation-token/expiration", rest_may_handle_tokens,
     rest_post_token_expiration},
    {METHOD_GET, CLUSTER "/get-node-labels", http_anyone, rest_get_labels},
    {METHOD_GET, CLUSTER "/get-rm-node-labels", http_anyone, rest_get_labels_and_default},
    {METHOD_GET, CLUSTER "/get-node-to-labels", http_anyone, rest_get_nodes_labels},
    {METHOD_GET, CLUSTER "/label-mappings", http_anyone, rest_get_label_mappings},
    {METHOD_GET, CLUSTER "/nodes/{node}/get-labels", http_anyone, rest_get_node_labels},
    {METHOD_POST, CLUSTER "/add-node-labels", may_label, rest_post_add_labels},
    {METHOD_POST, CLUSTER "/remove-node-labels", may_label, rest_post_remove_labels},
    {METHOD_POST, CLUSTER "/replace-node-to-labels", may_label, rest_post_nodes_labels},
    {METHOD_POST, CLUSTER "/nodes/{node}/replace-labels", may_label, rest_post_node_labels},
    {METHOD_GET, "/ws/v1/weft/draining", http_anyone, rest_get_draining},
    {METHOD_GET, "/ws/v1/weft/history", http_anyone, use_history_serve},
    {METHOD_GET, "/ws/v1/weft/labels", http_anyone, rest_get_label_overview},
    {METHOD_GET, "/ws/v1/weft/labels/nodes", http_anyone, rest_get_labelled_nodes},
    {METHOD_GET, "/ws/v1/weft/labels/select", http_anyone, rest_get_selection},
    {METHOD_GET, "/ws/v1/weft/nodes/{node}/apps/{app}/logs", may_view, log_relay_list},
    {METHOD_GET, "/ws/v1/weft/nodes/{node}/containers/{container}/logs/{file}", log_relay_may_read,
     log_relay_read},
    {METHOD_GET, "/ws/v1/weft/partitions", http_anyone, rest_get_partitions},
    {METHOD_GET, "/ws/v1/weft/preemption", http_anyone, rest_get_preemption},
    {METHOD_GET, "/ws/v1/weft/preemption/queues", http_anyone, rest_get_protections},
    {METHOD_GET, "/ws/v1/weft/apps/{app}/why", may_view, rest_get_why},

    {METHOD_GET, PROXY_PATH "redirect/{app}/*", http_anyone, web_proxy_take_back},
    {METHOD_PUT, PROXY_PATH "redirect/{app}/*", http_anyone, web_proxy_take_back},
    {METHOD_GET, PROXY_PATH "{app}/*", may_view, web_proxy_enter},
    {METHOD_PUT, PROXY_PATH "{app}/*", may_view, web_proxy_enter},
    {METHOD_GET, "/", http_anyone, signpost_overview},
    {METHOD_GET, "/cluster", http_anyone, signpost_overview},
    {METHOD_GET, "/cluster/cluster", http_anyone, signpost_overview},
    {METHOD_GET, "/cluster/scheduler", http_anyone, signpost_queues},
    {METHOD_GET, "/cluster/nodes/*", http_anyone, signpost_nodes},
    {METHOD_GET, "/cluster/nodelabels", http_anyone, signpost_nodes},
    {METHOD_GET, "/cluster/apps", http_anyone, signpost_apps},
    {METHOD_GET, "/cluster/apps/{state}", http_anyone, signpost_apps_in_state},
    {METHOD_GET, "/cluster/app/{app}/*", http_anyone, signpost_app},
    {METHOD_GET, "/cluster/appattempt/{attempt}", http_anyone, signpost_attempt},
    {METHOD_GET, "/cluster/container/{container}", http_anyone, signpost_container},
    {METHOD_GET, "/ws/v1/weft/apps/{app}/timeline", may_view, rest_get_timeline},
    {METHOD_GET, "/ws/v1/weft/ui/active", http_anyone, ui_go_to_index},
    {METHOD_GET, "/ws/v1/weft/ui/summary", http_anyone, ui_get_summary},
    {METHOD_GET, "/ws/v1/weft/ui/queues", http_anyone, ui_get_queues},
    {METHOD_GET, "/ws/v1/weft/ui/apps", http_anyone, ui_get_apps},
    {METHOD_GET, "/ws/v1/weft/ui/apps/{app}/containers", may_view, ui_get_app_containers},
    {METHOD_GET, "/ws/v1/weft/ui/nodes", http_anyone, ui_get_nodes},
    {METHOD_GET, "/ws/v1/weft/ui/nodes/{node}/containers", http_anyone, ui_get_node_containers},

    UNSUPPORTED(METHOD_GET, CLUSTER "/scheduler-conf"),
    UNSUPPORTED(METHOD_PUT, CLUSTER "/scheduler-conf"),
    UNSUPPORTED(METHOD_POST, CLUSTER "/scheduler-conf/validate"),
    UNSUPPORTED(METHOD_GET, CLUSTER "/scheduler-conf/format"),
    UNSUPPORTED(METHOD_GET, CLUSTER "/scheduler-conf/version"),
    UNSUPPORTED(METHOD_POST, CLUSTER "/scheduler/logs"),
    UNSUPPORTED(METHOD_GET, CLUSTER "/reservation/list"),
    UNSUPPORTED(METHOD_POST, CLUSTER "/reservation/{change}"),
};

/* A standby answers these itself. Their context is the daemon. */
static const HttpRoute OWN_ROUTES[] = {
    {METHOD_GET, CLUSTER "/info", http_anyone, rest_get_info},
    {METHOD_GET, "/isActive", http_anyone, rest_get_is_active},
    {METHOD_GET, "/ui", http_anyone, ui_get_index},
    {METHOD_GET, "/ui/{file}", http_anyone, ui_get_file},
    {METHOD_GET, "/ui/{folder}/{file}", http_anyone, ui_get_file_in_folder},
    {METHOD_GET, "/conf", may_inspect, rm_serve_conf},
    {METHOD_GET, "/jmx", may_inspect, rm_serve_jmx},
    {METHOD_GET, "/metrics", may_inspect, rm_serve_metrics},
    UNSUPPORTED(METHOD_GET, "/logLevel"),
    UNSUPPORTED(METHOD_GET, "/logs"),
    UNSUPPORTED(METHOD_GET, "/prom"),
    UNSUPPORTED(METHOD_GET, "/stacks"),
};

/* All that weft.web-proxy.port serves. */
static const HttpRoute PROXY_ROUTES[] = {
    {METHOD_GET, PROXY_PATH "{app}/*", may_view, web_proxy_serve},
    {METHOD_PUT, PROXY_PATH "{app}/*", may_view, web_proxy_serve},
};

static bool route_if_active(HttpRequest *request, RmDaemon *daemon, const HttpRoute *routes,
                            size_t count, GError **error)
{
    ResourceManager *rm = role_active(daemon, NULL);
    if (rm == NULL) {
        redirector_serve(daemon->redirector, request);
        return true;
    }
    return http_route(request, routes, count, rm, error);
}

static bool pass_to_active(HttpRequest *request, void *daemon, GError **error)
{
    return route_if_active(request, daemon, ACTIVE_ROUTES, G_N_ELEMENTS(ACTIVE_ROUTES), error);
}

static bool pass_to_proxy(HttpRequest *request, void *daemon, GError **error)
{
    return route_if_active(request, daemon, PROXY_ROUTES, G_N_ELEMENTS(PROXY_ROUTES), error);
}

static const char *find_token_owner(HttpRequest *request, const char *token, void *daemon,
                                    GError **error)
{
    const ResourceManager *rm = role_active(daemon, error);
    DelegationClaims claims;
    return rm != NULL && issuer_verify_text(rm->issuer, http_arena(request), token, &claims, error)
               ? claims.owner
               : NULL;
}

static void send_to_active(HttpRequest *request, void *daemon)
{
    redirector_serve(((const RmDaemon *)daemon)->redirector, request);
}

static HttpServer *open_server(RmDaemon *daemon, HostPort *address, bool is_only_proxy,
                               GError **error)
{
    HostPort configured = conf_rm_address(daemon->conf, daemon->self, conf_rm_web(daemon->conf));
    HttpService service = {
        .routes = OWN_ROUTES,
        .route_count = is_only_proxy ? 0 : G_N_ELEMENTS(OWN_ROUTES),
        .otherwise = is_only_proxy ? pass_to_proxy : pass_to_active,
        .observe = rm_audit_request,
        .context = daemon,
        .groups = daemon->groups,
        .static_user = conf_text(daemon->conf, SETTING_HTTP_STATIC_USER),
        .user_cookie_below = PROXY_PATH,
        .public_host = configured.host,
        .guard = daemon->web_guard,
        .proxy_users = access_proxy_users,
        .find_token_owner = find_token_owner,
        .send_on = send_to_active,
    };
    return http_server_new(daemon->loop, address, &service, error);
}

HttpServer *rest_server_new(RmDaemon *daemon, HostPort *address, GError **error)
{
    return open_server(daemon, address, false, error);
}

HttpServer *rest_proxy_server_new(RmDaemon *daemon, HostPort *address, GError **error)
{
    return open_server(daemon, address, true, error);
}
