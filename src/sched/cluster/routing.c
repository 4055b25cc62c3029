#include "sched/cluster/routing.h"

#include "sched/engine/member.h"
#include "sched/report.h"

#include <string.h>

static bool is_blank(const char *label)
{
    return label != NULL && label[strspn(label, " \t\r\n")] == '\0';
}

static bool is_enforced(const Engine *engine, const char *label)
{
    return label != NULL && g_hash_table_contains(engine->plan->labels.enforced, label);
}

Route *routing_resolve(Engine *engine, const Queue *leaf, const char *app_label,
                       const char *ask_label, GError **error)
{
    bool is_overruled = is_enforced(engine, app_label) || is_enforced(engine, ask_label);
    const char *const given[] = {
        is_overruled ? NULL : ask_label,
        app_label,
        leaf != NULL ? leaf->spec->default_label : NULL,
    };
    /* One that is blank stands for the default partition, and so hides those after it. */
    const char *labels[G_N_ELEMENTS(given) + 1] = {NULL};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(given) && !is_blank(given[i]); i++) {
        labels[count] = given[i];
        count += given[i] != NULL;
    }
    if (count == 0) {
        engine->plain_route->references++;
        return engine->plain_route;
    }
    Route *route = route_acquire(engine, labels[0], labels + 1, error);
    if (route == NULL || !route_check(route, leaf, error)) {
        g_clear_pointer(&route, route_release);
        g_prefix_error(error, "Invalid label resource request: ");
    }
    return route;
}

Route *routing_of_ask(SchedApp *member, const char *label, GError **error)
{
    Route *route = routing_resolve(member->engine, member->queue, member->label, label, error);
    if (route == NULL) {
        return NULL;
    }
    bool may_keep = g_hash_table_size(member->routes) < APP_MAX_EXPRESSIONS ||
                    g_hash_table_contains(member->routes, route) ||
                    fail(error, ERROR_LIMIT, "an application may use at most %d label expressions",
                         APP_MAX_EXPRESSIONS);
    if (may_keep) {
        member_keep_route(member, route);
    }
    route_release(route);
    return may_keep ? route : NULL;
}

static void clear_selected(void *entry)
{
    node_unref(((SelectedNode *)entry)->node);
}

static void select_node(const Route *route, const Queue *leaf, Node *node, GArray *selected)
{
    list_for_each (&route->selectors, Selector, in_route, selector) {
        if (node->sched != NULL && selector_has(selector, node->sched->shelf->pool)) {
            const SelectedNode entry = {
                .node = node_ref(node),
                .is_accessible = queue_share(leaf, selector->partition->index)->is_accessible,
                .borrows = selector_borrows(selector),
            };
            g_array_append_val(selected, entry);
        }
    }
}

GArray *cluster_select_nodes(Cluster *cluster, const Queue *queue, const char *expression,
                             char **wider, GError **error)
{
    Route *route = routing_resolve(&cluster->engine, queue, NULL, expression, error);
    if (route == NULL) {
        return NULL;
    }
    GArray *selected = g_array_new(FALSE, FALSE, sizeof(SelectedNode));
    g_array_set_clear_func(selected, clear_selected);
    for (GTreeNode *entry = g_tree_node_first(cluster->nodes_by_name); entry != NULL;
         entry = g_tree_node_next(entry)) {
        select_node(route, queue, g_tree_node_value(entry), selected);
    }
    *wider = route_widen(route, queue);
    route_release(route);
    return selected;
}
