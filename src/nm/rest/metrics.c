#include "nm/rest/metrics.h"

#include "monitoring/conf_page.h"
#include "monitoring/process.h"
#include "monitoring/prometheus.h"
#include "monitoring/rpc_ports.h"
#include "nm/monitor.h"
#include "nm/registry.h"
#include "nm/reporter.h"
#include "nm/rest/rest.h"
#include "nm/services/services.h"
#include "nm/shuffle/shuffle.h"

#include <math.h>

static const double MEBIBYTE = 1024 * 1024;
static const double MB_PER_GB = 1024;

/* What the node holds now. */
typedef struct {
    Resource allocated;
    int starting; /* containers, as are the next two */
    int running;
    int ending;
    int apps;
} Holdings;

static Holdings holdings_of(const NodeManager *nm)
{
    Holdings holdings = {0};
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, nm->registry->containers);
    for (void *value; g_hash_table_iter_next(&walk, NULL, &value);) {
        const NmContainer *container = value;
        if (container->stage != STAGE_DONE) {
            resource_add(&holdings.allocated, &container->resource);
            holdings.starting += container->stage < STAGE_ABORTING;
            holdings.running += container->stage == STAGE_RUNNING;
        }
    }
    holdings.ending = (int)nm->registry->live - holdings.starting - holdings.running;
    g_hash_table_iter_init(&walk, nm->registry->apps);
    for (void *value; g_hash_table_iter_next(&walk, NULL, &value);) {
        holdings.apps += ((const NmApp *)value)->state != NM_APP_FINISHED;
    }
    return holdings;
}

static int bad_directories(const NodeManager *nm, DiskKind kind)
{
    g_auto(GStrv) usable = disks_usable(nm->disks, kind);
    return (int)(g_strv_length((char **)disks_all(nm->disks, kind)) - g_strv_length(usable));
}

static RpcPort rpc_port_of(const NodeManager *nm)
{
    return (RpcPort){"containers", "ContainerManagementProtocolService", nm->address.port,
                     rpc_server_figures(nm->server)};
}

/* ---- Prometheus ---- */

static void write_containers(GString *out, const NodeManager *nm, const Holdings *holdings)
{
    static const char *const OUTCOMES[OUTCOME_COUNT] = {"succeeded", "failed", "killed"};
    const char *name = "weft_node_containers";
    prometheus_family(out, name, "Containers that are not done.");
    prometheus_sample(out, name, LABELS("state", "starting"), holdings->starting);
    prometheus_sample(out, name, LABELS("state", "running"), holdings->running);
    prometheus_sample(out, name, LABELS("state", "ending"), holdings->ending);
    prometheus_single(out, "weft_node_containers_started_total", "Containers that it has accepted.",
                      (double)nm->counts.started);
    name = "weft_node_containers_ended_total";
    prometheus_family(out, name, "Containers that are done.");
    for (ContainerOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        prometheus_sample(out, name, LABELS("outcome", OUTCOMES[outcome]),
                          (double)nm->counts.ended[outcome]);
    }
    name = "weft_node_launch_seconds";
    prometheus_histogram_family(out, name, "From a master's call to the launch, with downloads.");
    prometheus_histogram(out, name, NULL, &nm->counts.launches);
}

static void write_resources(GString *out, const NodeManager *nm, const Holdings *holdings)
{
    const ResourceTypes *types = conf_resource_types(nm->conf);
    prometheus_family(out, "weft_node_resources", "What the node offers.");
    prometheus_resource(out, "weft_node_resources", NULL, types, &nm->capacity);
    prometheus_family(out, "weft_node_allocated_resources", "What its containers were granted.");
    prometheus_resource(out, "weft_node_allocated_resources", NULL, types, &holdings->allocated);
    Load load = monitor_containers_load(nm->monitor);
    prometheus_single(out, "weft_node_containers_memory_bytes", "Memory that they use.",
                      load.physical_mb * MEBIBYTE);
    prometheus_single(out, "weft_node_containers_processors", "Processors that they keep busy.",
                      load.processors);
}

static void write_health(GString *out, const NodeManager *nm)
{
    prometheus_single(out, "weft_node_healthy", "Whether its disks and health scripts pass.",
                      nm_health(nm).healthy);
    prometheus_single(out, "weft_node_registered", "Whether a ResourceManager has accepted it.",
                      reporter_rm_id(nm->reporter, &(int64_t){0}));
    const char *name = "weft_node_bad_directories";
    prometheus_family(out, name, "Directories that are full or have failed.");
    prometheus_sample(out, name, LABELS("kind", "local"), bad_directories(nm, DISKS_LOCAL));
    prometheus_sample(out, name, LABELS("kind", "log"), bad_directories(nm, DISKS_LOG));
}

static void write_shuffle(GString *out, ShuffleFigures shuffle)
{
    prometheus_single(out, "weft_shuffle_connections", "Open connections of reducers.",
                      (double)shuffle.connections);
    prometheus_single(out, "weft_shuffle_sent_bytes_total", "Bytes of map outputs sent.",
                      (double)shuffle.sent_bytes);
    const char *name = "weft_shuffle_requests_total";
    prometheus_family(out, name, "Requests for map outputs that are over.");
    prometheus_sample(out, name, LABELS("outcome", "succeeded"), (double)shuffle.succeeded);
    prometheus_sample(out, name, LABELS("outcome", "failed"), (double)shuffle.failed);
}

