/* What the server's files share. Nothing outside this folder includes it. */
#pragma once

#include "auth/kerberos.h"
#include "core/arena.h"
#include "core/list.h"
#include "core/turnstile.h"
#include "http/relay.h"
#include "http/server.h"
#include "os/crowd.h"
#include "os/worker.h"

#include <event2/http.h>

#define NEGOTIATE "Negotiate"

typedef struct {
    const char *name;
    const char *value;
} Parameter;

/* A reply that is being sent in slices. */
typedef struct {
    HttpItemFunc next;
    void *state;
    GDestroyNotify free_state;
    Timer *timer;
} Slices;

struct HttpRequest {
    struct evhttp_request *wire; /* NULL once the connection is gone */
    HttpRequest **holder;        /* the connection's pointer to this request, likewise */
    Loop *loop;
    Arena *arena;
    GPtrArray *path;  /* the decoded segments */
    GArray *query;    /* of Parameter */
    GArray *captures; /* of Parameter: the segments that the route's pattern names */
    const char *user;
    HttpLogin login;
    const char *principal; /* NULL if it is only `user` */
    const char *real_user;
    GStrv groups;
    bool is_encrypted;
    const char *peer;
    const char *origin;
    const char *target;
    const char *content_type;
    GBytes *body;
    json_t *json;
    GError *body_error; /* why there is none */
    Job *parsing;       /* of a large body, at the gate */
    Format format;
    Writer *writer;
    Slices slices;
    const char *reply_type;  /* see http_reply_as() */
    HttpStatus items_status; /* 0 for STATUS_OK */

    const HttpRoute *route;
    HttpObserver observe; /* the service's, which may be gone by the time of the reply */
    void *observer_context;

    /* While it waits at the gate. */
    const HttpService *service;
    KerberosContext *exchange;
    TurnstileEntry at_logins;
    GroupsLookup *lookup;
};

/* Sets *holder, and clears it when the request is freed. */
HttpRequest *request_new(Loop *loop, struct evhttp_request *wire, HttpRequest **holder);
void request_free(HttpRequest *request);

/* Decodes the path and the query. */
bool request_decode(HttpRequest *request, GError **error);

/* Fails with ERROR_INVALID on an escaped NUL. */
bool request_unescape(HttpRequest *request, const char *escaped, bool plus_is_space,
                      const char **text, GError **error);

/* Whether it is an OPTIONS, with which Hadoop's clients log in before they ask for anything. */
bool request_only_logs_in(const HttpRequest *request);

/* The connection is closing. Frees a request that no handler is going to answer. */
void request_disconnect(HttpRequest *request);

/* These four are for a request that has its connection. */
Seat *server_seat(const HttpRequest *request);
WorkerPool *server_parser(const HttpRequest *request);
Turnstile *server_logins(const HttpRequest *request);
void server_note_file(const HttpRequest *request, size_t size);

/* Whether `value`, such as "text/xml; q=0.5", is of the media type `type`. */
bool media_type_is(const char *value, const char *type);
bool media_type_is_xml(const char *value);

/* True if a worker has begun to parse a large body. Then `again` is called with the request. */
bool body_prepare(HttpRequest *request, LoopFunc again);

/* Takes the request through the gate to its handler, or replies with the reason why not. */
void router_serve(const HttpService *service, HttpRequest *request);

/* Finds out who the caller is, now or later. Then it calls router_admit(), or refuses. */
void login_begin(HttpRequest *request);
void router_admit(HttpRequest *request);

/* Ends its exchange, if it has one, and lets the next begin. */
void login_end(HttpRequest *request);

/* Where there is Kerberos, a caller who has not logged in may only read. */
bool login_check_may_change(const HttpRequest *request, GError **error);

/* Sends the status and the headers of a reply whose body follows in chunks. */
void reply_start(HttpRequest *request, int status);

/* Both it and a HttpPieceFunc may cancel the call. */
typedef void (*HeadFunc)(const HttpHead *head, void *data);

/* A request whose reply is reported as it is. `source`, `headers` and `body` outlast the call. */
typedef struct {
    const HttpGet *get;
    const SocketAddress *address; /* what get->server has resolved to */
    const char *source;           /* the numeric address to connect from, or NULL */
    enum evhttp_cmd_type method;
    const char *const *headers; /* as in HttpDetour */
    GBytes *body;               /* for PUT */
    HeadFunc on_head;
    HttpPieceFunc on_piece;
    HttpDoneFunc on_done;
} Forward;

HttpCall *call_forward(Loop *loop, const Forward *forward, void *data);

/* While a call does not read, its server's silence does not count. */
void call_set_reading(HttpCall *call, bool is_reading);
