/* The NodeManager's REST API, in the shapes of Hadoop's. It only reads. */
#pragma once

#include "http/server.h"
#include "nm/container.h"

struct NmRest {
    NodeManager *nm;
    HttpGuard *guard;
    ProxyUsers *proxy_users; /* NULL unless doAs counts */
    HttpServer *server;
    WorkerPool *readers;
    List errands;
};

/* Listens on `address`; port 0 is replaced. */
NmRest *nm_rest_new(NodeManager *nm, HostPort *address, GError **error);
void nm_rest_free(NmRest *rest);

/* Hadoop's name for it. */
const char *nm_rest_container_state(const NmContainer *container);
