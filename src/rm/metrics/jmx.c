/*
 * /jmx. The beans of the daemon and the cluster come at once; then the nodes and queues in slices.
 */
#include "auth/kerberos.h"
#include "rm/describe.h"
#include "rm/metrics/history.h"
#include "rm/metrics/metrics.h"
#include "rm/metrics/queue_beans.h"
#include "rm/records.h"
#include "rm/role.h"
#include "sched/amounts.h"

#define RM_PACKAGE "org.apache.hadoop.yarn.server.resourcemanager."

enum {
    JMX_MAX_SHARES = 50000,
};

typedef struct {
    Beans *beans;
    ResourceManager *rm;
    GPtrArray *nodes; /* while LiveNodeManagers is being written */
    guint next_node;
    Writer *node_list; /* that attribute is a text, which holds JSON */
    Arena *arena;
    GArray *shares; /* of ShareName; NULL until their turn */
    guint next_share;
} Walk;

static void walk_free(void *state)
{
    Walk *walk = state;
    g_clear_pointer(&walk->nodes, g_ptr_array_unref);
    g_clear_pointer(&walk->node_list, writer_free);
    g_clear_pointer(&walk->shares, g_array_unref);
    arena_free(walk->arena);
    g_free(walk);
}

static void write_daemon(Beans *beans, const RmDaemon *daemon, bool is_active)
{
    if (bean_begin(beans, "RMInfo", RM_PACKAGE "RMInfo")) {
        bean_text(beans, "State", is_active ? "active" : "standby");
        bean_text(beans, "HostAndPort", host_port_text(&daemon->addresses[PORT_CLIENT]).text);
        bean_bool(beans, "SecurityEnabled", kerberos_is_enabled(daemon->conf));
        bean_end(beans);
    }
    RpcPort ports[PORT_WEB];
    rpc_ports_write_beans(beans, ports, rm_list_rpc_ports(daemon, ports));
}

static void write_cluster(Beans *beans, const ResourceManager *rm)
{
    static const char *const NODE_COUNTS[NODE_STATE_COUNT] = {
        [NODE_RUNNING] = "NumActiveNMs",
        [NODE_UNHEALTHY] = "NumUnhealthyNMs",
        [NODE_DECOMMISSIONING] = "NumDecommissioningNMs",
        [NODE_DECOMMISSIONED] = "NumDecommissionedNMs",
        [NODE_LOST] = "NumLostNMs",
        [NODE_REBOOTED] = "NumRebootedNMs",
        [NODE_SHUTDOWN] = "NumShutdownNMs",
    };
    if (!bean_begin_source(beans, "ClusterMetrics", "yarn")) {
        return;
    }
    ClusterTotals totals = cluster_totals(rm->cluster);
    bean_text(beans, "tag.ClusterMetrics", "ResourceManager");
    for (NodeState state = NODE_RUNNING; state < NODE_STATE_COUNT; state++) {
        bean_int(beans, NODE_COUNTS[state], totals.nodes[state]);
    }
    bean_int(beans, "CapabilityMB", totals.capacity.amount[RESOURCE_MEMORY]);
    bean_int(beans, "CapabilityVirtualCores", totals.capacity.amount[RESOURCE_VCORES]);
    ClusterLoad load = describe_cluster_load(rm->cluster);
    bean_int(beans, "UtilizedMB", amount_floor(load.memory_mb));
    bean_int(beans, "UtilizedVirtualCores", amount_floor(load.vcores));
    const Histogram *masters = cluster_grant_latency(rm->cluster, true);
    bean_rate(beans, "AMContainerAllocationDelay", masters->count, histogram_mean_ms(masters));
    bean_int(beans, "ContainerAssignedPerSecond",
             use_history_rates(rm->use_history).grants_per_second);
    /* Each event is handled as it arrives, so there are no queues of them. */
    bean_int(beans, "RmDispatcherEventQueueSize", 0);
    bean_int(beans, "SchedulerDispatcherEventQueueSize", 0);
    bean_end(beans);
}

/* ---- RMNMInfo ---- */

static void begin_nodes(Walk *walk, Writer *writer)
{
    if (!bean_begin(walk->beans, "RMNMInfo", RM_PACKAGE "RMNMInfo")) {
        return;
    }
    if (!bean_offer(walk->beans, "LiveNodeManagers")) {
        bean_end(walk->beans);
        return;
    }
    walk->nodes = cluster_list_nodes(walk->rm->cluster);
    walk->node_list = writer_new(FORMAT_JSON);
    writer_bare_array(walk->node_list);
    writer_open_string(writer, "LiveNodeManagers");
}

static void write_node(Writer *writer, const Node *node)
{
    Resource available = resource_remainder(&node->capacity, &node->used);
    writer_object(writer, NULL);
    writer_string(writer, "HostName", node->host);
    writer_string(writer, "Rack", node->rack);
    writer_string(writer, "State", node_state_name(node->state));
    writer_string(writer, "NodeId", node->name);
    writer_string(writer, "NodeHTTPAddress", node_record(node)->http_address);
    writer_int(writer, "LastHealthUpdate", node->health_time);
    writer_string(writer, "HealthReport", node->health_report != NULL ? node->health_report : "");
    writer_string(writer, "NodeManagerVersion", node->version);
    writer_int(writer, "NumContainers", node->container_count);
    writer_int(writer, "UsedMemoryMB", node->used.amount[RESOURCE_MEMORY]);
    writer_int(writer, "AvailableMemoryMB", available.amount[RESOURCE_MEMORY]);
    writer_end(writer);
}

static void write_next_node(Walk *walk, Writer *writer)
{
    const Node *node =
        walk->next_node < walk->nodes->len ? walk->nodes->pdata[walk->next_node++] : NULL;
    if (node == NULL) {
        writer_finish(walk->node_list);
    } else if (node_is_active(node)) {
        write_node(walk->node_list, node);
    }
    GString *part = writer_output(walk->node_list);
    writer_add_to_string(writer, part->str);
    g_string_truncate(part, 0);
    if (node == NULL) {
        writer_end(writer);
        bean_end(walk->beans);
        g_clear_pointer(&walk->nodes, g_ptr_array_unref);
    }
}

static bool write_next(Writer *writer, void *state)
{
    Walk *walk = state;
    if (walk->nodes != NULL) {
        write_next_node(walk, writer);
        return true;
    }
    if (walk->shares == NULL) {
        walk->shares = shares_list(walk->rm->cluster, JMX_MAX_SHARES, walk->arena, &(bool){false});
    }
    queue_beans_write(walk->beans, walk->rm,
                      g_array_index(walk->shares, ShareName, walk->next_share++));
    return walk->next_share < walk->shares->len;
}

bool rm_serve_jmx(HttpRequest *request, void *context, GError **error)
{
    const RmDaemon *daemon = context;
    Beans *beans = beans_new(request, "ResourceManager", daemon->addresses[PORT_WEB].host, error);
    if (beans == NULL) {
        return false;
    }
    ResourceManager *rm = role_active(daemon, NULL);
    write_daemon(beans, daemon, rm != NULL);
    if (rm == NULL) {
        beans_reply(beans, NULL, NULL, NULL);
        return true;
    }
    write_cluster(beans, rm);
    Walk *walk = g_new(Walk, 1);
    *walk = (Walk){.beans = beans, .rm = rm, .arena = arena_new()};
    begin_nodes(walk, http_writer(request));
    beans_reply(beans, write_next, walk, walk_free);
    return true;
}
