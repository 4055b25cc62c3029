#include "rm/labels/change.h"

#include "core/hash.h"
#include "rm/labels/format.h"

enum {
    MAX_NODES_LOGGED = 10,
};

static const char **terminated(const char *const *names, size_t count, Arena *arena)
{
    const char **list = arena_array(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        list[i] = names[i];
    }
    return list;
}

static NodeLabel *labels_of(const Pb__AddLabelsRequest *request, Arena *arena)
{
    NodeLabel *labels = arena_array(arena, NodeLabel, request->n_labels);
    for (size_t i = 0; i < request->n_labels; i++) {
        labels[i] = (NodeLabel){request->labels[i]->name, request->labels[i]->exclusive};
    }
    return labels;
}

const char **node_labels_read(const Cluster *cluster, const char *const *given, size_t count,
                              Arena *arena, GError **error)
{
    g_auto(GStrv) names = cluster_read_node_labels(cluster, terminated(given, count, arena), error);
    if (names == NULL) {
        return NULL;
    }
    const char **labels = arena_array(arena, const char *, g_strv_length(names) + 1);
    for (size_t i = 0; names[i] != NULL; i++) {
        labels[i] = arena_strdup(arena, names[i]);
    }
    return labels;
}

static char *name_of(const Pb__NodeId *id)
{
    return id->port == WHOLE_HOST ? g_strdup(id->host)
                                  : g_strdup_printf("%s:%d", id->host, id->port);
}

static bool check_known(const Cluster *cluster, const Pb__RelabelRequest *request, GError **error)
{
    g_autoptr(GHashTable) hosts = string_table_new(NULL, NULL);
    list_for_each (cluster_all_nodes(cluster), Node, by_change, node) {
        g_hash_table_add(hosts, node->host);
    }
    for (size_t i = 0; i < request->n_nodes; i++) {
        const Pb__NodeId *id = request->nodes[i]->node;
        if (!g_hash_table_contains(hosts, id->host)) {
            return fail(error, ERROR_INVALID, "unknown nodes: none has registered from %s",
                        id->host);
        }
        if (id->port != WHOLE_HOST && cluster_find_node(cluster, id->host, id->port) == NULL) {
            return fail(error, ERROR_INVALID, "unknown nodes: %s:%d has not registered", id->host,
                        id->port);
        }
    }
    return true;
}

static bool check_assignments(const ResourceManager *rm, Pb__RelabelRequest *request, Arena *arena,
                              GError **error)
{
    if (request->n_nodes > CLUSTER_MAX_NODES) {
        return fail(error, ERROR_LIMIT, "a call may label at most %d nodes", CLUSTER_MAX_NODES);
    }
    for (size_t i = 0; i < request->n_nodes; i++) {
        Pb__LabelledNode *each = request->nodes[i];
        each->labels = node_labels_read(rm->cluster, each->labels, each->n_labels, arena, error);
        if (each->labels == NULL) {
            g_autofree char *name = name_of(each->node);
            g_prefix_error(error, "cannot label %s: ", name);
            return false;
        }
        each->n_labels = g_strv_length((char **)each->labels);
    }
    return !request->fail_on_unknown_nodes || check_known(rm->cluster, request, error);
}

bool label_change_check(const ResourceManager *rm, LabelChange *change, Arena *arena,
                        GError **error)
{
    if (!label_change_normalize(change, arena, error)) {
        return false;
    }
    if (change->kind == LABELS_ADD) {
        return cluster_check_new_labels(rm->cluster, labels_of(change->add, arena),
                                        change->add->n_labels, error);
    }
    if (change->kind == LABELS_ASSIGN) {
        return check_assignments(rm, change->assign, arena, error);
    }
    return cluster_check_label_removal(
        rm->cluster, terminated(change->remove->names, change->remove->n_names, arena), error);
}

static void relabel_nodes(ResourceManager *rm, const LabelTable *table)
{
    g_autoptr(GPtrArray) nodes = cluster_list_nodes(rm->cluster);
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        const char *const *labels = label_table_find(table, node->host, node->port);
        if (!g_strv_equal(labels, (const char *const *)node->labels)) {
            cluster_label_node(rm->cluster, node, labels, rm_event_time(rm));
        }
    }
}

void label_change_make(ResourceManager *rm, const LabelChange *change, const LabelTable *table)
{
    g_autoptr(Arena) arena = arena_new();
    if (change->kind == LABELS_ADD) {
        cluster_add_labels(rm->cluster, labels_of(change->add, arena), change->add->n_labels,
                           rm_event_time(rm));
    } else if (change->kind == LABELS_ASSIGN) {
        relabel_nodes(rm, table);
    } else {
        cluster_remove_labels(rm->cluster,
                              terminated(change->remove->names, change->remove->n_names, arena),
                              rm_event_time(rm));
    }
}

static void append_assignments(GString *text, const Pb__RelabelRequest *request)
{
    for (size_t i = 0; i < MIN(request->n_nodes, MAX_NODES_LOGGED); i++) {
        const Pb__LabelledNode *each = request->nodes[i];
        g_autofree char *labels = g_strjoinv("&", (char **)each->labels);
        g_autofree char *name = name_of(each->node);
        g_string_append_printf(text, " %s=%s", name, labels);
    }
    if (request->n_nodes > MAX_NODES_LOGGED) {
        g_string_append_printf(text, " and %zu more", request->n_nodes - MAX_NODES_LOGGED);
    }
}

char *label_change_text(const LabelChange *change)
{
    static const char *const VERBS[LABEL_CHANGE_KINDS] = {
        [LABELS_ADD] = "added labels:",
        [LABELS_ASSIGN] = "labelled nodes:",
        [LABELS_REMOVE] = "removed labels:",
    };
    GString *text = g_string_new(VERBS[change->kind]);
    for (size_t i = 0; change->kind == LABELS_ADD && i < change->add->n_labels; i++) {
        g_string_append_printf(text, " %s", change->add->labels[i]->name);
    }
    for (size_t i = 0; change->kind == LABELS_REMOVE && i < change->remove->n_names; i++) {
        g_string_append_printf(text, " %s", change->remove->names[i]);
    }
    if (change->kind == LABELS_ASSIGN) {
        append_assignments(text, change->assign);
    }
    return g_string_free(text, FALSE);
}
