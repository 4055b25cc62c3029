/*
 * Blocking calls, for one thread. The client has its own, but when a SASL login fails, as it may on
 * any new connection, it answers no call and tells no watcher, and those would wait for ever.
 */
#pragma once

#include "proto/codec.h"
#include "zk/session.h"

enum {
    ZK_CALLER_MAX_DATA_BYTES = 4096, /* that are kept of a znode's */
};

/* It must outlive the sessions that it is used with. */
typedef struct ZkCaller ZkCaller;

ZkCaller *zk_caller_new(void);
void zk_caller_free(ZkCaller *caller);

/* Each gives the client's result. After ZAUTHFAILED, the session is closed before the next call. */
int zk_create(ZkCaller *caller, zhandle_t *session, const char *path, Blob data,
              const struct ACL_vector *acl, int mode);
int zk_set(ZkCaller *caller, zhandle_t *session, const char *path, Blob data);
int zk_set_acl(ZkCaller *caller, zhandle_t *session, const char *path,
               const struct ACL_vector *acl);

/* Deletes it and creates it, in one step. */
int zk_replace(ZkCaller *caller, zhandle_t *session, const char *path, Blob data,
               const struct ACL_vector *acl, int mode);

/* It watches the znode too. `*data` is valid until the next call. */
int zk_get(ZkCaller *caller, zhandle_t *session, const char *path, Blob *data, struct Stat *status);
