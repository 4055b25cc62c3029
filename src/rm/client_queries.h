/* The methods of the client protocol that ask about the cluster as a whole. */
#pragma once

#include "rm/access.h"
#include "rpc/server.h"

/* It lies in the call's arena. */
const Caller *caller_of(const RpcCall *call);

bool client_get_apps(RpcCall *call, GError **error);
bool client_get_node_counts(RpcCall *call, GError **error);
bool client_get_nodes(RpcCall *call, GError **error);
bool client_get_queue(RpcCall *call, GError **error);
bool client_get_queue_rights(RpcCall *call, GError **error);
bool client_get_resource_types(RpcCall *call, GError **error);
