/*
 * A Hadoop IPC server on one port. It logs callers in, decodes each request, applies the method's
 * access rule and runs its handler:
 *
 *     static bool get_app(RpcCall *call, GError **error)
 *     {
 *         const Pb__AppRequest *request = call->request;
 *         Pb__AppReply *reply = call->reply;
 *         ...
 *     }
 *     static const RpcMethod METHODS[] = {{"getApplicationReport", RPC_BY_ACL, get_app}, {0}};
 *
 * A method that is not in the table is answered with ERROR_UNSUPPORTED, and clients do not retry
 * it.
 */
#pragma once

#include "auth/groups.h"
#include "auth/tokens.h"
#include "os/net.h"
#include "rpc/protocols.h"
#include "rpc/security.h"

typedef struct RpcServer RpcServer;
typedef struct ServicePolicy ServicePolicy;

typedef struct {
    /* A short name; a node token's user; a master's attempt id. */
    const char *user;
    const char *real_user;     /* who calls on behalf of `user`; usually NULL */
    const char *const *groups; /* may be empty unless under RPC_BY_ACL or RPC_ADMINS */
    GroupsStanding standing;   /* of those, if they were looked up */
    LoginClaims token;         /* on a server that takes tokens */
    SocketAddress address;
    RpcLogin login;
    const char *principal;      /* `user` before it was shortened */
    const char *real_principal; /* the same for `real_user` */
} RpcCaller;

/*
 * What the issuer of a delegation token knows of it. The names are in full, as the token has them.
 */
typedef struct {
    const char *owner;
    const char *real_user; /* who got it on the owner's behalf; NULL or "" for nobody */
    Blob password;
} RpcDelegation;

/* One call. It and all that it points to last until it is answered. */
typedef struct {
    void *data; /* the RpcService's */
    Arena *arena;
    RpcCaller caller;
    const void *request; /* of the method's input type; NULL under RPC_UNDECODED */
    Blob request_bytes;  /* only until the handler returns, even if it defers */
    void *reply;         /* of the method's output type, empty, for the handler to fill */
} RpcCall;

/* True sends the reply, and false sends the error. What the reply points to is read just after. */
typedef bool (*RpcHandler)(RpcCall *call, GError **error);

/* Who gets as far as the handler. Every method states one of the first four. */
typedef enum {
    RPC_ANYONE = 1 << 0,
    RPC_TOKEN_HOLDERS = 1 << 1,
    RPC_BY_ACL = 1 << 2, /* anyone, once their groups are known: the handler decides */
    RPC_ADMINS = 1 << 3, /* those whom the service's is_admin() admits */

    /* These may be or-ed in. */
    RPC_UNDECODED = 1 << 4, /* the handler reads request_bytes itself */
    RPC_IMMEDIATE = 1 << 5, /* it never defers, and so the bounds of rpc/orphans.h spare it */
} RpcAccess;

typedef struct {
    const char *name; /* as in the protocol's `service`, which gives its request and reply types */
    RpcAccess access;
    RpcHandler handler;
} RpcMethod;

typedef struct {
    const RpcProtocol *protocol;
    const RpcMethod *methods; /* ends with {0}, and outlives the server */
    void *data;
    bool (*is_admin)(const RpcCaller *caller, void *data); /* if any method is RPC_ADMINS */
    /* May be NULL. Asked just before each handler, for what it gets in place of `data`; NULL
     * refuses the call. */
    void *(*find_data)(void *data, GError **error);
    /* Sees each handler's failure, and may defer the call and return true. May be NULL. */
    bool (*postpone)(RpcCall *call, const GError *error);
} RpcService;

/* A field that is 0 takes the default shown. */
typedef struct {
    size_t request_size; /* 32 MiB */
    size_t buffered;     /* unfinished requests and unsent replies: what os/crowd.h allows */
    size_t connections;  /* 100,000, or 3/4 of the descriptors; os/crowd.h says who makes room */
    int64_t slow_ms;     /* a minute to log in, to finish a request, or to take a reply */
    int64_t idle_ms;     /* ten minutes */
} RpcLimits;

/*
 * Sees each call to a known method as it is answered, which may be after the server has been freed.
 * A connection that is refused for its credentials is shown as a call of "login" that has only an
 * arena and an address.
 */
typedef void (*RpcObserver)(const RpcCall *call, const char *method, const GError *error,
                            void *data);

typedef struct {
    Groups *groups; /* if any method is RPC_BY_ACL or RPC_ADMINS; outlives the server */

    const RpcSecurity *security; /* may be NULL; outlives the server */
    const ServicePolicy *policy; /* likewise; it needs `groups` */

    /* Under Kerberos, if not NULL, the only principal that may log in; _HOST is any host. */
    const char *client_principal;
    bool checks_client_host; /* _HOST must be a name of the address that it calls from */

    /*
     * With keys, which outlive the server, only their tokens log in. Without, callers use Kerberos,
     * or in an open cluster name themselves.
     */
    KeyRing *token_keys;
    LoginTokenKind token_kind;

    /* May refuse a genuine token, such as that of an attempt that has ended. May be NULL. */
    bool (*admit_token)(const LoginClaims *claims, void *data, GError **error);

    /*
     * If not NULL, delegation tokens log in too. It finds one by its identifier, in `arena`, before
     * the caller has proved anything. It fails with ERROR_BAD_TOKEN, or ERROR_STANDBY.
     */
    bool (*find_delegation)(Arena *arena, Blob identifier, RpcDelegation *found, void *data,
                            GError **error);

    /* Who may call for others at present, which needs `groups`. If NULL, nobody may. */
    const struct ProxyUsers *(*proxy_users)(void *data);
    RpcObserver observe; /* may be NULL */
    void *admit_data;    /* for all four */

    bool serves_nodes;      /* a connection that has been served has RANK_NODE: see os/crowd.h */
    bool serves_in_batches; /* its calls are many and can wait a moment: see os/batcher.h */
    RpcLimits limits;
} RpcServerOptions;

/* Listens as net_listen() does: port 0 is replaced by the one that the kernel chose. */
RpcServer *rpc_server_new(Loop *loop, HostPort *address, const RpcServerOptions *options,
                          GError **error);

/* Closes every connection. Not from one of its own handlers. */
void rpc_server_free(RpcServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcServer, rpc_server_free)

/* All but the first count from the server's start. */
typedef struct {
    int64_t connections;
    int64_t calls;
    int64_t failed_calls;
    int64_t refused_logins;
    int64_t handling_us; /* from decoding a call until its handler has returned */
    int64_t received_bytes;
    int64_t sent_bytes;
} RpcFigures;

RpcFigures rpc_server_figures(const RpcServer *server);

/* Serves a protocol; a port may serve several. Copies `service`. */
void rpc_server_add(RpcServer *server, const RpcService *service);

/* Answers with these bytes, in place of call->reply. They must last until the call is answered. */
void rpc_call_reply_encoded(RpcCall *call, Blob reply);

/*
 * Called by a handler, which then returns true, to answer later. Exactly one rpc_call_finish() must
 * follow, after the handler has returned, even if the connection or the server has gone meanwhile.
 */
void rpc_call_defer(RpcCall *call);

/* Sends `error`, or if that is NULL the reply, and frees the call. It runs no handler. */
void rpc_call_finish(RpcCall *call, const GError *error);

/* In place of that, for a call that was postponed: runs its handler again. */
void rpc_call_resume(RpcCall *call);
