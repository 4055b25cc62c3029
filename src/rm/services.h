/* The RPC protocols of a ResourceManager. The `data` of each call is the ResourceManager. */
#pragma once

#include "rm/access.h"
#include "rpc/server.h"

/* The method tables. */
extern const RpcMethod CLIENT_METHODS[];
extern const RpcMethod MASTER_METHODS[];
extern const RpcMethod TRACKER_METHODS[];
extern const RpcMethod ADMIN_METHODS[];
extern const RpcMethod HA_METHODS[]; /* whose `data` is the RmDaemon */

/* Admits to the masters' port only the token of an attempt whose end has not been stored. */
bool master_service_admit(const LoginClaims *claims, void *rm, GError **error);

/* Who gets as far as the handlers of the administrators' port. */
bool admin_service_is_admin(const RpcCaller *caller, void *daemon);

bool admin_service_get_groups(RpcCall *call, GError **error);
