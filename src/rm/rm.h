/*
 * The ResourceManager: the daemon around sched/'s cluster. It turns calls into the cluster's
 * events, and the cluster's decisions into replies, launches and records.
 *
 *   its life        daemon, role (active or standby), ports, rm; context.h is what all parts share
 *   the cluster     listener (its decisions), records (what is kept beside the model)
 *   clients         client_service, client_queries; apps, submit, spec, app_filter
 *   masters         master_service, allocate, asks, grants, updates, warnings; launch
 *   nodes           tracker_service, heartbeat, log_status, node_sizes; membership and host_list;
 *                   topology and rack_table; list_file
 *   administrators  admin_service, ha_service, groups_query; refresh, reload, queues
 *   reports         app_reports, cluster_reports, describe; long_reply, queue_walk, app_prefetch
 *   every call      access, audit, bounds, pending
 *
 *   journal/  storing and recovery       rest/     the REST API and the web UI
 *   labels/   node labels, their store   proxy/    masters' pages, nodes' logs
 *   tokens/   delegation tokens          metrics/  /metrics, /jmx, /conf
 *
 * This header has the active part: the cluster and all that serves it. That is built at each
 * activation, and freed whole when the daemon stops being active.
 */
#pragma once

#include "conf/conf.h"
#include "rm/daemon.h"
#include "sched/cluster.h"

typedef struct ResourceManager ResourceManager;

/*
 * With no applications and no journal yet. It reads the queues, host files and labels, and BLOCKS.
 */
ResourceManager *rm_new(RmDaemon *daemon, Conf *conf, GError **error);

/* Frees its journal too. NULL is allowed. */
void rm_free(ResourceManager *rm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResourceManager, rm_free)
