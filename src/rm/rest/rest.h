/* The ResourceManager's REST API: see docs/rest.md. */
#pragma once

#include "http/server.h"
#include "rm/rm.h"

/* As http_server_new(). The server is freed before the daemon's cluster and groups are. */
HttpServer *rest_server_new(ResourceManager *rm, HostPort *address, GError **error);
