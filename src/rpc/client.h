/*
 * A Hadoop IPC client for one protocol at one address. Calls may overlap. It connects at the first
 * call, and again at the next one after the connection has failed or gone idle. It never repeats a
 * call: whether that is safe is for the caller to know.
 */
#pragma once

#include "os/resolver.h"
#include "proto/tokens.pb-c.h"
#include "rpc/protocols.h"
#include "rpc/security.h"

enum {
    RPC_DEFAULT_TIMEOUT_MS = 60 * 1000,
    RPC_MAX_REPLY_SIZE = 128 * 1024 * 1024, /* as in Hadoop's client */
};

typedef struct RpcClient RpcClient;

/* The client copies the names and the token. */
typedef struct {
    HostPort address;
    const RpcProtocol *protocol;
    const char *user;       /* the name to give, where no token is used; may be NULL with one */
    const char *real_user;  /* who calls on behalf of `user`, or NULL */
    const Pb__Token *token; /* to log in with, or NULL */
    int64_t timeout_ms;     /* for a call, with any connecting; 0 for the default */
    bool stays_connected;   /* however long it is idle */

    /* With a Kerberos login, `user` counts only beside a `real_user`, who is then that login. */
    const RpcSecurity *security;  /* may be NULL; outlives the client */
    const char *server_principal; /* with _HOST; if this and the next are empty, only tokens do */
    const char *server_pattern;   /* a glob, which takes its place */
} RpcClientOptions;

/* `resolver` outlives the client. */
RpcClient *rpc_client_new(Loop *loop, Resolver *resolver, const RpcClientOptions *options);

/* Unanswered calls get no callback. It may be called from any callback, the client's own too. */
void rpc_client_free(RpcClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcClient, rpc_client_free)

/* For the calls made from now on. */
void rpc_client_set_timeout(RpcClient *client, int64_t timeout_ms);

/* Replaces the token, for logins from now on. */
void rpc_client_set_token(RpcClient *client, const Pb__Token *token);

/*
 * Exactly one of `reply`, of the method's output type, and `error` is set, and valid during the
 * call. An error is the server's, under its ErrorCode, or ERROR_UNREACHABLE if no answer came.
 */
typedef void (*RpcReplyFunc)(const void *reply, const GError *error, void *data);

/*
 * Sends `request`, which is encoded at once; NULL stands for an Empty. `method` is in the
 * protocol's `service`. `done` runs from the loop, never before this returns, and may be NULL. A
 * call that times out takes the connection, and the other calls on it, with it.
 */
void rpc_client_call(RpcClient *client, const char *method, const void *request, RpcReplyFunc done,
                     void *data);

/* For an owner that goes away: the calls made with `data` get no callback. They are still sent. */
void rpc_client_forget(RpcClient *client, const void *data);
