/*
 * One HTTP request, as a handler sees it, and the ways to answer it.
 *
 * A request gets exactly one http_reply*() call, which frees it. That call may come later, from any
 * callback of the loop: the request stays valid even if its connection or its server is gone, and
 * the reply is then dropped. Strings that are returned here last as long as the request.
 */
#pragma once

#include "core/arena.h"
#include "core/error.h"
#include "http/writer.h"

#include <jansson.h>

typedef struct HttpRequest HttpRequest;

typedef enum {
    STATUS_OK = 200,
    STATUS_ACCEPTED = 202,
    STATUS_FOUND = 302,
    STATUS_NOT_MODIFIED = 304,
    STATUS_TEMPORARY_REDIRECT = 307,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_METHOD_NOT_ALLOWED = 405,
    STATUS_SERVER_ERROR = 500,
    STATUS_NOT_IMPLEMENTED = 501,
    STATUS_BAD_GATEWAY = 502,
    STATUS_UNAVAILABLE = 503,
} HttpStatus;

/* The caller's short name, or the service's static user if it has not logged in. Never NULL. */
const char *http_user(const HttpRequest *request);

/* How the caller has shown who it is. A cookie counts as what it was given for. */
typedef enum {
    HTTP_LOGIN_NONE,     /* it is the static user */
    HTTP_LOGIN_SIMPLE,   /* it has only named itself */
    HTTP_LOGIN_KERBEROS, /* by SPNEGO */
    HTTP_LOGIN_TOKEN,    /* by a delegation token */
} HttpLogin;

HttpLogin http_login(const HttpRequest *request);

/* The whole Kerberos principal of whoever logged in, if that is known; or else its short name. */
const char *http_principal(const HttpRequest *request);

/* With doAs, the short name of whoever logged in and acts for http_user(). Otherwise NULL. */
const char *http_real_user(const HttpRequest *request);

/* The caller's groups, and then NULL. There are none if the service has no Groups. */
const char *const *http_groups(const HttpRequest *request);

/* The numeric address that the request came from. */
const char *http_peer(const HttpRequest *request);

/* A header of the request, or NULL; also NULL once the connection is gone. */
const char *http_header(const HttpRequest *request, const char *name);

/* Whether a browser asks for a page to show. Java's own client accepts text/html, and is none. */
bool http_is_from_browser(const HttpRequest *request);

/* Memory that lasts as long as the request. */
Arena *http_arena(HttpRequest *request);

/* The decoded segment that matched {name} in the route's pattern. It may hold "/", or be "..". */
const char *http_segment(const HttpRequest *request, const char *name);

/* The first decoded value of a query parameter; NULL if it is missing or empty. */
const char *http_query(const HttpRequest *request, const char *name);

/* Leaves *value as it is if the parameter is missing. Fails with ERROR_INVALID, naming it. */
bool http_query_int(const HttpRequest *request, const char *name, int64_t min, int64_t max,
                    int64_t *value, GError **error);

/* All the values of a parameter, split at commas and trimmed, without empty ones. Never NULL. */
GStrv http_query_list(const HttpRequest *request, const char *name);

/*
 * For each value in that list, sets bit i of *chosen if it is choices[i], in any letter case.
 * `choices` ends with NULL. Fails with ERROR_INVALID on any other value.
 */
bool http_query_choices(const HttpRequest *request, const char *name, const char *const *choices,
                        unsigned *chosen, GError **error);

/* "http" or "https". */
const char *http_scheme(const HttpRequest *request);

/* "scheme://host:port" as the caller reached this server, for links. */
const char *http_origin(const HttpRequest *request);

/* The path and query, from "/" on and escaped, for a redirect. */
const char *http_target(const HttpRequest *request);

/* The body: a JSON object, or XML as http/xml_body.h reads it. The request owns it. Fails with
 * ERROR_INVALID. A large one is there only for the handler of a change. */
json_t *http_json_body(HttpRequest *request, GError **error);

/* The writer of the reply's body, in the format that the Accept header prefers. */
Writer *http_writer(HttpRequest *request);

/* Whether the Accept header names JSON, and does not merely allow it. Only from the handler. */
bool http_accepts_json_by_name(const HttpRequest *request);

/*
 * Replaces that writer, before it is used. `content_type` is a constant, or NULL for the format's.
 */
void http_reply_as(HttpRequest *request, Format format, const char *content_type);

/* Adds a header to the reply. A line break in the value is a bug. */
void http_set_header(HttpRequest *request, const char *name, const char *value);

/* Sends what was written, which may be nothing, after closing all that is open in it. */
void http_reply(HttpRequest *request, HttpStatus status);

/* Sends plain text in place of what was written. */
void http_reply_text(HttpRequest *request, HttpStatus status, const char *text);

/* A file that is compiled into the program. */
typedef struct {
    const char *name;
    const char *content_type;
    const char *etag; /* with its quotes */
    size_t size;
    const char *bytes;
} HttpAsset;

/* Sends it, or 304 to a caller who has it already. */
void http_reply_asset(HttpRequest *request, const HttpAsset *asset);

/* Sends a page, which may have styles and this server's frames, but no script. */
void http_reply_html(HttpRequest *request, const char *html);

/* `url` is already escaped. */
void http_redirect(HttpRequest *request, HttpStatus status, const char *url);

/* Drops what was written, and sends Hadoop's RemoteException with the status for the code. */
void http_reply_error(HttpRequest *request, const GError *error);
void http_reply_error_as(HttpRequest *request, HttpStatus status, const GError *error);

/* Writes one more item, or passes over one. False once there are no more. */
typedef bool (*HttpItemFunc)(Writer *writer, void *state);

/*
 * Sends what was written and then the items, in slices: the loop runs in between, and a slice waits
 * until the peer has taken the one before. So `state` holds ids, not pointers to what may go away.
 * All that is open is closed at the end. `free_state` is called whatever happens.
 */
void http_reply_items(HttpRequest *request, HttpItemFunc next, void *state,
                      GDestroyNotify free_state);

/* In place of STATUS_OK for that reply. It has no effect once the first slice has been sent. */
void http_set_items_status(HttpRequest *request, HttpStatus status);

typedef struct {
    int fd; /* a regular file, open for reading */
    int64_t offset;
    int64_t length;
    const char *before; /* text to send around the range; either may be NULL */
    const char *after;
} HttpFileRange;

/* Makes the reply of http_reply_file() of another type than plain text. `content_type` is a
 * constant. */
void http_set_file_type(HttpRequest *request, const char *content_type);

/* Sends the range as plain text, without holding it in memory, and closes the descriptor. */
void http_reply_file(HttpRequest *request, const HttpFileRange *range);
