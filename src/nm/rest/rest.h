/*
 * The NodeManager's web port. It only reads.
 *
 *     rest.c   the table of routes, and the REST API in the shapes of Hadoop's
 *     logs     the routes for containers' logs
 *     pages    the plain pages below /node
 *     metrics  /metrics, /jmx and /conf
 *     access   who may see an application
 *     errand   a request that waits for a worker to look at the disks
 */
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
