/*
 * The active part of a daemon: the cluster and all that serves it. It is built at each activation,
 * and freed whole when the daemon stops being active.
 */
#pragma once

#include "conf/conf.h"
#include "rm/daemon.h"
#include "sched/cluster.h"

typedef struct ResourceManager ResourceManager;

/* With no applications and no journal yet. It reads the queues, host files and labels, and BLOCKS.
 */
ResourceManager *rm_new(RmDaemon *daemon, Conf *conf, GError **error);

/* Frees its journal too. NULL is allowed. */
void rm_free(ResourceManager *rm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResourceManager, rm_free)
