/*
 * The web proxy: /proxy/APP/... leads to the page that the application's master has registered, and
 * after its end to the one that it has left behind.
 *
 *   proxy      where a request goes
 *   page       a master's addresses, and theirs below /proxy/
 *   visit      one request to a master: which headers pass, and how its page is confined
 *   logs       containers' logs, from their nodes
 *   signposts  Hadoop's page addresses, which lead to the web UI
 */
#pragma once

#include "http/request.h"
#include "rm/context.h"

#define PROXY_PATH "/proxy/"

typedef struct WebProxy WebProxy;

/* After ports_prepare(). It blocks, to resolve the daemon's own name. */
WebProxy *web_proxy_new(RmDaemon *daemon, GError **error);

/* After the daemon's web server. NULL is allowed. */
void web_proxy_free(WebProxy *proxy);

/* Where reports say that the proxy is: yarn.web-proxy.address, or else this daemon. */
HostPort web_proxy_address(const RmDaemon *daemon);

/* Handlers, whose context is the ResourceManager. */

/* For PROXY_PATH "{app}/" and all below it. */
bool web_proxy_serve(HttpRequest *request, void *rm, GError **error);

/* The same on the API's port: it sends the caller on if the proxy is elsewhere. */
bool web_proxy_enter(HttpRequest *request, void *rm, GError **error);

/* For the same after PROXY_PATH "redirect/", where masters send those who come to them directly. */
bool web_proxy_take_back(HttpRequest *request, void *rm, GError **error);
