#include "rm/labels/listing.h"

#include "core/hash.h"
#include "rm/labels/keeper.h"

GArray *labelled_nodes(const ResourceManager *rm)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Assignment));
    GTree *assigned = label_keeper_table(rm->labels)->assignments;
    label_tree_for_each (assigned, entry) {
        const Assignment *each = g_tree_node_key(entry);
        g_array_append_vals(list, each, each->labels[0] != NULL);
    }
    list_for_each (cluster_all_nodes(rm->cluster), Node, by_change, node) {
        const Assignment each = {node->host, node->port, node->labels};
        if (node_is_active(node) && node->labels[0] != NULL &&
            g_tree_lookup(assigned, &each) == NULL) {
            g_array_append_val(list, each);
        }
    }
    g_array_sort_with_data(list, assignment_compare, NULL);
    return list;
}

GHashTable *labelled_nodes_by_label(const GArray *nodes)
{
    GHashTable *by_label = string_table_new(NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < nodes->len; i++) {
        Assignment *node = &g_array_index(nodes, Assignment, i);
        for (char **label = node->labels; *label != NULL; label++) {
            if (!g_hash_table_contains(by_label, *label)) {
                g_hash_table_insert(by_label, *label, g_ptr_array_new());
            }
            g_ptr_array_add(g_hash_table_lookup(by_label, *label), node);
        }
    }
    return by_label;
}

typedef struct {
    LabelExtent extent;
    const Node *last; /* a node counts once for a merge, however many of the members it has */
} Tally;

static void count_node(GHashTable *extents, const char *name, const Node *node)
{
    Tally *tally = g_hash_table_lookup(extents, name);
    if (tally == NULL) {
        tally = g_new0(Tally, 1);
        g_hash_table_insert(extents, g_strdup(name), tally);
    }
    if (tally->last != node) {
        tally->last = node;
        tally->extent.node_count++;
        resource_add(&tally->extent.capacity, &node->capacity);
        resource_add(&tally->extent.used, &node->used);
    }
}

GHashTable *label_extents(const Cluster *cluster)
{
    GHashTable *extents = string_table_new(g_free, g_free);
    GHashTable *merges = cluster_plan(cluster)->labels.merges_by_member;
    list_for_each (cluster_all_nodes(cluster), Node, by_change, node) {
        for (char **label = node->labels; node->state == NODE_RUNNING && *label != NULL; label++) {
            const LabelMerge *merge = g_hash_table_lookup(merges, *label);
            count_node(extents, *label, node);
            if (merge != NULL) {
                count_node(extents, merge->name, node);
            }
        }
    }
    return extents;
}

LabelExtent label_extent(GHashTable *extents, const char *name)
{
    const Tally *tally = g_hash_table_lookup(extents, name);
    return tally != NULL ? tally->extent : (LabelExtent){0};
}
