/*
 * An HTTP/1.1 server that is driven by a table of routes.
 *
 * Every request passes one gate: the caller logs in as the guard demands, its groups are looked up,
 * a route is found, a browser's request from another site is refused unless it only reads, the
 * route's access rule is asked, and only then does the handler run.
 */
#pragma once

#include "auth/groups.h"
#include "http/guard.h"
#include "http/request.h"
#include "os/loop.h"
#include "os/net.h"
#include "rpc/proxy_users.h"

enum {
    HTTP_MAX_HEADER_BYTES = 64 * 1024, /* with the request line */
    HTTP_MAX_BODY_BYTES = 2 * 1024 * 1024,
    HTTP_LARGE_BODY_BYTES = 32 * 1024,  /* a larger one is parsed on a worker */
    HTTP_MAX_CONNECTIONS = 1024,        /* os/crowd.h says who makes room */
    HTTP_PATIENCE_MS = 60 * 1000,       /* for a handshake and a request; for a stalled reader */
    HTTP_MAX_REPLY_MS = 60 * 60 * 1000, /* for a whole reply */
};

/* Names the caller where user.name does not. Its value is escaped as a URL's segment is. */
#define HTTP_USER_COOKIE "weft.user"

/* The header Via of what the web proxy sends to a master. Every server here refuses it. */
#define HTTP_VIA_PROXY "1.1 weft-proxy"

typedef enum {
    METHOD_GET, /* serves HEAD too */
    METHOD_POST,
    METHOD_PUT,
    METHOD_DELETE,
} HttpMethod;

/*
 * An access rule or a handler. If it fails, the server replies with the error. A rule never
 * replies; a handler that succeeds has replied, or will.
 */
typedef bool (*HttpStep)(HttpRequest *request, void *context, GError **error);

typedef struct {
    HttpMethod method;
    /* "/ws/v1/cluster/apps/{app}/state"; {name} matches one segment, and a last * any number */
    const char *pattern;
    HttpStep access; /* never NULL */
    HttpStep handle;
} HttpRoute;

/* The access rule of a route that is open to all. */
bool http_anyone(HttpRequest *request, void *context, GError **error);

/* The handler of a route of Hadoop's that Weft lacks: it fails with ERROR_UNSUPPORTED. */
bool http_unsupported(HttpRequest *request, void *context, GError **error);

/* For a service's `otherwise`: takes the request through the rest of the gate, by these routes. */
bool http_route(HttpRequest *request, const HttpRoute *routes, size_t count, void *context,
                GError **error);

/* For a caller of /conf, /jmx or /metrics who is no administrator. Fails with ERROR_DENIED. */
bool http_check_anyone_may_inspect(const HttpRequest *request, const Conf *conf, GError **error);

/* The route that a request has matched, or NULL. */
const HttpRoute *http_matched_route(const HttpRequest *request);

/*
 * Sees a request that has come to the gate, as its whole reply or its error is sent. That may be
 * after the server has been freed. It must not reply.
 */
typedef void (*HttpObserver)(HttpRequest *request, const GError *error, void *context);

/* What a server serves. It is copied, but the routes, context, groups and guard must outlive the
 * server. */
typedef struct {
    const HttpRoute *routes; /* the first that matches is taken */
    size_t route_count;
    HttpStep otherwise;            /* handles the paths that have no route; may be NULL */
    HttpObserver observe;          /* may be NULL */
    void *context;                 /* for those, and for rules and handlers */
    Groups *groups;                /* NULL if no rule needs them */
    const char *static_user;       /* hadoop.http.staticuser.user; NULL for its default */
    const char *user_cookie_below; /* the start of the paths at which HTTP_USER_COOKIE counts */
    const char *public_host;       /* the name that links give for this server, or NULL */
    int max_connections;           /* 0 for HTTP_MAX_CONNECTIONS */
    int patience_ms;               /* 0 for HTTP_PATIENCE_MS */

    const HttpGuard *guard; /* NULL for plain HTTP, on which callers name themselves */

    /* Where the guard takes doAs: who may act for others at present. */
    const ProxyUsers *(*proxy_users)(void *context);

    /*
     * Where it takes delegation tokens: the principal that one in Hadoop's URL form stands for, in
     * the request's arena. After ERROR_STANDBY, `send_on` has to reply.
     */
    const char *(*find_token_owner)(HttpRequest *request, const char *token, void *context,
                                    GError **error);
    void (*send_on)(HttpRequest *request, void *context);
} HttpService;

typedef struct HttpServer HttpServer;

/* Listens at once. If the port is 0, the one that the kernel chose is written back. */
HttpServer *http_server_new(Loop *loop, HostPort *address, const HttpService *service,
                            GError **error);

/* Breaks off each reply of http_reply_items(), whose source is going away. Not from a handler. */
void http_server_cut_slices(HttpServer *server);

/* Closes every connection. Not from a handler. NULL is allowed. */
void http_server_free(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_free)
