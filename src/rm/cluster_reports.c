/* Reports of nodes and queues. */
#include "rm/reports.h"

#include "proto/build.h"
#include "proto/convert.h"
#include "rm/describe.h"
#include "rm/records.h"

Pb__NodeState node_state_to_proto(NodeState state)
{
    static const Pb__NodeState STATES[NODE_STATE_COUNT] = {
        [NODE_NEW] = PB__NODE_STATE__NODE_NEW,
        [NODE_RUNNING] = PB__NODE_STATE__NODE_RUNNING,
        [NODE_UNHEALTHY] = PB__NODE_STATE__NODE_UNHEALTHY,
        [NODE_DECOMMISSIONING] = PB__NODE_STATE__NODE_DECOMMISSIONING,
        [NODE_DECOMMISSIONED] = PB__NODE_STATE__NODE_DECOMMISSIONED,
        [NODE_LOST] = PB__NODE_STATE__NODE_LOST,
        [NODE_REBOOTED] = PB__NODE_STATE__NODE_REBOOTED,
        [NODE_SHUTDOWN] = PB__NODE_STATE__NODE_SHUTDOWN,
    };
    return STATES[state];
}

static Pb__Utilization *utilization_to_proto(Arena *arena, const Utilization *utilization)
{
    Pb__Utilization *message = proto_new(arena, utilization);
    proto_set(message, physical_mb, utilization->physical_mb);
    proto_set(message, virtual_mb, utilization->virtual_mb);
    proto_set(message, vcores, utilization->vcores);
    return message;
}

Pb__NodeReport *report_node(const ResourceManager *rm, const Node *node, Arena *arena)
{
    const NodeRecord *record = node_record(node);
    Pb__NodeReport *report = proto_new(arena, node_report);
    report->id = node_id_to_proto(arena, node->host, node->port);
    report->http_address = record->http_address;
    report->rack = node->rack;
    report->labels = (const char **)node->labels;
    report->n_labels = g_strv_length(node->labels);
    report->used = resource_to_proto(arena, rm->types, &node->used);
    report->total = resource_to_proto(arena, rm->types, &node->capacity);
    report->health_report = proto_text(node->health_report);
    report->containers_utilization = utilization_to_proto(arena, &record->containers_utilization);
    report->node_utilization = utilization_to_proto(arena, &record->node_utilization);
    proto_set(report, containers, node->container_count);
    proto_set(report, state, node_state_to_proto(node->state));
    proto_set(report, health_report_time, node->health_time);
    if (node->state == NODE_DECOMMISSIONING) {
        proto_set(report, decommission_seconds, (uint32_t)record->drain_seconds);
    }
    return report;
}

Pb__NodeCounts *report_node_counts(const ResourceManager *rm, Arena *arena)
{
    const ClusterTotals totals = cluster_totals(rm->cluster);
    const int *nodes = totals.nodes;
    Pb__NodeCounts *counts = proto_new(arena, node_counts);
    proto_set(counts, total,
              nodes[NODE_RUNNING] + nodes[NODE_UNHEALTHY] + nodes[NODE_DECOMMISSIONING]);
    proto_set(counts, active, nodes[NODE_RUNNING]);
    proto_set(counts, unhealthy, nodes[NODE_UNHEALTHY]);
    proto_set(counts, decommissioning, nodes[NODE_DECOMMISSIONING]);
    proto_set(counts, decommissioned, nodes[NODE_DECOMMISSIONED]);
    proto_set(counts, lost, nodes[NODE_LOST]);
    proto_set(counts, rebooted, nodes[NODE_REBOOTED]);
    proto_set(counts, shutdown, nodes[NODE_SHUTDOWN]);
    return counts;
}

/* Applications that have ended are counted for the whole cluster only. */
static void add_history(const Cluster *cluster, Pb__QueueStatistics *statistics)
{
    ClusterTotals totals = cluster_totals(cluster);
    proto_set(statistics, apps_submitted, totals.apps_submitted);
    proto_set(statistics, apps_completed, totals.apps[APP_FINISHED]);
    proto_set(statistics, apps_killed, totals.apps[APP_KILLED]);
    proto_set(statistics, apps_failed, totals.apps[APP_FAILED]);
}

