/* The cluster as a whole: what runs it, and its totals. */
#include "core/version.h"
#include "rm/describe.h"
#include "rm/metrics/history.h"
#include "rm/rest/amounts.h"
#include "rm/rest/internal.h"
#include "rm/role.h"
#include "sched/amounts.h"
#include "store/store.h"

static const char *store_name(const Conf *conf)
{
    if (!conf_bool(conf, SETTING_RM_RECOVERY)) {
        return STORE_PACKAGE "NullRMStateStore";
    }
    return store_is_in_zookeeper(conf) ? conf_text(conf, SETTING_STORE_CLASS) : "SQLite";
}

bool rest_get_info(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const RmDaemon *daemon = context;
    const ResourceManager *rm = role_active(daemon, NULL);
    int64_t cluster_time = rm != NULL ? rm->cluster_time : daemon->start_time;
    Writer *writer = http_writer(request);
    writer_document(writer, "clusterInfo");
    writer_int(writer, "id", cluster_time);
    writer_int(writer, "startedOn", cluster_time);
    writer_string(writer, "state", "STARTED");
    writer_string(writer, "haState", rm != NULL ? "ACTIVE" : "STANDBY");
    writer_string(writer, "rmStateStoreName", store_name(rm != NULL ? rm->conf : daemon->conf));
    /* Clients compare the plain versions with Hadoop's to learn what they may ask for. */
    writer_string(writer, "resourceManagerVersion", HADOOP_VERSION);
    writer_string(writer, "resourceManagerBuildVersion", "Weft " WEFT_VERSION);
    writer_string(writer, "resourceManagerVersionBuiltOn", HADOOP_BUILT_ON);
    writer_string(writer, "hadoopVersion", HADOOP_VERSION);
    writer_string(writer, "hadoopBuildVersion", "Weft " WEFT_VERSION);
    writer_string(writer, "hadoopVersionBuiltOn", HADOOP_BUILT_ON);
    writer_string(writer, "haZooKeeperConnectionState", role_zookeeper_state(daemon));
    http_reply(request, STATUS_OK);
    return true;
}

/* For load balancers, some of which match Hadoop's text. */
bool rest_get_is_active(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    if (role_active(context, NULL) != NULL) {
        http_reply_text(request, STATUS_OK, "I am Active!");
    } else {
        http_reply_text(request, STATUS_METHOD_NOT_ALLOWED, "I am not Active!");
    }
    return true;
}

static void write_app_counts(Writer *writer, const ClusterTotals *totals)
{
    writer_int(writer, "appsSubmitted", totals->apps_submitted);
    writer_int(writer, "appsCompleted", totals->apps[APP_FINISHED]);
    writer_int(writer, "appsPending", totals->apps[APP_ACCEPTED]);
    writer_int(writer, "appsRunning", totals->apps[APP_RUNNING] + totals->apps[APP_FINISHING]);
    writer_int(writer, "appsFailed", totals->apps[APP_FAILED]);
    writer_int(writer, "appsKilled", totals->apps[APP_KILLED]);
}

/* As in Hadoop, of the default partition alone. */
static void write_amounts(Writer *writer, Cluster *cluster)
{
    const Share *share = queue_share(cluster_root(cluster), DEFAULT_PARTITION);
    Resource capacity = cluster_partition(cluster, DEFAULT_PARTITION).capacity;
    Resource allocated = share_allocated(share);
    Resource available = resource_remainder(&capacity, &share->used);
    writer_int(writer, "reservedMB", share->reserved.amount[RESOURCE_MEMORY]);
    writer_int(writer, "availableMB", available.amount[RESOURCE_MEMORY]);
    writer_int(writer, "allocatedMB", allocated.amount[RESOURCE_MEMORY]);
    writer_int(writer, "pendingMB", share->pending.amount[RESOURCE_MEMORY]);
    writer_int(writer, "reservedVirtualCores", share->reserved.amount[RESOURCE_VCORES]);
    writer_int(writer, "availableVirtualCores", available.amount[RESOURCE_VCORES]);
    writer_int(writer, "allocatedVirtualCores", allocated.amount[RESOURCE_VCORES]);
    writer_int(writer, "pendingVirtualCores", share->pending.amount[RESOURCE_VCORES]);
    writer_int(writer, "containersAllocated", share->container_count);
    writer_int(writer, "containersReserved", share->reserved_count);
    writer_int(writer, "containersPending", share->pending_count);
    writer_int(writer, "totalMB", capacity.amount[RESOURCE_MEMORY]);
    writer_int(writer, "totalVirtualCores", capacity.amount[RESOURCE_VCORES]);
}

