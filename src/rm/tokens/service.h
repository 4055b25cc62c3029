/* Delegation tokens on the client port. */
#pragma once

#include "rpc/server.h"

/* Handlers, whose `data` is the ResourceManager. Under Kerberos they refuse any other login. */
bool tokens_serve_get(RpcCall *call, GError **error);
bool tokens_serve_renew(RpcCall *call, GError **error);
bool tokens_serve_cancel(RpcCall *call, GError **error);

/* An RpcServerOptions.find_delegation. */
bool tokens_find_login(Arena *arena, Blob identifier, RpcDelegation *found, void *daemon,
                       GError **error);
