/*
 * Answers a request with another server's reply, which is read only as fast as the caller takes it.
 *
 * No header passes in either direction unless the user of this module names it, and no redirect is
 * followed. If there is no reply the caller gets 502; one that breaks off closes the connection.
 */
#pragma once

#include "http/client.h"
#include "http/request.h"

enum {
    HTTP_MAX_RELAYED = 256,          /* requests at once, of one HttpRelay; see http_relay_new() */
    HTTP_MAX_RELAYED_TO_SERVER = 32, /* of those, to one host and port */
};

typedef struct HttpRelay HttpRelay;

/*
 * It has a resolver of its own, so that names which peers choose cannot hold up other look-ups. It
 * takes at most a sixteenth of the process's descriptors.
 */
HttpRelay *http_relay_new(Loop *loop);

/* After the servers whose requests it was given. NULL is allowed. */
void http_relay_free(HttpRelay *relay);

/* The beginning of the other server's reply. */
typedef struct {
    int status;
    GHashTable *headers; /* by their names in lower case; no value has a line break */
} HttpHead;

/* Where a request goes. What it points to lasts as long as the request: see http_arena(). */
typedef struct {
    HttpGet get; /* its idle_ms also bounds the whole wait for the head */

    /* Names and values, and then NULL. A header whose value is NULL is left out. */
    const char *const *headers;

    /* May refuse the resolved address, or set the numeric one to connect from. May be NULL. */
    bool (*on_address)(const SocketAddress *address, const char **source, void *data,
                       GError **error);

    /* Sets the headers of the reply, or refuses it. ERROR_UNREACHABLE is answered with 502. */
    bool (*on_head)(HttpRequest *request, const HttpHead *head, void *data, GError **error);
    void *data;
} HttpDetour;

/* For a handler: replies to the request, or sees to it. The method, and a PUT's body, are kept. */
void http_relay(HttpRelay *relay, HttpRequest *request, const HttpDetour *detour);
