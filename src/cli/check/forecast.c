#include "cli/check/forecast.h"

#include "cli/print.h"
#include "cli/table.h"
#include "cli/units.h"
#include "queueconf/queueconf.h"
#include "sched/report.h"

#include <inttypes.h>

enum {
    NOW = 1, /* the engine's time, which never moves */
};

static bool add_nodes(Cluster *cluster, const NodeBatch *batch, guint place, GError **error)
{
    for (int i = 0; i < batch->count; i++) {
        g_autofree char *host = g_strdup_printf("node-%u-%d", place, i);
        const NodeRegistration node = {
            .host = host,
            .rack = "/rack",
            .version = WEFT_VERSION,
            .capacity = batch->size,
            .status.healthy = true,
        };
        if (cluster_register_node(cluster, &node, NOW, error) == NULL) {
            return false;
        }
    }
    return true;
}

/* Only the types that count are shown. The caller frees the text. */
static char *amounts_text(const Cluster *cluster, const Resource *resource)
{
    const ResourceTypes *types = &cluster_config(cluster)->types;
    GString *text = g_string_new(memory_text(resource->amount[RESOURCE_MEMORY]).text);
    int shown = cluster_plan(cluster)->counts_every_type ? types->count : 1;
    for (int place = RESOURCE_VCORES; place < shown; place++) {
        g_string_append_printf(text, ", %" PRId64 "%s %s", resource->amount[place],
                               types->type[place].unit, types->type[place].name);
    }
    return g_string_free(text, FALSE);
}

static void add_share(Table *table, const Cluster *cluster, const Resource *part, double fraction)
{
    g_autofree char *text = amounts_text(cluster, part);
    table_addf(table, "%s (%.3g%%)", text, fraction * 100);
}

static void add_leaf_limits(Table *table, const Cluster *cluster, const Share *share)
{
    LeafLimits limits = share_limits(share, NULL);
    g_autofree char *user = amounts_text(cluster, &limits.user_ceiling);
    g_autofree char *masters = amounts_text(cluster, &limits.masters);
    table_add(table, user);
    table_add(table, masters);
    table_addf(table, "%" PRId32, limits.max_apps);
}

static int depth_of(const Queue *queue)
{
    return queue->parent != NULL ? depth_of(queue->parent) + 1 : 0;
}

static void add_capacity_cells(Table *table, const Cluster *cluster, const Share *share)
{
    add_share(table, cluster, &share->guarantee, share->absolute_capacity);
    add_share(table, cluster, &share->maximum, share->absolute_max_capacity);
    if (share->queue->spec->is_leaf) {
        add_leaf_limits(table, cluster, share);
    } else {
        table_add(table, NULL);
        table_add(table, NULL);
        table_add(table, NULL);
    }
}

static void add_fair_cells(Table *table, const Cluster *cluster, const Share *share)
{
    const QueueSpec *spec = share->queue->spec;
    const Resource *amounts[] = {&spec->fair->minimum, &share->steady, &share->own_maximum};
    table_addf(table, "%g", spec->fair->weight);
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        g_autofree char *text = amounts_text(cluster, amounts[i]);
        table_add(table, text);
    }
    if (spec->max_parallel_apps != NO_LIMIT) {
        table_addf(table, "%" PRId32, spec->max_parallel_apps);
    } else {
        table_add(table, NULL);
    }
}

void forecast_print(Cluster *cluster)
{
    static const Column FAIR_COLUMNS[] = {
        {"QUEUE", false},       {"STATE", false},  {"WEIGHT", true},       {"MINIMUM", true},
        {"STEADY SHARE", true}, {"MAXIMUM", true}, {"RUNNING APPS", true}, {0},
    };
    static const Column CAPACITY_COLUMNS[] = {
        {"QUEUE", false},   {"STATE", false},  {"GUARANTEE", true}, {"MAXIMUM", true},
        {"ONE USER", true}, {"MASTERS", true}, {"APPS", true},      {0},
    };
    bool is_fair = cluster_plan(cluster)->policy == POLICY_FAIR;
    g_autoptr(Table) table = table_new(is_fair ? FAIR_COLUMNS : CAPACITY_COLUMNS);
    for (const Queue *queue = cluster_root(cluster); queue != NULL; queue = queue_next(queue)) {
        const Share *share = queue_share(queue, DEFAULT_PARTITION);
        table_addf(table, "%*s%s", 2 * depth_of(queue), "", queue->spec->name);
        table_add_state(table, queue_state_name(queue_state(queue)));
        if (is_fair) {
            add_fair_cells(table, cluster, share);
        } else {
            add_capacity_cells(table, cluster, share);
        }
    }
    table_print("\n", table);
}

static json_t *amounts_json(const Cluster *cluster, const Resource *resource)
{
    const ResourceTypes *types = &cluster_config(cluster)->types;
    json_t *amounts = json_object();
    int shown = cluster_plan(cluster)->counts_every_type ? types->count : 1;
    for (int place = 0; place < shown; place++) {
        json_object_set_new(amounts, types->type[place].name,
                            json_integer(resource->amount[place]));
    }
    return amounts;
}

static json_t *fair_json(const Cluster *cluster, const Share *share)
{
    const QueueSpec *spec = share->queue->spec;
    return json_pack("{sf so so so so*}", "weight", (double)spec->fair->weight, "minimum",
                     amounts_json(cluster, &spec->fair->minimum), "steadyShare",
                     amounts_json(cluster, &share->steady), "maximum",
                     amounts_json(cluster, &share->own_maximum), "runningApps",
                     spec->max_parallel_apps != NO_LIMIT ? json_integer(spec->max_parallel_apps)
                                                         : NULL);
}

static json_t *capacity_json(const Cluster *cluster, const Share *share)
{
    json_t *figures = json_pack("{so so}", "guarantee", amounts_json(cluster, &share->guarantee),
                                "maximum", amounts_json(cluster, &share->maximum));
    if (share->queue->spec->is_leaf) {
        LeafLimits limits = share_limits(share, NULL);
        json_object_set_new(figures, "oneUser", amounts_json(cluster, &limits.user_ceiling));
        json_object_set_new(figures, "masters", amounts_json(cluster, &limits.masters));
        json_object_set_new(figures, "apps", json_integer(limits.max_apps));
    }
    return figures;
}

json_t *forecast_json(Cluster *cluster)
{
    bool is_fair = cluster_plan(cluster)->policy == POLICY_FAIR;
    json_t *list = json_array();
    for (const Queue *queue = cluster_root(cluster); queue != NULL; queue = queue_next(queue)) {
        json_t *item = json_pack("{so ss}", "queuePath", json_text(queue->spec->path), "state",
                                 queue_state_name(queue_state(queue)));
        json_object_update_new(item, (is_fair ? fair_json : capacity_json)(
                                         cluster, queue_share(queue, DEFAULT_PARTITION)));
        json_array_append_new(list, item);
    }
    return list;
}

Cluster *forecast_new(const Conf *conf, QueuePlan *plan, const GArray *batches, GError **error)
{
    const ClusterConfig config = queueconf_cluster_config(conf);
    g_autoptr(Cluster) cluster = cluster_new(&config, plan, &(ClusterListener){0}, NOW);
    for (guint i = 0; i < batches->len; i++) {
        if (!add_nodes(cluster, &g_array_index(batches, NodeBatch, i), i, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&cluster);
}
