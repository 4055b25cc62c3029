/* Look-ups and totals. */
#include "sched/report.h"

#include "sched/amounts.h"
#include "sched/cluster/containers.h"
#include "sched/engine/member.h"
#include "sched/engine/queue_tree.h"
#include "sched/engine/reservation.h"

#include <string.h>

const ClusterConfig *cluster_config(const Cluster *cluster)
{
    return &cluster->engine.config;
}

const QueuePlan *cluster_plan(const Cluster *cluster)
{
    return cluster->engine.plan;
}

App *cluster_find_app(const Cluster *cluster, AppId id)
{
    return g_hash_table_lookup(cluster->apps_by_id, &id);
}

Attempt *cluster_find_attempt(const Cluster *cluster, AttemptId id)
{
    const App *app = cluster_find_app(cluster, id.app);
    /* Hadoop drops old attempts from its store, so a number is no index. */
    for (guint i = app != NULL ? app->attempts->len : 0; i-- > 0;) {
        Attempt *attempt = app->attempts->pdata[i];
        if (attempt->id.number == id.number) {
            return attempt;
        }
    }
    return NULL;
}

const Container *cluster_find_container(const Cluster *cluster, ContainerId id)
{
    const Container *container = containers_find(cluster, &id);
    return container != NULL && container->state != CONTAINER_ENDED ? container : NULL;
}

const List *cluster_apps(const Cluster *cluster)
{
    return &cluster->apps;
}

const List *cluster_all_nodes(const Cluster *cluster)
{
    return &cluster->changed_nodes;
}

const Logbook *cluster_logbook(const Cluster *cluster)
{
    return &cluster->engine.logbook;
}

GPtrArray *cluster_list_nodes(const Cluster *cluster)
{
    GPtrArray *nodes =
        g_ptr_array_new_full(g_hash_table_size(cluster->nodes), (GDestroyNotify)node_unref);
    for (GTreeNode *entry = g_tree_node_first(cluster->nodes_by_name); entry != NULL;
         entry = g_tree_node_next(entry)) {
        g_ptr_array_add(nodes, g_tree_node_value(entry));
    }
    /* In a loop of its own, which lets the processor fetch many nodes at once. */
    for (guint i = 0; i < nodes->len; i++) {
        node_ref(nodes->pdata[i]);
    }
    return nodes;
}

ClusterTotals cluster_totals(const Cluster *cluster)
{
    const Engine *engine = &cluster->engine;
    ClusterTotals totals = {
        .pending = engine->pending,
        .pending_count = engine->pending_count,
        .containers_preempted = cluster->containers_preempted,
        .apps_submitted = cluster->apps_submitted,
        .containers_granted = cluster->containers_granted,
    };
    memcpy(totals.nodes, cluster->nodes_in_state, sizeof totals.nodes);
    memcpy(totals.apps, cluster->apps_in_state, sizeof totals.apps);
    memcpy(totals.remembered, cluster->apps_remembered, sizeof totals.remembered);
    for (int i = 0; i < engine->partition_count; i++) {
        const Share *root = engine->partitions[i]->root;
        resource_add(&totals.capacity, &engine->partitions[i]->capacity);
        resource_add(&totals.used, &root->used);
        resource_add(&totals.reserved, &root->reserved);
        totals.container_count += root->container_count;
        totals.reserved_count += root->reserved_count;
    }
    resource_subtract(&totals.used, &totals.reserved);
    return totals;
}

const Histogram *cluster_grant_latency(const Cluster *cluster, bool of_masters)
{
    return of_masters ? &cluster->engine.master_latency : &cluster->engine.task_latency;
}

int64_t cluster_preempted_by(const Cluster *cluster, PreemptionRule rule)
{
    return cluster->preempted_by_rule[rule];
}

Resource cluster_largest_container(const Cluster *cluster, const Queue *queue, int64_t now)
{
    const Engine *engine = &cluster->engine;
    Resource largest = engine->config.largest_container;
    if (queue != NULL) {
        largest = resource_min(&largest, &queue->spec->largest_container);
    }
    if (now - engine->started < engine->config.settle_ms || list_is_empty(&engine->pools)) {
        return largest;
    }
    Resource of_nodes = engine->unsettled ? pool_largest_of_all(engine) : engine->largest_node;
    return resource_min(&largest, &of_nodes);
}

void cluster_add_reserved_nodes(const Cluster *cluster, GPtrArray *nodes)
{
    for (int i = 0; i < cluster->engine.partition_count; i++) {
        list_for_each (&cluster->engine.partitions[i]->reservations, Reservation, in_partition,
                       reservation) {
            g_ptr_array_add(nodes, reservation->node->node);
        }
    }
}

const Catalogue *cluster_catalogue(const Cluster *cluster)
{
    return &cluster->engine.catalogue;
}

int cluster_partition_count(const Cluster *cluster)
{
    return cluster->engine.partition_count;
}

PartitionReport cluster_partition(const Cluster *cluster, int index)
{
    const Partition *partition = cluster->engine.partitions[index];
    return (PartitionReport){partition->name, partition->exclusive, partition->node_count,
                             partition->capacity};
}

const Queue *cluster_root(Cluster *cluster)
{
    engine_settle(&cluster->engine);
    return cluster->engine.root;
}

const Queue *cluster_find_queue(Cluster *cluster, const char *name, GError **error)
{
    engine_settle(&cluster->engine);
    return queue_tree_find(&cluster->engine, name, error);
}

const Queue *cluster_queue_of(Cluster *cluster, const App *app)
{
    engine_settle(&cluster->engine);
    return app->sched != NULL ? app->sched->queue : NULL;
}

static double usage_of(Cluster *cluster, const App *app, bool of_queue)
{
    if (cluster_queue_of(cluster, app) == NULL) {
        return 0;
    }
    const Claim *claim = app->sched->master_claim;
    const Resource *whole = of_queue ? &claim->user->share->guarantee : &claim->partition->capacity;
    return amounts_dominant_share(cluster->engine.counted, &claim->used, whole);
}

double cluster_app_queue_usage(Cluster *cluster, const App *app)
{
    return usage_of(cluster, app, true);
}

double cluster_app_cluster_usage(Cluster *cluster, const App *app)
{
    return usage_of(cluster, app, false);
}
