/* Kerberos for ZooKeeper's sessions. Where the client has no SASL, no_sasl.c stands in. */
#pragma once

#include "zk/settings.h"

// NOLINTNEXTLINE: the name is the client's, whose header a build without ZooKeeper lacks
typedef struct _zhandle zhandle_t;

/* Only if it is built in. It keeps a reference to the login, and `settings` must outlive it. */
ZkSasl *zk_sasl_new(const ZkSettings *settings, KerberosLogin *login, const char *service);
void zk_sasl_free(ZkSasl *sasl); /* NULL is allowed */

bool zk_sasl_is_built_in(void);

/* The arguments of zookeeper_init2(). */
typedef struct {
    const char *servers;
    void (*watcher)(zhandle_t *session, int type, int state, const char *path, void *data);
    int timeout_ms;
    void *data;
    int flags;
    void (*log)(const char *line);
} ZkOpening;

/* A session that logs in on each connection, on the client's thread. `sasl` must outlive it. */
zhandle_t *zk_sasl_open(ZkSasl *sasl, const ZkOpening *opening);

/*
 * Why a login has failed within the last minute, for g_error_free(); or NULL. The client itself
 * says only ZAUTHFAILED, even if it is the KDC that is away.
 */
GError *zk_sasl_recent_failure(void);
