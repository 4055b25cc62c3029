/* GET requests, each on a connection of its own, with no proxy and no redirect. */
#pragma once

#include "http/agent.h"
#include "os/resolver.h"

#include <jansson.h>

enum {
    HTTP_MAX_CHUNK_BYTES = 4 * 1024 * 1024, /* of a reply that comes in chunks */
};

typedef struct HttpCall HttpCall;

/* The next piece of the body of a successful reply. It may cancel the call. */
typedef void (*HttpPieceFunc)(const char *bytes, size_t size, void *data);

/*
 * The call is over, and already freed. `error` is NULL after a whole reply with a status of 2xx.
 * For another status it has the server's message, and ERROR_NOT_FOUND, ERROR_DENIED, ERROR_INVALID,
 * ERROR_UNSUPPORTED or ERROR_FAILED; with no reply, or one that broke off, ERROR_UNREACHABLE.
 * A certificate that either side refuses is ERROR_CONFIG. A standby's answers, which are 307, 503
 * and a Refresh header, are ERROR_STANDBY.
 */
typedef void (*HttpDoneFunc)(const GError *error, void *data);

typedef struct {
    HostPort server;
    const char *target; /* path and query, already escaped: see g_uri_escape_string() */
    int idle_ms;        /* the longest silence to bear */
    HttpAgent *agent;   /* NULL for plain HTTP and no login */
    bool is_anonymous;  /* it answers no challenge to log in, and shows no certificate */
} HttpGet;

/* Asks for JSON, or else anything. Calls nothing before it returns, and keeps nothing of `get`. */
HttpCall *http_get(Loop *loop, Resolver *resolver, const HttpGet *get, HttpPieceFunc on_piece,
                   HttpDoneFunc on_done, void *data);

/* Frees the call; no function is called again. NULL is allowed. */
void http_call_cancel(HttpCall *call);
