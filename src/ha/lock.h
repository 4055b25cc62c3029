/*
 * The znodes of Hadoop's ActiveStandbyElector, and one candidate's session. Whoever made the
 * ephemeral lock is active, and leaves its name in the breadcrumb until it gives the lock up.
 *
 * Everything here but lock_new() blocks, and is for one thread at a time.
 */
#pragma once

#include "zk/settings.h"

typedef struct ElectionLock ElectionLock;

/* The lock or the connection has changed. It is called on a thread of ZooKeeper's client. */
typedef void (*LockChangedFunc)(bool is_connected, void *data);

/* `settings` must outlive it. `self` is an index for conf_rm_id(). */
ElectionLock *lock_new(const Conf *conf, size_t self, const ZkSettings *settings,
                       LockChangedFunc on_change, void *data);

/* Releases it too. */
void lock_free(ElectionLock *lock);

typedef struct {
    int64_t term;   /* 0 if another holds it; else the same number for as long as no other has */
    int timeout_ms; /* of the session, as the servers have set it */
} LockState;

/*
 * Takes the lock if it is free, or `by_force` from its holder. A term in *state means that the
 * servers' leader has vouched for the session during this call.
 */
bool lock_contend(ElectionLock *lock, bool by_force, LockState *state, GError **error);

/* Ends the session. If no server can be reached, the lock lingers until that times out. */
void lock_release(ElectionLock *lock);
