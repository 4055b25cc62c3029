/* The RPC methods about labels. */
#pragma once

#include "rpc/server.h"

/* Of the client protocol. */
bool labels_get_all(RpcCall *call, GError **error);
bool labels_get_by_node(RpcCall *call, GError **error);
bool labels_get_members(RpcCall *call, GError **error);

/* Of the administrators' protocol. */
bool labels_add(RpcCall *call, GError **error);
bool labels_remove(RpcCall *call, GError **error);
bool labels_assign(RpcCall *call, GError **error);
