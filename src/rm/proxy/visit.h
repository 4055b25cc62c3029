/* One request to a running master: what it is told, and what of its reply a browser gets. */
#pragma once

#include "http/relay.h"
#include "rm/proxy/page.h"

/* What all visits share. It outlives them. */
typedef struct {
    HttpRelay *relay;
    int patience_ms;
    HttpAgent *agent;  /* for a master that has TLS; NULL if this daemon has none */
    bool confines;     /* each page to its own path, away from the API or from other pages */
    SocketAddress own; /* by which masters know this daemon */
    bool has_source;   /* that is an address of this machine */
    HostPort source;
} Doorway;

/* Its texts lie in the request's arena. */
typedef struct {
    const char *base; /* "/proxy/APP" */
    Page home;        /* what the master has registered */
    Page asked;
    bool is_inert; /* it is on the origin that has the caller's login, so nothing in it may run */
    const Doorway *doorway; /* visit_start() sets it */
} Visit;

/* As a handler does, it fails or sees to the reply. */
bool visit_start(const Doorway *doorway, HttpRequest *request, const Visit *visit, GError **error);