bool nm_serve_metrics(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const NodeManager *nm = ((const NmRest *)context)->nm;
    GString *out = prometheus_begin(request);
    process_write_metrics(out, nm->loop, nm->start_time);
    RpcPort port = rpc_port_of(nm);
    rpc_ports_write_metrics(out, &port, 1);
    Holdings holdings = holdings_of(nm);
    write_health(out, nm);
    prometheus_single(out, "weft_node_apps", "Applications that have not ended here.",
                      holdings.apps);
    write_resources(out, nm, &holdings);
    write_containers(out, nm, &holdings);
    if (services_shuffle(nm->services) != NULL) {
        write_shuffle(out, shuffle_figures(services_shuffle(nm->services)));
    }
    http_reply(request, STATUS_OK);
    return true;
}

/* ---- Beans ---- */

static void write_container_attributes(Beans *beans, const ContainerCounts *counts,
                                       const Holdings *holdings)
{
    bean_int(beans, "ApplicationsRunning", holdings->apps);
    bean_int(beans, "AllocatedContainers",
             holdings->starting + holdings->running + holdings->ending);
    bean_int(beans, "ContainersIniting", holdings->starting);
    bean_int(beans, "ContainersRunning", holdings->running);
    bean_int(beans, "ContainersLaunched", counts->started);
    bean_int(beans, "ContainersCompleted", counts->ended[OUTCOME_SUCCEEDED]);
    bean_int(beans, "ContainersFailed", counts->ended[OUTCOME_FAILED]);
    bean_int(beans, "ContainersKilled", counts->ended[OUTCOME_KILLED]);
    bean_rate(beans, "ContainerLaunchDuration", counts->launches.count,
              histogram_mean_ms(&counts->launches));
}

/* As in Hadoop, what is allocated is rounded up, and all else down. */
static void write_resource_attributes(Beans *beans, const NodeManager *nm,
                                      const Resource *allocated)
{
    Resource available = resource_remainder(&nm->capacity, allocated);
    bean_int(beans, "AllocatedGB",
             (int64_t)ceil((double)allocated->amount[RESOURCE_MEMORY] / MB_PER_GB));
    bean_int(beans, "AllocatedVCores", allocated->amount[RESOURCE_VCORES]);
    bean_int(beans, "AvailableGB",
             (int64_t)((double)available.amount[RESOURCE_MEMORY] / MB_PER_GB));
    bean_int(beans, "AvailableVCores", available.amount[RESOURCE_VCORES]);
    Load containers = monitor_containers_load(nm->monitor);
    bean_int(beans, "ContainerUsedMemGB", (int64_t)(containers.physical_mb / MB_PER_GB));
    bean_int(beans, "ContainerUsedVMemGB", (int64_t)(containers.virtual_mb / MB_PER_GB));
    bean_float(beans, "ContainerCpuUtilization", containers.processors);
    Load machine = monitor_machine_load(nm->monitor);
    bean_int(beans, "NodeUsedMemGB", (int64_t)(machine.physical_mb / MB_PER_GB));
    bean_int(beans, "NodeUsedVMemGB", (int64_t)(machine.virtual_mb / MB_PER_GB));
    bean_float(beans, "NodeCpuUtilization", machine.processors);
}

static void write_beans(Beans *beans, const NodeManager *nm)
{
    if (bean_begin_source(beans, "NodeManagerMetrics", "yarn")) {
        Holdings holdings = holdings_of(nm);
        write_container_attributes(beans, &nm->counts, &holdings);
        write_resource_attributes(beans, nm, &holdings.allocated);
        bean_int(beans, "BadLocalDirs", bad_directories(nm, DISKS_LOCAL));
        bean_int(beans, "BadLogDirs", bad_directories(nm, DISKS_LOG));
        bean_end(beans);
    }
    const Shuffle *shuffle = services_shuffle(nm->services);
    if (shuffle != NULL && bean_begin_source(beans, "ShuffleMetrics", "mapred")) {
        ShuffleFigures figures = shuffle_figures(shuffle);
        bean_int(beans, "ShuffleConnections", figures.connections);
        bean_int(beans, "ShuffleOutputBytes", figures.sent_bytes);
        bean_int(beans, "ShuffleOutputsOK", figures.succeeded);
        bean_int(beans, "ShuffleOutputsFailed", figures.failed);
        bean_end(beans);
    }
    RpcPort port = rpc_port_of(nm);
    rpc_ports_write_beans(beans, &port, 1);
}

bool nm_serve_jmx(HttpRequest *request, void *context, GError **error)
{
    const NodeManager *nm = ((const NmRest *)context)->nm;
    Beans *beans = beans_new(request, "NodeManager", nm->address.host, error);
    if (beans == NULL) {
        return false;
    }
    write_beans(beans, nm);
    beans_reply(beans, NULL, NULL, NULL);
    return true;
}

bool nm_serve_conf(HttpRequest *request, void *context, GError **error)
{
    return conf_page_serve(request, ((const NmRest *)context)->nm->conf, ROLE_NODEMANAGER, error);
}
