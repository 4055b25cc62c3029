/*
 * Between generated structs and the types of core/. What is made lies in `arena`, and points to the
 * strings that it was given. Reading fails with ERROR_INVALID, on a NULL message too.
 */
#pragma once

#include "core/arena.h"
#include "core/ids.h"
#include "core/resource_types.h"
#include "proto/records.pb-c.h"

Pb__AppId *app_id_to_proto(Arena *arena, AppId id);
Pb__AttemptId *attempt_id_to_proto(Arena *arena, AttemptId id);
Pb__ContainerId *container_id_to_proto(Arena *arena, ContainerId id);

/* These refuse an id with a negative part. */
bool app_id_from_proto(const Pb__AppId *message, AppId *id, GError **error);
bool attempt_id_from_proto(const Pb__AttemptId *message, AttemptId *id, GError **error);
bool container_id_from_proto(const Pb__ContainerId *message, ContainerId *id, GError **error);

Pb__NodeId *node_id_to_proto(Arena *arena, const char *host, int port);

Pb__Priority *priority_to_proto(Arena *arena, int32_t priority);
int32_t priority_from_proto(const Pb__Priority *message); /* 0 for NULL */

/* Custom types whose amount is 0 are left out, which reads the same. */
Pb__Resource *resource_to_proto(Arena *arena, const ResourceTypes *types, const Resource *resource);

/*
 * Converts each amount to its type's unit, and applies resource_check_range(). A type that is not
 * in `types` is skipped, as Hadoop skips it.
 */
bool resource_from_proto(const ResourceTypes *types, const Pb__Resource *message,
                         Resource *resource, GError **error);

Pb__ResourceType *resource_type_to_proto(Arena *arena, const ResourceType *type);

Pb__TextEntry *text_entry_to_proto(Arena *arena, const char *key, const char *value);

Pb__Label *label_to_proto(Arena *arena, const char *name, bool exclusive);
