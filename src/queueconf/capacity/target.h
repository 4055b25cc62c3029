/* Which leaf the path in a mapping rule stands for: in the file's tree, or in the live one. */
#pragma once

#include "sched/queue_spec.h"

typedef struct {
    /* By full path or short name. Fails with ERROR_NOT_FOUND, or ERROR_INVALID if several match. */
    const QueueSpec *(*find)(void *queues, const char *name, GError **error);
    void *queues;
} Finder;

/* `path` with its first name, which may be a short one, made a full path. The caller frees it. */
char *target_full_path(const Finder *finder, const char *path, GError **error);

/* The full path of the leaf, which exists or, if `may_create`, can be made. The caller frees it. */
char *target_resolve(const Finder *finder, const char *path, bool may_create, GError **error);

/* How queues are made under the parent of `path`, which is a full one; NOTHING if it has none. */
QueueCreation target_parent_creates(const Finder *finder, const char *path);
