/*
 * A server on loopback, and a client for it. The server has these methods:
 *
 *   getQueueInfo        anyone    echoes the name, with the caller's user as the path; defers the
 *                                 name "later"; fails the name "fail" with ERROR_NO_SUCH_APP
 *   getClusterNodes     anyone    a reply of a megabyte
 *   getApplications     anyone    undecoded: replies with the bytes of the request
 *   getGroupsForUser    by ACL    the caller's groups; alice is in staff and ops
 *   refreshQueues       admins    who are the members of ops
 */
#pragma once

#include "rpc/client.h"
#include "rpc/server.h"

typedef struct {
    Loop *loop;
    Arena *arena;
    Resolver *resolver;
    Groups *groups;
    KeyRing *keys;
    RpcServer *server;
    HostPort address;

    GPtrArray *deferred; /* of RpcCall, for the test to finish */
    int handled;
    LoginClaims last_token;
    RpcCaller last_caller; /* only its names and its way of login */
} Rig;

/* Without a server yet. */
Rig *rig_new(void);

/* Starts it, or starts it again on the same port. The rig supplies `options.groups`. */
void rig_serve(Rig *rig, RpcServerOptions options);

/* With a server that takes no tokens. */
Rig *rig_new_serving(RpcLimits limits);

void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

RpcClient *rig_client(Rig *rig, const RpcProtocol *protocol, const char *user,
                      const Pb__Token *token);

/* How a call ended. What it points to lies in the rig's arena. */
typedef struct {
    Rig *rig;
    bool done;
    const void *reply;
    ErrorCode code;
    const char *message;
} Outcome;

/* An RpcReplyFunc, whose data is an Outcome with its rig set. */
void outcome_record(const void *reply, const GError *error, void *data);
void outcome_await(Outcome *outcome);
void outcome_assert_error(Outcome outcome, ErrorCode code, const char *reason);

/* These wait for the answer. */
Outcome rig_call(Rig *rig, RpcClient *client, const char *method, const void *request);
Outcome rig_echo(Rig *rig, RpcClient *client, const char *name);

/* Calls getQueueInfo without waiting. */
void start_echo(RpcClient *client, const char *name, RpcReplyFunc done, void *data);

/* The name that came back. */
const char *outcome_echoed(Outcome outcome);

/* Runs the loop until the server holds that many deferred calls. */
void rig_await_deferred(Rig *rig, guint count);

/* Fails unless a new client, which gives a name, gets an answer. */
void rig_assert_serves(Rig *rig);