static int64_t percent_of(double part, int64_t whole)
{
    return whole > 0 ? amount_floor(100 * part / (double)whole) : 0;
}

static void write_utilization(Writer *writer, const Cluster *cluster, const Resource *capacity)
{
    ClusterLoad load = describe_cluster_load(cluster);
    writer_int(writer, "utilizedMB", amount_floor(load.memory_mb));
    writer_int(writer, "utilizedVirtualCores", amount_floor(load.vcores));
    writer_int(writer, "utilizedMBPercent",
               percent_of(load.memory_mb, capacity->amount[RESOURCE_MEMORY]));
    writer_int(writer, "utilizedVirtualCoresPercent",
               percent_of(load.vcores, capacity->amount[RESOURCE_VCORES]));
}

static void write_node_counts(Writer *writer, const ClusterTotals *totals)
{
    int64_t all = 0;
    for (int state = 0; state < NODE_STATE_COUNT; state++) {
        all += totals->nodes[state];
    }
    writer_int(writer, "totalNodes", all);
    writer_int(writer, "lostNodes", totals->nodes[NODE_LOST]);
    writer_int(writer, "unhealthyNodes", totals->nodes[NODE_UNHEALTHY]);
    writer_int(writer, "decommissioningNodes", totals->nodes[NODE_DECOMMISSIONING]);
    writer_int(writer, "decommissionedNodes", totals->nodes[NODE_DECOMMISSIONED]);
    writer_int(writer, "rebootedNodes", totals->nodes[NODE_REBOOTED]);
    writer_int(writer, "activeNodes", totals->nodes[NODE_RUNNING]);
    writer_int(writer, "shutdownNodes", totals->nodes[NODE_SHUTDOWN]);
}

bool rest_get_metrics(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    Cluster *cluster = ((const ResourceManager *)context)->cluster;
    ClusterTotals totals = cluster_totals(cluster);
    Writer *writer = http_writer(request);
    writer_document(writer, "clusterMetrics");
    write_app_counts(writer, &totals);
    write_amounts(writer, cluster);
    write_utilization(writer, cluster, &totals.capacity);
    write_node_counts(writer, &totals);
    write_resource(writer, cluster, "totalUsedResourcesAcrossPartition", &totals.used);
    write_resource(writer, cluster, "totalClusterResourcesAcrossPartition", &totals.capacity);
    write_resource(writer, cluster, "totalReservedResourcesAcrossPartition", &totals.reserved);
    writer_int(writer, "totalAllocatedContainersAcrossPartition", totals.container_count);
    writer_bool(writer, "crossPartitionMetricsAvailable", true);
    UseRates rates = use_history_rates(((const ResourceManager *)context)->use_history);
    writer_int(writer, "containerAssignedPerSecond", rates.grants_per_second);
    writer_int(writer, "rmSchedulerBusyPercent", rates.busy_percent);
    /* Each event is handled as it arrives, so there are no queues of them. */
    writer_int(writer, "rmEventQueueSize", 0);
    writer_int(writer, "schedulerEventQueueSize", 0);
    http_reply(request, STATUS_OK);
    return true;
}

bool rest_get_user_info(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const ResourceManager *rm = context;
    Writer *writer = http_writer(request);
    writer_quoted_document(writer, "clusterUserInfo");
    writer_string(writer, "rmLoginUser", access_own_user(rm->daemon));
    writer_string(writer, "requestedUser", http_user(request));
    http_reply(request, STATUS_OK);
    return true;
}

bool rest_get_scheduler_overview(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const ResourceManager *rm = context;
    const ClusterConfig *config = cluster_config(rm->cluster);
    Resource largest = cluster_largest_container(rm->cluster, NULL, loop_now(rm->loop));
    g_autofree char *types = resource_types_text(rm->types, ",");
    Writer *writer = http_writer(request);
    writer_quoted_document(writer, "scheduler");
    writer_string(writer, "schedulerType",
                  conf_is_fair(rm->conf) ? "Fair Scheduler" : "Capacity Scheduler");
    writer_string(writer, "schedulingResourceType", types);
    write_resource(writer, rm->cluster, "minimumAllocation", &config->smallest_container);
    write_resource(writer, rm->cluster, "maximumAllocation", &largest);
    writer_int(writer, "applicationPriority", config->max_priority);
    writer_int(writer, "schedulerBusy", (int64_t)use_history_rates(rm->use_history).busy_percent);
    writer_int(writer, "rmDispatcherEventQueueSize", 0);
    writer_int(writer, "schedulerDispatcherEventQueueSize", 0);
    http_reply(request, STATUS_OK);
    return true;
}
