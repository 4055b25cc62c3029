/* A node's heartbeat, which carries the state of its containers and brings it its orders. */
#pragma once

#include "proto/tracker.pb-c.h"
#include "rm/context.h"
#include "rpc/server.h"

bool heartbeat_serve(RpcCall *call, GError **error);

/* Fills in the status's health from a report, which may be NULL for a node that is well. */
void heartbeat_read_health(const Pb__NodeHealth *health, NodeStatus *status);
