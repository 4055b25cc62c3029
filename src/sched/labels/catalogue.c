#include "sched/labels/catalogue.h"

#include "core/string_order.h"

#include <string.h>

enum {
    MAX_LABELS_LISTED = 10,
};

void catalogue_init(Catalogue *catalogue, const LabelPlan *plan)
{
    *catalogue = (Catalogue){plan, string_tree_new(g_free, g_free)};
}

void catalogue_clear(Catalogue *catalogue)
{
    g_tree_unref(catalogue->labels);
}

void catalogue_add(Catalogue *catalogue, const NodeLabel *label)
{
    if (catalogue_find(catalogue, label->name) == NULL) {
        char *name = g_strdup(label->name);
        NodeLabel copy = {name, label->exclusive};
        g_tree_insert(catalogue->labels, name, g_memdup2(&copy, sizeof copy));
    }
}

void catalogue_remove(Catalogue *catalogue, const char *name)
{
    g_tree_remove(catalogue->labels, name);
}

const NodeLabel *catalogue_find(const Catalogue *catalogue, const char *name)
{
    return g_tree_lookup(catalogue->labels, name);
}

NameKind catalogue_kind_of(const Catalogue *catalogue, const char *name)
{
    if (catalogue_find(catalogue, name) != NULL) {
        return g_hash_table_contains(catalogue->plan->tags, name) ? NAME_TAG : NAME_LABEL;
    }
    if (label_plan_find_merge(catalogue->plan, name) != NULL) {
        return NAME_MERGE;
    }
    return strcmp(name, DEFAULT_PARTITION_NAME) == 0 ? NAME_DEFAULT : NAME_UNKNOWN;
}

bool catalogue_refuse_unknown(const Catalogue *catalogue, const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; i < catalogue->plan->merges->len; i++) {
        g_ptr_array_add(known, ((const LabelMerge *)catalogue->plan->merges->pdata[i])->name);
    }
    for (GTreeNode *entry = g_tree_node_first(catalogue->labels); entry != NULL;
         entry = g_tree_node_next(entry)) {
        g_ptr_array_add(known, g_tree_node_key(entry));
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(known->len, MAX_LABELS_LISTED); i++) {
        g_string_append_printf(list, "%s%s", i == 0 ? "; it has " : ", ",
                               (const char *)known->pdata[i]);
    }
    return fail(error, ERROR_BAD_LABEL, "the cluster has no label %s%s%s", name, list->str,
                known->len > MAX_LABELS_LISTED ? " and more" : "");
}

const char *catalogue_partition_of(const Catalogue *catalogue, const char *name)
{
    NameKind kind = catalogue_kind_of(catalogue, name);
    if (kind == NAME_UNKNOWN || kind == NAME_TAG) {
        return NULL;
    }
    if (kind == NAME_DEFAULT || catalogue->plan->mode != LABELS_ON) {
        return "";
    }
    const LabelMerge *merge = g_hash_table_lookup(catalogue->plan->merges_by_member, name);
    return merge != NULL && kind == NAME_LABEL ? merge->name : name;
}

const char *catalogue_partition_of_node(const Catalogue *catalogue, const char *const *labels)
{
    for (; *labels != NULL; labels++) {
        const char *partition = catalogue_partition_of(catalogue, *labels);
        if (partition != NULL) {
            return partition;
        }
    }
    return "";
}

/* A merge lends only when it has members, and all of them would. */
static bool is_exclusive(const Catalogue *catalogue, const LabelMerge *merge)
{
    bool has_members = false;
    for (char **member = merge->members; *member != NULL; member++) {
        const NodeLabel *label = catalogue_find(catalogue, *member);
        if (label != NULL && label->exclusive) {
            return true;
        }
        has_members |= label != NULL;
    }
    return !has_members;
}

GArray *catalogue_partitions(const Catalogue *catalogue)
{
    GArray *partitions = g_array_new(FALSE, FALSE, sizeof(NodeLabel));
    if (catalogue->plan->mode != LABELS_ON) {
        return partitions;
    }
    for (guint i = 0; i < catalogue->plan->merges->len; i++) {
        const LabelMerge *merge = catalogue->plan->merges->pdata[i];
        NodeLabel partition = {merge->name, is_exclusive(catalogue, merge)};
        g_array_append_val(partitions, partition);
    }
    for (GTreeNode *entry = g_tree_node_first(catalogue->labels); entry != NULL;
         entry = g_tree_node_next(entry)) {
        const NodeLabel *label = g_tree_node_value(entry);
        if (g_strcmp0(catalogue_partition_of(catalogue, label->name), label->name) == 0) {
            g_array_append_vals(partitions, label, 1);
        }
    }
    return partitions;
}

bool catalogue_check_plan(const Catalogue *catalogue, const LabelPlan *plan, GError **error)
{
    for (guint i = 0; i < plan->merges->len; i++) {
        const LabelMerge *merge = plan->merges->pdata[i];
        if (catalogue_find(catalogue, merge->name) != NULL) {
            return fail(
                error, ERROR_CONFIG,
                "weft.node-labels.merge.%s: %s is a label already, and a merge needs a name "
                "of its own",
                merge->name, merge->name);
        }
    }
    return true;
}
