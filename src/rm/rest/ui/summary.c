/* What every page needs: who asks, what the cluster has, and its partitions. */
#include "conf/exposure.h"
#include "core/version.h"
#include "rm/rest/ui/ui.h"
#include "sched/report.h"

static void write_types(Writer *writer, const ResourceTypes *types)
{
    writer_array(writer, "types");
    for (int type = 0; type < types->count; type++) {
        writer_object(writer, NULL);
        writer_string(writer, "name", types->type[type].name);
        writer_string(writer, "unit", types->type[type].unit);
        writer_end(writer);
    }
    writer_end(writer);
}

static void write_totals(Writer *writer, const ResourceManager *rm)
{
    ClusterTotals totals = cluster_totals(rm->cluster);
    ui_write_amounts(writer, rm->types, "capacity", &totals.capacity);
    ui_write_amounts(writer, rm->types, "used", &totals.used);
    ui_write_amounts(writer, rm->types, "pending", &totals.pending);
    writer_int(writer, "containers", totals.container_count);
    writer_int(writer, "pendingContainers", totals.pending_count);
    writer_int(writer, "runningApps", totals.apps[APP_RUNNING]);
    writer_int(writer, "acceptedApps", totals.apps[APP_ACCEPTED]);
    writer_object(writer, "nodes");
    for (NodeState state = NODE_RUNNING; state < NODE_STATE_COUNT; state++) {
        writer_int(writer, node_state_name(state), totals.nodes[state]);
    }
    writer_end(writer);
}

static void write_partitions(Writer *writer, const ResourceManager *rm)
{
    writer_array(writer, "partitions");
    for (int index = 0; index < cluster_partition_count(rm->cluster); index++) {
        PartitionReport partition = cluster_partition(rm->cluster, index);
        const Share *root = queue_share(cluster_root(rm->cluster), index);
        Resource used = share_allocated(root);
        writer_object(writer, NULL);
        writer_string(writer, "name", partition.name);
        writer_bool(writer, "exclusive", partition.exclusive);
        writer_int(writer, "nodes", partition.node_count);
        ui_write_amounts(writer, rm->types, "capacity", &partition.capacity);
        ui_write_amounts(writer, rm->types, "used", &used);
        writer_end(writer);
    }
    writer_end(writer);
}

bool ui_get_summary(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const ResourceManager *rm = context;
    Writer *writer = http_writer(request);
    writer_bare_document(writer, "summary");
    writer_string(writer, "version", WEFT_VERSION);
    writer_string(writer, "user", http_user(request));
    g_autofree char *exposure = exposure_describe(rm->daemon->conf, ROLE_RESOURCEMANAGER);
    writer_string(writer, "exposure", exposure != NULL ? exposure : "");
    writer_bool(writer, "fair", cluster_root(rm->cluster)->spec->fair != NULL);
    writer_bool(writer, "preempts", cluster_plan(rm->cluster)->preemption.enabled);
    writer_int(writer, "now", loop_now(rm->loop));
    write_types(writer, rm->types);
    write_totals(writer, rm);
    write_partitions(writer, rm);
    http_reply(request, STATUS_OK);
    return true;
}
