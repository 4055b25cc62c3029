#include "sched/cluster/labels.h"

#include "sched/cluster/containers.h"
#include "sched/engine/relabel.h"
#include "sched/engine/room.h"
#include "sched/report.h"

static char **existing_of(const Catalogue *catalogue, const char *const *labels)
{
    g_autoptr(GStrvBuilder) existing = g_strv_builder_new();
    for (; labels != NULL && *labels != NULL; labels++) {
        if (catalogue_find(catalogue, *labels) != NULL) {
            g_strv_builder_add(existing, *labels);
        }
    }
    return g_strv_builder_end(existing);
}

void labels_put_on_node(Cluster *cluster, Node *node, const char *const *labels)
{
    Engine *engine = &cluster->engine;
    char **existing = existing_of(&engine->catalogue, labels);
    g_strfreev(node->labels);
    node->labels = existing;
    node->partition = relabel_partition_of(engine, node)->name;
    if (!relabel_is_due(engine, node)) {
        return;
    }
    /* What was granted for the old labels and has not been delivered is granted anew. */
    list_for_each (&node->containers, Container, on_node, container) {
        if (container->state == CONTAINER_GRANTED) {
            containers_revoke(cluster, container);
        }
    }
    relabel_node(engine, node);
}

void labels_follow_catalogue(Cluster *cluster)
{
    relabel_begin(&cluster->engine);
    list_for_each (&cluster->changed_nodes, Node, by_change, node) {
        if (node->labels[0] != NULL) {
            labels_put_on_node(cluster, node, (const char *const *)node->labels);
        }
    }
    relabel_end(&cluster->engine);
}

static bool check_enabled(const Cluster *cluster, GError **error)
{
    return cluster->engine.plan->labels.mode != LABELS_OFF ||
           fail(error, ERROR_BAD_LABEL,
                "node labels are disabled: yarn.node-labels.enabled is false");
}

static bool check_new_label(const Catalogue *catalogue, const NodeLabel *labels, size_t index,
                            GError **error)
{
    const NodeLabel *label = &labels[index];
    if (!label_check_name(label->name, error)) {
        return false;
    }
    if (label_plan_find_merge(catalogue->plan, label->name) != NULL) {
        return fail(error, ERROR_BAD_LABEL,
                    "%s cannot be a label: weft.node-labels.merge.%s has that name", label->name,
                    label->name);
    }
    const NodeLabel *known = catalogue_find(catalogue, label->name);
    for (size_t i = 0; known == NULL && i < index; i++) {
        known = g_str_equal(labels[i].name, label->name) ? &labels[i] : NULL;
    }
    return known == NULL || known->exclusive == label->exclusive ||
           fail(error, ERROR_BAD_LABEL, "label %s is %s, and that cannot be changed", label->name,
                known->exclusive ? "exclusive" : "not exclusive");
}

bool cluster_check_new_labels(const Cluster *cluster, const NodeLabel *labels, size_t count,
                              GError **error)
{
    const Catalogue *catalogue = &cluster->engine.catalogue;
    size_t total = (size_t)g_tree_nnodes(catalogue->labels);
    for (size_t i = 0; i < count; i++) {
        total += catalogue_find(catalogue, labels[i].name) == NULL;
    }
    if (MAX(total, count) > LABEL_MAX_COUNT) {
        return fail(error, ERROR_LIMIT, "a cluster may have at most %d labels", LABEL_MAX_COUNT);
    }
    bool is_good = check_enabled(cluster, error);
    for (size_t i = 0; is_good && i < count; i++) {
        is_good = check_new_label(catalogue, labels, i, error);
    }
    return is_good;
}

void cluster_add_labels(Cluster *cluster, const NodeLabel *labels, size_t count, int64_t now)
{
    event_begin(cluster, now);
    for (size_t i = 0; i < count; i++) {
        catalogue_add(&cluster->engine.catalogue, &labels[i]);
    }
    labels_follow_catalogue(cluster);
    event_end(cluster);
}

static bool names_label(const QueueSpec *spec, const char *name)
{
    if (spec->accessible_labels != NULL &&
        g_strv_contains((const char *const *)spec->accessible_labels, name)) {
        return true;
    }
    g_autoptr(Expression) by_default =
        spec->default_label != NULL ? expression_parse(spec->default_label, NULL) : NULL;
    return by_default != NULL && g_strv_contains(expression_names(by_default), name);
}

static bool check_unused(const Engine *engine, const char *name, GError **error)
{
    if (label_plan_find_merge(&engine->plan->labels, name) != NULL) {
        return fail(error, ERROR_BAD_LABEL,
                    "%s is a merge: remove weft.node-labels.merge.%s, and refresh the queues", name,
                    name);
    }
    if (catalogue_find(&engine->catalogue, name) == NULL) {
        return catalogue_refuse_unknown(&engine->catalogue, name, error);
    }
    const LabelMerge *merge = g_hash_table_lookup(engine->plan->labels.merges_by_member, name);
    if (merge != NULL) {
        return fail(error, ERROR_BAD_LABEL,
                    "label %s cannot be removed while weft.node-labels.merge.%s names it", name,
                    merge->name);
    }
    for (const Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        if (names_label(queue->spec, name)) {
            return fail(error, ERROR_BAD_LABEL,
                        "label %s cannot be removed while queue %s names it", name,
                        queue->spec->path);
        }
    }
    return true;
}

bool cluster_check_label_removal(const Cluster *cluster, const char *const *names, GError **error)
{
    bool is_good = check_enabled(cluster, error);
    for (; is_good && *names != NULL; names++) {
        is_good = check_unused(&cluster->engine, *names, error);
    }
    return is_good;
}

void cluster_remove_labels(Cluster *cluster, const char *const *names, int64_t now)
{
    event_begin(cluster, now);
    for (; *names != NULL; names++) {
        catalogue_remove(&cluster->engine.catalogue, *names);
    }
    labels_follow_catalogue(cluster);
    event_end(cluster);
}

static bool check_node_label(const Cluster *cluster, const char *name, GError **error)
{
    const Catalogue *catalogue = &cluster->engine.catalogue;
    if (label_plan_find_merge(catalogue->plan, name) != NULL) {
        return fail(error, ERROR_BAD_LABEL, "%s is a merge: a node carries one of its members",
                    name);
    }
    return check_enabled(cluster, error) && (catalogue_find(catalogue, name) != NULL ||
                                             catalogue_refuse_unknown(catalogue, name, error));
}

char **cluster_read_node_labels(const Cluster *cluster, const char *const *given, GError **error)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    for (; *given != NULL; given++) {
        g_auto(GStrv) parts = g_strsplit(*given, "&", -1);
        for (char **part = parts; *part != NULL; part++) {
            const char *name = g_strstrip(*part);
            if (name[0] == '\0' ||
                g_ptr_array_find_with_equal_func(labels, name, g_str_equal, NULL)) {
                continue;
            }
            if (!check_node_label(cluster, name, error)) {
                return NULL;
            }
            g_ptr_array_add(labels, g_strdup(name));
        }
    }
    g_ptr_array_add(labels, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&labels), FALSE);
}

void cluster_label_node(Cluster *cluster, Node *node, const char *const *labels, int64_t now)
{
    event_begin(cluster, now);
    labels_put_on_node(cluster, node, labels);
    event_end(cluster);
}
