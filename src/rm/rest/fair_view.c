#include "rm/rest/fair_view.h"

#include "rm/rest/amounts.h"

static const char *policy_name(QueueOrder order)
{
    return order == ORDER_DRF ? "DRF" : order == ORDER_FIFO ? "FIFO" : "fair";
}

/* What it holds and asks for, as far as its own maximum and those beneath it allow. */
static Resource demand_of(const Queue *queue)
{
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    Resource demand = {0};
    if (queue->spec->is_leaf) {
        Resource allocated = share_allocated(share);
        demand = resource_min(&share->pending, &share->own_maximum); /* or the sum may overflow */
        resource_add(&demand, &allocated);
    }
    list_for_each (&queue->children, Queue, in_parent, child) {
        Resource beneath = demand_of(child);
        resource_add(&demand, &beneath);
    }
    return resource_min(&demand, &share->own_maximum);
}

static void write_amounts(Writer *writer, const Cluster *cluster, const Queue *queue, int64_t now)
{
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    bool is_leaf = queue->spec->is_leaf;
    Resource none = {0};
    Resource allocated = share_allocated(share);
    Resource demand = demand_of(queue);
    Resource masters_limit = is_leaf ? share_limits(share, NULL).masters : none;
    Resource whole = cluster_totals(cluster).capacity;
    Resource largest = cluster_largest_container(cluster, queue, now);
    write_resource(writer, cluster, "minResources", &queue->spec->fair->minimum);
    write_resource(writer, cluster, "maxResources", &share->own_maximum);
    write_resource(writer, cluster, "usedResources", &allocated);
    write_resource(writer, cluster, "amUsedResources", is_leaf ? &share->masters : &none);
    write_resource(writer, cluster, "amMaxResources", &masters_limit);
    write_resource(writer, cluster, "demandResources", &demand);
    write_resource(writer, cluster, "steadyFairResources", &share->steady);
    write_resource(writer, cluster, "fairResources", &share->guarantee);
    write_resource(writer, cluster, "clusterResources", &whole);
    write_resource(writer, cluster, "reservedResources", &share->reserved);
    write_resource(writer, cluster, "maxContainerAllocation", &largest);
}

void write_fair_queue(Writer *writer, const Cluster *cluster, const Queue *queue, int64_t now)
{
    const QueueSpec *spec = queue->spec;
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    writer_int(writer, "maxApps", spec->max_parallel_apps);
    write_amounts(writer, cluster, queue, now);
    writer_int(writer, "pendingContainers", share->pending_count);
    writer_int(writer, "allocatedContainers", share->container_count);
    writer_int(writer, "reservedContainers", share->reserved_count);
    writer_string(writer, "queueName", spec->path);
    writer_string(writer, "schedulingPolicy", policy_name(spec->order));
    writer_bool(writer, "preemptable", !spec->preemption_disabled);
    writer_float(writer, "weight", spec->fair->weight);
    if (spec->is_leaf) {
        writer_int(writer, "numPendingApps", queue->app_count - queue->active_apps);
        writer_int(writer, "numActiveApps", queue->active_apps);
    }
}
