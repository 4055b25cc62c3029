/*
 * The ResourceManager daemon. It lasts through failovers, and has a ResourceManager (rm/rm.h) while
 * it is active. Several may share a process and a loop, beside NodeManagers.
 */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"

typedef struct RmDaemon RmDaemon;

/*
 * The daemon serves while the loop runs: without high availability once it has recovered, and with
 * it at once, as a standby. It takes a reference to `conf`, which was loaded with
 * ROLE_RESOURCEMANAGER. A refresh or a failover reads the same directory again.
 */
RmDaemon *rm_daemon_new(Loop *loop, Conf *conf, GError **error);

/* Calls `func` once, when it serves: perhaps before this returns. */
void rm_daemon_when_serving(RmDaemon *daemon, LoopFunc func, void *data);

/* Closes every connection, and hands over to a standby. NULL is allowed. */
void rm_daemon_free(RmDaemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RmDaemon, rm_daemon_free)

/* A daemon that cannot go on stops the loop. Then this fails with the cause. */
bool rm_daemon_check(const RmDaemon *daemon, GError **error);
