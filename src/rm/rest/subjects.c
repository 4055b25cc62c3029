/* Who sends a request, and what its path names. */
#include "rm/rest/internal.h"

Caller rest_caller(const HttpRequest *request)
{
    return (Caller){http_user(request), http_groups(request), http_peer(request),
                    http_real_user(request)};
}

App *rest_app(const HttpRequest *request, ResourceManager *rm, GError **error)
{
    AppId id;
    return app_id_parse(http_segment(request, "app"), &id, error) ? rm_find_app(rm, id, error)
                                                                  : NULL;
}

const Container *rest_container(const HttpRequest *request, const ResourceManager *rm,
                                GError **error)
{
    ContainerId id;
    return container_id_parse(http_segment(request, "container"), &id, error)
               ? rm_find_container(rm, id, error)
               : NULL;
}

const Queue *rest_queue(const HttpRequest *request, ResourceManager *rm, GError **error)
{
    return cluster_find_queue(rm->cluster, http_segment(request, "queue"), error);
}

const Node *rest_node(const HttpRequest *request, const ResourceManager *rm, GError **error)
{
    const char *name = http_segment(request, "node");
    HostPort address;
    if (!host_port_parse(name, NET_PORT_REQUIRED, &address, error)) {
        return NULL;
    }
    const Node *node = cluster_find_node(rm->cluster, address.host, address.port);
    if (node == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_NOT_FOUND, "there is no node %s", name);
    }
    return node;
}
