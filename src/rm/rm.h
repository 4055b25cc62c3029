/* The ResourceManager daemon. Several may share a process and a loop, beside NodeManagers. */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"
#include "sched/cluster.h"

typedef struct ResourceManager ResourceManager;

/*
 * Reads the queues and host files, and listens on every address; the daemon then serves while the
 * loop runs. It takes a reference to `conf`, which was loaded with ROLE_RESOURCEMANAGER, and a
 * refresh reads the same directory again.
 */
ResourceManager *rm_new(Loop *loop, Conf *conf, GError **error);

/* Closes every connection and forgets all state. NULL is allowed. */
void rm_free(ResourceManager *rm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResourceManager, rm_free)

/*
 * One of the five SETTING_RM_*_ADDRESS, as it is told to peers: with this machine's name in place
 * of a wildcard, and the port that the kernel chose in place of 0.
 */
HostPort rm_address(const ResourceManager *rm, Setting address);

/* What a ResourceManager on `conf` gives its cluster. */
ClusterConfig rm_cluster_config(const Conf *conf);
