/*
 * The handlers of /metrics, /jmx and /conf: see docs/monitoring.md. Their context is the RmDaemon,
 * since a standby answers too, with the figures of its process.
 *
 *   scrape    /metrics; `waits` counts for it the applications that wait
 *   jmx       /jmx; `queue_beans` has the queues' part
 *   sources   what both read, and /conf
 *   history   the cluster's use over time, for the web UI's charts
 */
#pragma once

#include "http/request.h"

bool rm_serve_metrics(HttpRequest *request, void *context, GError **error);
bool rm_serve_jmx(HttpRequest *request, void *context, GError **error);
bool rm_serve_conf(HttpRequest *request, void *context, GError **error);
