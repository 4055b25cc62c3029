/* The NodeManager's /metrics, /jmx and /conf: see docs/monitoring.md. */
#pragma once

#include "http/request.h"

/* Handlers, whose context is the NmRest. */
bool nm_serve_metrics(HttpRequest *request, void *context, GError **error);
bool nm_serve_jmx(HttpRequest *request, void *context, GError **error);
bool nm_serve_conf(HttpRequest *request, void *context, GError **error);
