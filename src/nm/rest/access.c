#include "nm/rest/access.h"

#include "auth/acl.h"
#include "nm/registry.h"
#include "nm/rest/errand.h"
#include "rpc/security.h"

/* As in Hadoop. It is also how a ResourceManager of the same user comes by logs to pass on. */
static bool is_own_user(const NodeManager *nm, const HttpRequest *request)
{
    return http_login(request) == HTTP_LOGIN_KERBEROS &&
           g_strcmp0(nm->security->user, http_user(request)) == 0;
}

static bool admits(const char *acl, const HttpRequest *request)
{
    return acl_allows(
        acl, (AclSubject){http_user(request), http_groups(request), http_real_user(request)});
}

static bool is_admin(const NodeManager *nm, const HttpRequest *request)
{
    return is_own_user(nm, request) || admits(conf_text(nm->conf, SETTING_ADMIN_ACL), request);
}

bool nm_rest_may_inspect(HttpRequest *request, void *rest, GError **error)
{
    const NodeManager *nm = ((const NmRest *)rest)->nm;
    return is_admin(nm, request) || http_check_anyone_may_inspect(request, nm->conf, error);
}

bool nm_rest_may_view_all(const NodeManager *nm, const HttpRequest *request)
{
    return !conf_bool(nm->conf, SETTING_ACL_ENABLE) || is_admin(nm, request);
}

bool nm_rest_may_view(const NodeManager *nm, const HttpRequest *request, AppId app)
{
    const char *user = http_user(request);
    const NmApp *known = registry_app(nm->registry, app);
    return nm_rest_may_view_all(nm, request) ||
           (known != NULL && (g_str_equal(known->user, user) || admits(known->view_acl, request)));
}

bool nm_rest_may_list(const NodeManager *nm, const HttpRequest *request, AppId app)
{
    return !conf_bool(nm->conf, SETTING_FILTER_APPS_BY_USER) || nm_rest_may_view(nm, request, app);
}

/* What is not on the node is left to the handler, which says so. */
static bool check_list(const NmRest *rest, const HttpRequest *request, AppId app, GError **error)
{
    return registry_app(rest->nm->registry, app) == NULL ||
           nm_rest_may_list(rest->nm, request, app) ||
           fail(error, ERROR_DENIED, "%s may not view %s", http_user(request),
                app_id_text(app).text);
}

bool nm_rest_may_list_app(HttpRequest *request, void *rest, GError **error)
{
    AppId id;
    return app_id_parse(http_segment(request, "app"), &id, error) &&
           check_list(rest, request, id, error);
}

bool nm_rest_may_list_container(HttpRequest *request, void *rest, GError **error)
{
    ContainerId id;
    return errand_read_container(request, &id, error) &&
           check_list(rest, request, id.attempt.app, error);
}
