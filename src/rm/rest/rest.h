/*
 * The ResourceManager's REST API: see docs/rest.md.
 *
 * rest.c has every route with its access rule, and internal.h says which file has each handler:
 *
 *   the cluster    overview, nodes, draining, tokens
 *   applications   apps, attempts, actions, timeline, why
 *   queues         scheduler, queue_access, activities, preemption
 *   labels         labels, label_changes, partitions
 *
 * Beside the handlers:
 *
 *   subjects             who sends a request, and what its path names
 *   held_reply           replies that wait for the store
 *   app_view, queue_view, fair_view, health, amounts   parts of replies, in Hadoop's fields
 *   node_list            a reply with an item for each node
 *   fields, submission   reading bodies
 *   redirect             a standby's answer
 *   ui/                  the web UI
 */
#pragma once

#include "http/server.h"
#include "rm/access.h"
#include "rm/daemon.h"

/* As http_server_new(). The server is freed before the daemon's groups are. */
HttpServer *rest_server_new(RmDaemon *daemon, HostPort *address, GError **error);

/* The same, for a port that serves nothing but the web proxy. */
HttpServer *rest_proxy_server_new(RmDaemon *daemon, HostPort *address, GError **error);

/* Who sends an admitted request. It is good for as long as that is. */
Caller rest_caller(const HttpRequest *request);