static Pb__QueueStatistics *statistics_of(const Cluster *cluster, const Queue *queue, Arena *arena)
{
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    Resource available = resource_remainder(&share->guarantee, &share->used);
    Resource allocated = share_allocated(share);
    Pb__QueueStatistics *statistics = proto_new(arena, queue_statistics);
    proto_set(statistics, apps_running, queue->active_apps);
    proto_set(statistics, apps_pending, queue->app_count - queue->active_apps);
    proto_set(statistics, active_users, queue->asking_users);
    proto_set(statistics, available_mb, available.amount[RESOURCE_MEMORY]);
    proto_set(statistics, available_vcores, available.amount[RESOURCE_VCORES]);
    proto_set(statistics, allocated_mb, allocated.amount[RESOURCE_MEMORY]);
    proto_set(statistics, allocated_vcores, allocated.amount[RESOURCE_VCORES]);
    proto_set(statistics, allocated_containers, share->container_count);
    proto_set(statistics, pending_mb, share->pending.amount[RESOURCE_MEMORY]);
    proto_set(statistics, pending_vcores, share->pending.amount[RESOURCE_VCORES]);
    proto_set(statistics, pending_containers, share->pending_count);
    proto_set(statistics, reserved_mb, share->reserved.amount[RESOURCE_MEMORY]);
    proto_set(statistics, reserved_vcores, share->reserved.amount[RESOURCE_VCORES]);
    proto_set(statistics, reserved_containers, share->reserved_count);
    if (queue->parent == NULL) {
        add_history(cluster, statistics);
    }
    return statistics;
}

static Pb__QueueReport__ShareEntry *share_entry(const ResourceManager *rm, const Queue *queue,
                                                int partition, Arena *arena)
{
    const ResourceTypes *types = rm->types;
    const Share *share = queue_share(queue, partition);
    const ShareSpec *spec = share->spec;
    Resource least = describe_absolute_amounts(spec != NULL ? spec->guarantee : NULL, types);
    Resource most = describe_absolute_amounts(spec != NULL ? spec->maximum : NULL, types);
    Pb__QueueShare *report = proto_new(arena, queue_share);
    proto_set(report, capacity, (float)describe_capacity(rm->cluster, share));
    proto_set(report, absolute_capacity, (float)share->absolute_capacity);
    proto_set(report, max_capacity, (float)share->max_capacity);
    proto_set(report, absolute_max_capacity, (float)share->absolute_max_capacity);
    proto_set(report, max_master_share, spec != NULL ? (float)spec->master_fraction : 0);
    report->effective_min = resource_to_proto(arena, types, &share->guarantee);
    report->effective_max = resource_to_proto(arena, types, &share->maximum);
    report->configured_min = resource_to_proto(arena, types, &least);
    report->configured_max = resource_to_proto(arena, types, &most);

    Pb__QueueReport__ShareEntry *entry = arena_array(arena, Pb__QueueReport__ShareEntry, 1);
    pb__queue_report__share_entry__init(entry);
    entry->partition = cluster_partition(rm->cluster, partition).name;
    entry->share = report;
    return entry;
}

static float weight_of(const ShareSpec *spec)
{
    bool has_weight = spec != NULL && spec->guarantee[RESOURCE_MEMORY].kind == PORTION_WEIGHT;
    return has_weight ? (float)spec->guarantee[RESOURCE_MEMORY].value : -1;
}

static void add_capacities(const ResourceManager *rm, const Share *share, Pb__QueueReport *report,
                           Arena *arena)
{
    const QueueSpec *spec = share->queue->spec;
    report->scheduler = "CapacityScheduler";
    report->name = spec->name;
    report->path = spec->path;
    proto_set(report, capacity, (float)describe_capacity(rm->cluster, share));
    proto_set(report, max_capacity, (float)share->max_capacity);
    proto_set(report, used_capacity, (float)share_used_capacity(share));
    proto_set(report, weight, weight_of(share->spec));
    proto_set(report, max_parallel_apps, spec->max_parallel_apps);
    proto_set(report, preemption_disabled, spec->preemption_disabled);
    proto_set(report, intra_queue_preemption_disabled,
              queue_spec_inner_protection(spec).is_protected);
    for (int partition = 0; partition < cluster_partition_count(rm->cluster); partition++) {
        if (partition == DEFAULT_PARTITION || queue_share(share->queue, partition)->spec != NULL) {
            proto_append(arena, report, shares, share_entry(rm, share->queue, partition, arena));
        }
    }
}

