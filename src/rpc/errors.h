/*
 * Errors as Java exceptions. Hadoop's clients act on the class, and of Weft's codes they retry only
 * ERROR_UNREACHABLE and ERROR_NODE_NOT_READY.
 */
#pragma once

#include "core/arena.h"
#include "core/error.h"
#include "proto/containers.pb-c.h"

/* The full name of the class, such as "org.apache.hadoop.yarn.exceptions.YarnException". */
const char *rpc_error_class(ErrorCode code);

/* A peer's exception as an error, without its stack trace. Either string may be NULL. */
GError *rpc_error_new(const char *java_class, const char *message);

/* The same, for the failure of one container within a call. `exception` may be NULL. */
Pb__Exception *rpc_error_to_proto(Arena *arena, const GError *error);
GError *rpc_error_from_proto(const Pb__Exception *exception);
