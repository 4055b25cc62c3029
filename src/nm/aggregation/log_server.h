/*
 * Sends a request for logs that have been uploaded on to the server that shows them, which is
 * usually the history server. The request is for one of the routes in nm/rest/logs.h.
 */
#pragma once

#include "http/request.h"
#include "nm/daemon.h"

/* Whether nothing on the node's disks is to be shown for this request. */
bool log_server_is_meant(const NodeManager *nm, const HttpRequest *request, ContainerId id);

/* Redirects; or says where to look, if no server is configured. `file` is NULL for the list. */
void log_server_refer(const NodeManager *nm, HttpRequest *request, ContainerId id,
                      const char *file);