static float memory_fraction(const Resource *part, const Resource *whole)
{
    int64_t whole_mb = whole->amount[RESOURCE_MEMORY];
    return whole_mb > 0 ? (float)part->amount[RESOURCE_MEMORY] / (float)whole_mb : 0;
}

static int32_t vcores_of(const Resource *resource)
{
    return (int32_t)MIN(resource->amount[RESOURCE_VCORES], INT32_MAX);
}

static void add_fair_shares(const Cluster *cluster, const Share *share, Pb__QueueReport *report)
{
    const QueueSpec *spec = share->queue->spec;
    Resource whole = cluster_partition(cluster, DEFAULT_PARTITION).capacity;
    Resource allocated = share_allocated(share);
    report->scheduler = "FairScheduler";
    report->name = spec->path;
    report->path = spec->path;
    proto_set(report, capacity, memory_fraction(&share->guarantee, &whole));
    proto_set(report, used_capacity, memory_fraction(&allocated, &share->guarantee));
    proto_set(report, weight, (float)spec->fair->weight);
    proto_set(report, min_mb, spec->fair->minimum.amount[RESOURCE_MEMORY]);
    proto_set(report, min_vcores, vcores_of(&spec->fair->minimum));
    proto_set(report, max_mb, share->own_maximum.amount[RESOURCE_MEMORY]);
    proto_set(report, max_vcores, vcores_of(&share->own_maximum));
    proto_set(report, reserved_mb, share->reserved.amount[RESOURCE_MEMORY]);
    proto_set(report, reserved_vcores, vcores_of(&share->reserved));
    proto_set(report, steady_mb, share->steady.amount[RESOURCE_MEMORY]);
    proto_set(report, steady_vcores, vcores_of(&share->steady));
    proto_set(report, max_running_apps, spec->max_parallel_apps);
    /* Under Fair, Hadoop sends the opposite of the field's name, and `yarn queue` reads it so. */
    proto_set(report, preemption_disabled, !spec->preemption_disabled);
}

Pb__QueueReport *report_queue(const ResourceManager *rm, const Queue *queue, Arena *arena)
{
    static const Pb__QueueReport__State STATES[] = {
        [QUEUE_RUNNING] = PB__QUEUE_REPORT__STATE__RUNNING,
        [QUEUE_DRAINING] = PB__QUEUE_REPORT__STATE__DRAINING,
        [QUEUE_STOPPED] = PB__QUEUE_REPORT__STATE__STOPPED,
    };
    const Share *share = queue_share(queue, DEFAULT_PARTITION);
    Pb__QueueReport *report = proto_new(arena, queue_report);
    const QueueSpec *spec = queue->spec;
    report->labels = (const char **)spec->accessible_labels;
    report->n_labels = spec->accessible_labels != NULL ? g_strv_length(spec->accessible_labels) : 0;
    report->default_label_expression = spec->default_label;
    report->statistics = statistics_of(rm->cluster, queue, arena);
    proto_set(report, state, STATES[queue_state(queue)]);
    if (spec->fair != NULL) {
        add_fair_shares(rm->cluster, share, report);
    } else {
        add_capacities(rm, share, report, arena);
    }
    return report;
}

Pb__QueueRights *report_queue_rights(const ResourceManager *rm, const Caller *caller,
                                     const Queue *queue, Arena *arena)
{
    Pb__QueueRights *report = proto_new(arena, queue_rights);
    report->queue = queue->spec->path;
    if (rights_may_submit(access_entrant(rm, caller), queue)) {
        proto_append(arena, report, rights, PB__QUEUE_RIGHTS__RIGHT__SUBMIT_APPLICATIONS);
    }
    if (rights_may_administer(access_entrant(rm, caller), queue)) {
        proto_append(arena, report, rights, PB__QUEUE_RIGHTS__RIGHT__ADMINISTER_QUEUE);
    }
    return report;
}
