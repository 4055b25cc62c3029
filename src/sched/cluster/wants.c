/* What an application asks for and avoids, read back as its master gave it. */
#include "core/string_order.h"
#include "sched/report.h"

#include "sched/engine/member.h"
#include "sched/engine/place.h"
#include "sched/engine/wish.h"

/* Adds the ask's "*" line, and then those of the places where it is still wanted. */
static void add_lines(GArray *lines, const Ask *ask, size_t limit)
{
    AskLine line = {
        .priority = ask->priority,
        .request_id = ask->request_id,
        .place = "*",
        .size = *ask->size,
        .count = ask->count,
        .relax_locality = !ask->strict,
        .label = ask->route->text,
    };
    g_array_append_val(lines, line);
    GTreeNode *entry = ask->wishes != NULL ? g_tree_node_first(ask->wishes) : NULL;
    for (; entry != NULL && lines->len < limit; entry = g_tree_node_next(entry)) {
        const Wish *wish = g_tree_node_value(entry);
        if (wish->count > 0) {
            line.place = wish->place->name;
            line.count = wish->count;
            line.relax_locality = wish->usable;
            g_array_append_val(lines, line);
        }
    }
}

GArray *cluster_list_asks(const App *app, size_t limit)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(AskLine));
    if (app->sched == NULL) {
        return lines;
    }
    g_autoptr(GPtrArray) asks = demand_list_pending(app->sched);
    for (guint i = 0; i < asks->len && lines->len < limit; i++) {
        const Ask *ask = asks->pdata[i];
        if (ask->grows == NULL) {
            add_lines(lines, ask, limit);
        }
    }
    return lines;
}

GPtrArray *cluster_list_avoided(const App *app, Avoider avoider, size_t limit)
{
    GPtrArray *names = g_ptr_array_new();
    const SchedApp *member = app->sched;
    if (member == NULL) {
        return names;
    }
    GHashTableIter walk;
    g_hash_table_iter_init(&walk,
                           avoider == AVOIDED_BY_MASTER ? member->avoided : member->master_avoided);
    for (void *name; names->len < limit && g_hash_table_iter_next(&walk, &name, NULL);) {
        g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, string_compare_indirect);
    return names;
}
