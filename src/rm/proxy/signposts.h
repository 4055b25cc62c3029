/* Hadoop's page addresses, which clients print. Each handler redirects to the web UI's page. */
#pragma once

#include "http/request.h"

/*
 * "?user.name=NAME" if the request has that parameter, and else "". It lasts as the request does.
 */
const char *signpost_caller(HttpRequest *request);

bool signpost_overview(HttpRequest *request, void *context, GError **error);
bool signpost_queues(HttpRequest *request, void *context, GError **error);
bool signpost_nodes(HttpRequest *request, void *context, GError **error);
bool signpost_apps(HttpRequest *request, void *context, GError **error);
bool signpost_apps_in_state(HttpRequest *request, void *context, GError **error); /* {state} */

/* To the application of {app}, {attempt} or {container}, whose page shows the other two. */
bool signpost_app(HttpRequest *request, void *context, GError **error);
bool signpost_attempt(HttpRequest *request, void *context, GError **error);
bool signpost_container(HttpRequest *request, void *context, GError **error);
