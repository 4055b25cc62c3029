/*
 * The memory of a port's calls that still wait after their connection has closed. Closing a
 * connection frees none of it, so it is bounded by refusing new calls.
 */
#pragma once

#include "rpc/server.h"

typedef struct Orphans Orphans;

Orphans *orphans_new(void);
void orphans_free(Orphans *orphans);

void orphans_add(Orphans *orphans, const RpcCaller *caller, size_t bytes);
void orphans_remove(Orphans *orphans, const RpcCaller *caller, size_t bytes);

/* Whether a new call, which takes `bytes`, may be served. Fails with ERROR_UNREACHABLE. */
bool orphans_check_room(const Orphans *orphans, const RpcCaller *caller, size_t bytes,
                        GError **error);
