/* A master's heartbeat, which carries its asks and brings it the news. */
#pragma once

#include "model/attempt.h"
#include "rpc/server.h"

/* Answers an `allocate` call by the master of an attempt that has not ended. */
bool allocate_serve(RpcCall *call, Attempt *attempt, GError **error);
