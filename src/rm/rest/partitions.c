/* Weft's own view of labels: merges, tags, partitions, and what an expression selects. */
#include "core/hash.h"
#include "rm/labels/keeper.h"
#include "rm/labels/listing.h"
#include "rm/rest/amounts.h"
#include "rm/rest/internal.h"
#include "rm/rest/node_list.h"

static void write_names(Writer *writer, const char *name, char *const *names)
{
    writer_array(writer, name);
    for (; *names != NULL; names++) {
        writer_string(writer, NULL, *names);
    }
    writer_end(writer);
}

static void write_extent(Writer *writer, const Cluster *cluster, LabelExtent extent)
{
    writer_int(writer, "nodeCount", extent.node_count);
    write_size(writer, cluster, "capacity", &extent.capacity);
    write_size(writer, cluster, "used", &extent.used);
}

static void write_catalogue(Writer *writer, const Cluster *cluster)
{
    const Catalogue *catalogue = cluster_catalogue(cluster);
    g_autoptr(GHashTable) extents = label_extents(cluster);
    writer_array(writer, "labels");
    label_tree_for_each (catalogue->labels, entry) {
        const NodeLabel *label = g_tree_node_value(entry);
        writer_object(writer, NULL);
        writer_string(writer, "name", label->name);
        writer_bool(writer, "exclusive", label->exclusive);
        writer_bool(writer, "tag", catalogue_kind_of(catalogue, label->name) == NAME_TAG);
        writer_string(writer, "partition", catalogue_partition_of(catalogue, label->name));
        write_extent(writer, cluster, label_extent(extents, label->name));
        writer_end(writer);
    }
    writer_end(writer);
    writer_array(writer, "merges");
    for (guint i = 0; i < catalogue->plan->merges->len; i++) {
        const LabelMerge *merge = catalogue->plan->merges->pdata[i];
        writer_object(writer, NULL);
        writer_string(writer, "name", merge->name);
        write_names(writer, "members", merge->members);
        write_extent(writer, cluster, label_extent(extents, merge->name));
        writer_end(writer);
    }
    writer_end(writer);
}

static bool has_share(const Share *share)
{
    bool has = share->is_accessible;
    for (; has && share != NULL; share = share->parent) {
        has = !share->has_no_part;
    }
    return has;
}

/* What containers hold, without reservations. */
static void write_share(Writer *writer, const Cluster *cluster, const Share *share)
{
    Resource used = share_allocated(share);
    write_size(writer, cluster, "used", &used);
    writer_int(writer, "containers", share->container_count);
    writer_int(writer, "pendingContainers", share->pending_count);
}

static void write_queue_share(Writer *writer, const Cluster *cluster, const Share *share)
{
    writer_string(writer, "queuePath", share->queue->spec->path);
    writer_bool(writer, "accessible", share->is_accessible);
    writer_bool(writer, "hasShare", has_share(share));
    write_size(writer, cluster, "guarantee", &share->guarantee);
    write_size(writer, cluster, "maximum", &share->maximum);
    write_share(writer, cluster, share);
}

static void write_queues(Writer *writer, Cluster *cluster, int partition)
{
    writer_array(writer, "queues");
    for (const Queue *queue = cluster_root(cluster); queue != NULL; queue = queue_next(queue)) {
        const Share *share = queue_share(queue, partition);
        if (has_share(share) || share->container_count > 0 || share->pending_count > 0) {
            writer_object(writer, NULL);
            write_queue_share(writer, cluster, share);
            writer_end(writer);
        }
    }
    writer_end(writer);
}

static void write_partitions(Writer *writer, Cluster *cluster, bool with_queues)
{
    writer_array(writer, "partitions");
    for (int index = 0; index < cluster_partition_count(cluster); index++) {
        PartitionReport partition = cluster_partition(cluster, index);
        writer_object(writer, NULL);
        writer_string(writer, "name", partition.name);
        writer_bool(writer, "exclusive", partition.exclusive);
        writer_int(writer, "nodeCount", partition.node_count);
        write_size(writer, cluster, "capacity", &partition.capacity);
        write_share(writer, cluster, queue_share(cluster_root(cluster), index));
        if (with_queues && index != DEFAULT_PARTITION) {
            write_queues(writer, cluster, index);
        }
        writer_end(writer);
    }
    writer_end(writer);
}

static void write_node(Writer *writer, const ResourceManager *rm, const Node *node)
{
    const Cluster *cluster = rm->cluster;
    writer_string(writer, "id", node->name);
    writer_string(writer, "host", node->host);
    writer_string(writer, "state", node_state_name(node->state));
    write_names(writer, "labels", node->labels);
    writer_string(writer, "partition", node->partition);
    write_size(writer, cluster, "capacity", &node->capacity);
    write_size(writer, cluster, "used", &node->used);
}

bool rest_get_partitions(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const ResourceManager *rm = context;
    writer_bare_document(http_writer(request), "partitions");
    write_partitions(http_writer(request), rm->cluster, true);
    http_reply(request, STATUS_OK);
    return true;
}

