#include "nm/rest_access.h"

#include "auth/acl.h"
#include "auth/kerberos.h"
#include "nm/registry.h"
#include "nm/rest_errand.h"

bool nm_rest_may_view_all(const NodeManager *nm, const HttpRequest *request)
{
    return !conf_bool(nm->conf, SETTING_ACL_ENABLE) ||
           (!kerberos_is_enabled(nm->conf) && acl_allows(conf_text(nm->conf, SETTING_ADMIN_ACL),
                                                         http_user(request), http_groups(request)));
}

bool nm_rest_may_view(const NodeManager *nm, const HttpRequest *request, AppId app)
{
    if (kerberos_is_enabled(nm->conf)) {
        return nm_rest_may_view_all(nm, request);
    }
    const char *user = http_user(request);
    const NmApp *known = registry_app(nm->registry, app);
    return nm_rest_may_view_all(nm, request) ||
           (known != NULL && (g_str_equal(known->user, user) ||
                              acl_allows(known->view_acl, user, http_groups(request))));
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
