/* What the parts of the server share. Nothing outside this folder needs it. */
#pragma once

#include "auth/digest_md5.h"
#include "auth/sasl_gssapi.h"
#include "core/list.h"
#include "core/turnstile.h"
#include "os/crowd.h"
#include "os/resolver.h"
#include "rpc/channel.h"
#include "rpc/frame.h"
#include "rpc/orphans.h"
#include "rpc/server.h"

struct RpcServer {
    Loop *loop;
    RpcServerOptions options; /* with every limit filled in, and its security */
    GArray *services;         /* of RpcService */
    struct event *listener;
    Batcher *batcher; /* or NULL */
    Resolver *resolver;
    Timer *sweep_timer;
    Arena *arena; /* for the frame at hand; a call that has to wait takes it along */

    /* Each connection is in one of these, in order of Connection.since. */
    List busy; /* logging in, or with part of a request or of a reply in its buffers */
    List idle;
    size_t connection_count;
    Crowd *crowd;
    Turnstile logins;    /* by Kerberos */
    List orphaned_calls; /* they still wait, though their connection has closed */
    Orphans *orphans;
    RpcFigures figures;
};

typedef enum {
    PHASE_PREAMBLE,
    PHASE_NEGOTIATE,       /* the client has chosen SASL */
    PHASE_OFFERED,         /* it is to choose a way, and to show its token or ticket */
    PHASE_WAITING,         /* for a worker; nothing is read meanwhile */
    PHASE_KERBEROS_PROVEN, /* the server has proved itself, and the client is to acknowledge that */
    PHASE_KERBEROS_TERMS,  /* it is to choose a level of protection */
    PHASE_CONTEXT,
    PHASE_CALLS,
    PHASE_REFUSED, /* it has been told why, and is to hang up */
} Phase;

typedef struct {
    char *name; /* the short one */
    char *full; /* NULL if that is the same */
} Identity;

typedef struct {
    Link link;
    Seat seat;
    bool awaits_turn; /* its party has had its share of the loop's time */
    RpcServer *server;
    Channel channel;
    SocketAddress address;
    Phase phase;
    bool is_serving; /* its callback is running, and will flush */
    bool is_busy;
    int64_t since;   /* when it last finished a request, or changed lists */
    size_t buffered; /* of requests and replies */

    /* Only while it logs in. */
    DigestMd5 *digest;
    KerberosContext *kerberos;
    TurnstileEntry at_logins;
    GBytes *ticket; /* until it is being checked */
    GssapiTerms terms;
    Lookup *lookup;

    RpcLogin way;
    Identity real_user;
    Identity user;
    char *node;
    LoginClaims token; /* its strings are the two above */

    /* What the policy last admitted it to, and which edition of the policy did. */
    const RpcProtocol *admitted_to;
    unsigned admitted_by;

    List waiting_calls;
    int waiting_count;
    size_t waiting_bytes;
} Connection;

/* server.c */

/* Notes what the connection now waits for and holds. It may close any connection, this one too. */
void server_account(Connection *connection, bool finished_request);

/* server_connection.c */

/* Takes over `fd`. */
void connection_open(RpcServer *server, int fd, const SocketAddress *address);

/* Serves a connection whose turn has come. */
void connection_resume(void *data);

/* Not while it is serving. */
void connection_close(Connection *connection);

/* Sends a message, or if that is NULL the bytes of one. */
void connection_reply(Connection *connection, int32_t call_id, const void *message, Blob encoded);
void connection_reply_error(Connection *connection, int32_t call_id, const GError *error);

/* Logs the cause, tells the peer, and serves it no more. */
void connection_refuse(Connection *connection, const GError *error);

/* server_login.c: each step before PHASE_CALLS. If one fails, the connection is refused. */

bool login_take_preamble(Connection *connection, const IpcPreamble *preamble, GError **error);
bool login_take_frame(Connection *connection, int32_t call_id, Blob body, GError **error);

/* Sets an empty `identity`, by the server's rules for names. */
bool login_name(const Connection *connection, Identity *identity, const char *full, GError **error);

/* Ends SASL. It takes over `layer`, which may be NULL. */
void login_succeed(Connection *connection, RpcLogin way, Blob proof, SaslLayer *layer);

void login_clear(Connection *connection);

/* server_token.c */

Blob token_login_challenge(Connection *connection);
bool token_login_take(Connection *connection, Blob response, GError **error);

/* server_kerberos.c */

/* Names the server in the offer. */
void ticket_login_describe(const Connection *connection, Pb__Sasl__Offer *offer);
bool ticket_login_begin(Connection *connection, Blob ticket, GError **error);
bool ticket_login_take(Connection *connection, Blob response, GError **error);

/* server_call.c */

/* Starts a call, whose header has been read. Whatever is wrong with it fails only the call. */
void call_start(Connection *connection, int32_t call_id, Blob body);

/* The connection is closing, and its waiting calls will get no answer. */
void calls_abandon(Connection *connection);

/* The server is going, and those calls may outlive it too. */
void calls_disown(RpcServer *server);