bool rest_get_label_overview(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    static const char *const MODES[] = {
        [LABELS_OFF] = "off", [LABELS_IGNORED] = "ignored", [LABELS_ON] = "on"};
    const ResourceManager *rm = context;
    Writer *writer = http_writer(request);
    writer_bare_document(writer, "labels");
    writer_string(writer, "mode", MODES[cluster_plan(rm->cluster)->labels.mode]);
    writer_bool(writer, "distributed", labels_are_distributed(rm->conf));
    write_catalogue(writer, rm->cluster);
    write_partitions(writer, rm->cluster, false);
    http_reply(request, STATUS_OK);
    return true;
}

bool rest_get_labelled_nodes(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const ResourceManager *rm = context;
    Writer *writer = http_writer(request);
    writer_bare_document(writer, "nodes");
    writer_array(writer, "assignments");
    label_tree_for_each (label_keeper_table(rm->labels)->assignments, entry) {
        const Assignment *each = g_tree_node_key(entry);
        writer_object(writer, NULL);
        if (each->port == WHOLE_HOST) {
            writer_string(writer, "id", each->host);
        } else {
            writer_printf(writer, "id", "%s:%d", each->host, each->port);
        }
        write_names(writer, "labels", each->labels);
        writer_end(writer);
    }
    writer_end(writer);
    writer_array(writer, "nodes");
    rest_reply_nodes(request, rm,
                     1U << NODE_RUNNING | 1U << NODE_UNHEALTHY | 1U << NODE_DECOMMISSIONING,
                     write_node);
    return true;
}

/* The nodes that an expression selects, as they are written in slices. */
typedef struct {
    const ResourceManager *rm;
    GArray *nodes;      /* of SelectedNode */
    GHashTable *shared; /* a set: the names of the partitions in which the queue has a share */
    guint next;
} Selection;

static void selection_free(void *state)
{
    Selection *selection = state;
    g_array_unref(selection->nodes);
    g_hash_table_unref(selection->shared);
    g_free(selection);
}

static bool write_next_selected(Writer *writer, void *state)
{
    Selection *selection = state;
    if (selection->next == selection->nodes->len) {
        return false;
    }
    const SelectedNode *each = &g_array_index(selection->nodes, SelectedNode, selection->next++);
    writer_object(writer, NULL);
    write_node(writer, selection->rm, each->node);
    writer_bool(writer, "accessible", each->is_accessible);
    writer_bool(writer, "hasShare",
                g_hash_table_contains(selection->shared, each->node->partition));
    writer_bool(writer, "borrows", each->borrows);
    writer_end(writer);
    return true;
}

/* The queue's shares of the partitions that have a selected node. */
static void write_charged_shares(Writer *writer, const Cluster *cluster, const Queue *queue,
                                 const GArray *selected)
{
    g_autoptr(GHashTable) charged = string_table_new(NULL, NULL);
    for (guint i = 0; i < selected->len; i++) {
        g_hash_table_add(charged, (char *)g_array_index(selected, SelectedNode, i).node->partition);
    }
    writer_array(writer, "shares");
    for (int index = 0; index < cluster_partition_count(cluster); index++) {
        const char *name = cluster_partition(cluster, index).name;
        if (g_hash_table_contains(charged, name)) {
            writer_object(writer, NULL);
            writer_string(writer, "partition", name);
            write_queue_share(writer, cluster, queue_share(queue, index));
            writer_end(writer);
        }
    }
    writer_end(writer);
}

static void reply_selected(HttpRequest *request, const ResourceManager *rm, const Queue *queue,
                           GArray *selected)
{
    Selection selection = {rm, g_array_ref(selected), string_table_new(g_free, NULL), 0};
    for (int index = 0; index < cluster_partition_count(rm->cluster); index++) {
        if (has_share(queue_share(queue, index))) {
            g_hash_table_add(selection.shared,
                             g_strdup(cluster_partition(rm->cluster, index).name));
        }
    }
    writer_array(http_writer(request), "nodes");
    http_reply_items(request, write_next_selected, g_memdup2(&selection, sizeof selection),
                     selection_free);
}

bool rest_get_selection(HttpRequest *request, void *context, GError **error)
{
    const ResourceManager *rm = context;
    const char *name = http_query(request, "queue");
    const char *expression = http_query(request, "expression");
    g_autoptr(GError) cause = NULL;
    const Queue *queue = cluster_find_queue(rm->cluster, name != NULL ? name : "root", &cause);
    if (queue == NULL) {
        return fail(error, ERROR_INVALID, "%s", cause->message);
    }
    g_autofree char *wider = NULL;
    g_autoptr(GArray) selected =
        cluster_select_nodes(rm->cluster, queue, expression, &wider, error);
    if (selected == NULL) {
        return false;
    }
    Writer *writer = http_writer(request);
    writer_bare_document(writer, "selection");
    writer_string(writer, "queue", queue->spec->path);
    writer_string(writer, "expression",
                  expression != NULL ? expression : queue->spec->default_label);
    writer_string(writer, "wider", wider);
    write_charged_shares(writer, rm->cluster, queue, selected);
    reply_selected(request, rm, queue, selected);
    return true;
}
