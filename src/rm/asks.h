/* Reads the resource requests of a master, and those for one. */
#pragma once

#include "proto/records.pb-c.h"
#include "sched/cluster.h"

/*
 * The lines lie in `arena`, and point into `asks`. Fails with ERROR_BAD_ASK or ERROR_UNSUPPORTED.
 */
AskLine *ask_lines_from_proto(Arena *arena, const ResourceTypes *types, Pb__Ask *const *asks,
                              size_t count, GError **error);
