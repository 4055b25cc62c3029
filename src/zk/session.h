/* Opens sessions of ZooKeeper's own client. Only a build with HAVE_ZOOKEEPER has this. */
#pragma once

#include "zk/settings.h"

#define THREADED
#include <zookeeper/zookeeper.h>

/*
 * Begins to connect, with the settings' credentials. It blocks only to look the servers up, and
 * fails with ERROR_UNREACHABLE if none is found. `watcher` and all completions are called on a
 * thread of the client's. What the client logs goes to our log.
 *
 * Names are looked up only here, and only a server can say that a session has expired. So a caller
 * that has had no connection for a whole timeout should open another.
 *
 * zookeeper_close() ends it. That may block for 1.5 s, or with Kerberos as long as the KDC is
 * silent, and nothing is called after it returns. With Kerberos, `settings` must last until then.
 */
zhandle_t *zk_session_open(const ZkSettings *settings, watcher_fn watcher, void *data,
                           GError **error);

/* The client's form of an array of ZkIdentity, in `arena`. */
struct ACL_vector *zk_acl_vector(Arena *arena, const GArray *acl);

/* Whether a call with this result got no answer: it may have been carried out, or not. */
bool zk_is_unanswered(int result);

/*
 * Fails with "ZooKeeper: cannot ACTION PATH: cause". The code is ERROR_UNREACHABLE if there was no
 * answer, ERROR_CONFIG if it is a matter of access, and otherwise ERROR_FAILED.
 */
bool zk_fail(GError **error, int result, const char *action, const char *path);
