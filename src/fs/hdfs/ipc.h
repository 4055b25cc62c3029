/*
 * Hadoop IPC, a call at a time and without a loop. Unlike an RpcClient it leaves a call's id to the
 * caller, and keeps its own from one server to the next: by these two a NameNode knows a call that
 * it, or the one before it, has carried out already.
 */
#pragma once

#include "fs/hdfs/conduit.h"
#include "rpc/client_login.h"
#include "rpc/protocols.h"

typedef struct {
    const RpcProtocol *protocol;
    ClientLogin login;
    Conduit conduit;
    GByteArray *unwrapped; /* what has come through the login's layer, and is not yet taken */
} IpcClient;

/* `security` outlives the client. */
void ipc_client_init(IpcClient *client, const RpcProtocol *protocol, const RpcSecurity *security,
                     const char *user);
void ipc_client_clear(IpcClient *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IpcClient, ipc_client_clear)

/* Over `client->conduit`, which has just been opened. `token` may be NULL. */
bool ipc_log_in(IpcClient *client, const Pb__Token *token, GError **error);

/*
 * The reply, in `arena`. A NULL `request` is an Empty. If the connection is of no more use it is
 * closed. A server that asks to be called again later gives ERROR_NODE_NOT_READY.
 */
void *ipc_call(IpcClient *client, int32_t call_id, const char *method, const void *request,
               Arena *arena, GError **error);
