/* Who may see an application through the node's HTTP server. */
#pragma once

#include "nm/rest/rest.h"

/* The access rule of /conf, /jmx and /metrics. The context is the NmRest. */
bool nm_rest_may_inspect(HttpRequest *request, void *rest, GError **error);

/* Administrators, or everyone without yarn.acl.enable. */
bool nm_rest_may_view_all(const NodeManager *nm, const HttpRequest *request);

/* Those, the owner, and those whom the application lets view it. It need not be on the node. */
bool nm_rest_may_view(const NodeManager *nm, const HttpRequest *request, AppId app);

/* The same under yarn.webapp.filter-entity-list-by-user; otherwise everyone. */
bool nm_rest_may_list(const NodeManager *nm, const HttpRequest *request, AppId app);

/* That as an access rule, for the route's {app} or {container}. The context is the NmRest. */
bool nm_rest_may_list_app(HttpRequest *request, void *rest, GError **error);
bool nm_rest_may_list_container(HttpRequest *request, void *rest, GError **error);
