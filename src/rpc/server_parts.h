/* What the parts of the server share. Nothing outside this folder needs it. */
#pragma once

#include "auth/digest.h"
#include "core/list.h"
#include "rpc/channel.h"
#include "rpc/frame.h"
#include "rpc/server.h"

struct RpcServer {
    Loop *loop;
    RpcServerOptions options; /* with every limit filled in */
    GArray *services;         /* of RpcService */
    struct event *listener;
    Batcher *batcher; /* or NULL */
    Timer *sweep_timer;
    Arena *arena; /* for the frame at hand; a call that has to wait takes it along */

    /* Each connection is in one of these, in order of Connection.since. */
    List busy; /* logging in, or with part of a request or of a reply in its buffers */
    List idle;
    size_t connection_count;
    size_t buffered;
    RpcFigures figures;
};

typedef enum {
    PHASE_PREAMBLE,
    PHASE_NEGOTIATE,  /* the client has chosen SASL */
    PHASE_CHALLENGED, /* it is to prove that it holds a token */
    PHASE_CONTEXT,
    PHASE_CALLS,
    PHASE_REFUSED, /* it has been told why, and is to hang up */
} Phase;

typedef struct {
    Link link;
    RpcServer *server;
    Channel channel;
    SocketAddress address;
    Phase phase;
    bool is_serving; /* its callback is running, and will flush */
    bool is_busy;
    int64_t since;   /* when it last finished a request, or changed lists */
    size_t buffered; /* its part of the server's total */

    DigestHex nonce;
    char *real_user;
    char *user;
    char *node;
    LoginClaims token; /* its strings are the two above */

    List waiting_calls;
    int waiting_count;
} Connection;

/* server.c */

/* Notes what the connection now waits for and holds. It may close any connection, this one too. */
void server_account(Connection *connection, bool finished_request);

/* server_connection.c */

/* Takes over `fd`. */
void connection_open(RpcServer *server, int fd, const SocketAddress *address);

/* Not while it is serving. */
void connection_close(Connection *connection);

/* Sends a message, or if that is NULL the bytes of one. */
void connection_reply(Connection *connection, int32_t call_id, const void *message, Blob encoded);
void connection_reply_error(Connection *connection, int32_t call_id, const GError *error);

/* server_login.c: each step before PHASE_CALLS. If one fails, the connection is refused. */

bool login_take_preamble(Connection *connection, const IpcPreamble *preamble, GError **error);
bool login_take_frame(Connection *connection, int32_t call_id, Blob body, GError **error);

/* server_call.c */

/* Starts a call, whose header has been read. Whatever is wrong with it fails only the call. */
void call_start(Connection *connection, int32_t call_id, Blob body);

/* The connection is closing, and its waiting calls will get no answer. */
void calls_abandon(Connection *connection);
