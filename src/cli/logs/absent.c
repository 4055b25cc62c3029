#include "cli/logs/absent.h"

#include "cli/members.h"
#include "cli/message.h"
#include "cli/report.h"
#include "cli/rest.h"
#include "core/hash.h"
#include "proto/build.h"

enum {
    MAX_NAMED_NODES = 3,
    HEALTH_REPORT_AGE_MS = 3600 * 1000, /* how old a live node's last report can plausibly be */
};

static bool is_present(const Pb__NodeReport *node)
{
    return node->state == PB__NODE_STATE__NODE_RUNNING ||
           node->state == PB__NODE_STATE__NODE_UNHEALTHY ||
           node->state == PB__NODE_STATE__NODE_DECOMMISSIONING;
}

static bool has_container(const Inventory *inventory, const ContainerId *id, int64_t number)
{
    const Log *log = NULL;
    inventory_for_each (inventory, log) {
        if (id != NULL ? container_id_equal(id, &log->container)
                       : container_number(log->container) == number) {
            return true;
        }
    }
    return false;
}

/* Then no other node matters. */
static bool has_each_chosen_container(const Inventory *inventory)
{
    const Selection *selection = inventory->selection;
    bool has_all = selection->has_containers;
    for (guint i = 0; i < selection->ids->len && has_all; i++) {
        has_all = has_container(inventory, &g_array_index(selection->ids, ContainerId, i), 0);
    }
    for (guint i = 0; i < selection->numbers->len && has_all; i++) {
        has_all = has_container(inventory, NULL, g_array_index(selection->numbers, int64_t, i));
    }
    return has_all;
}

/*
 * The state of each node that has left, by name; "" for one that was asked or whose logs were had.
 * A node that came back with another id, but the same HTTP address, was asked under that id.
 */
static GHashTable *read_states(const Pb__NodesReply *reply, const Inventory *inventory)
{
    g_autoptr(GHashTable) asked = string_table_new(NULL, NULL);
    for (size_t i = 0; i < reply->n_nodes; i++) {
        if (is_present(reply->nodes[i])) {
            g_hash_table_add(asked, (char *)proto_text(reply->nodes[i]->http_address));
        }
    }
    GHashTable *states = string_table_new(g_free, NULL);
    for (size_t i = 0; i < reply->n_nodes; i++) {
        const Pb__NodeReport *node = reply->nodes[i];
        bool was_asked = g_hash_table_contains(asked, proto_text(node->http_address));
        g_hash_table_insert(states, report_node_name(node->id),
                            (char *)(was_asked ? "" : report_node_state(node)));
    }
    const Log *log = NULL;
    inventory_for_each (inventory, log) {
        g_hash_table_insert(states, g_strdup(log->node_name), (char *)"");
    }
    return states;
}

typedef struct {
    GHashTable *states;
    GString *text;
    int count;
} Absentees;

static void note(Absentees *absentees, const char *name)
{
    const char *state = g_hash_table_lookup(absentees->states, name);
    if (g_strcmp0(state, "") != 0 && absentees->count++ < MAX_NAMED_NODES) {
        g_string_append_printf(absentees->text, "%s%s (%s)", absentees->count > 1 ? ", " : "", name,
                               state != NULL ? state : "not registered");
    }
    g_hash_table_insert(absentees->states, g_strdup(name), (char *)"");
}

/* Returns whether there was anything to say, and starts a new list. */
static bool tell(Absentees *absentees, const char *before, const char *after)
{
    int count = absentees->count;
    if (count > MAX_NAMED_NODES) {
        g_string_append_printf(absentees->text, " and %d more", count - MAX_NAMED_NODES);
    }
    if (count > 0) {
        message_print("%s %s%s\nA node's logs can be read again once it is back; see `weft nodes`.",
                      before, absentees->text->str, after);
    }
    g_string_truncate(absentees->text, 0);
    absentees->count = 0;
    return count > 0;
}

bool absent_nodes_tell(Remote *remote, const Inventory *inventory, int64_t started)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__NodesReply *reply = has_each_chosen_container(inventory)
                                      ? NULL
                                      : remote_call(remote, arena, "getClusterNodes", NULL, NULL);
    if (reply == NULL) {
        return false;
    }
    g_autoptr(GHashTable) states = read_states(reply, inventory);
    g_autoptr(GString) text = g_string_new(NULL);
    Absentees absentees = {states, text, 0};

    json_auto_t *document = rest_get(
        remote, arena_printf(arena, "weft/apps/%s/timeline", app_id_text(inventory->app).text),
        NULL);
    const json_t *timeline = json_object_get(document, "timeline");
    const json_t *used = json_object_get(timeline, "nodes");
    for (size_t i = 0; i < json_array_size(used); i++) {
        note(&absentees, proto_text(json_string_value(json_array_get(used, i))));
    }
    bool has_losses = tell(&absentees, "the logs on", " are missing");

    /* After a restart it knows only the masters' nodes, and gives no count. */
    bool knows_all = json_object_get(timeline, "nodeCount") != NULL &&
                     (int64_t)json_array_size(used) >= member_int(timeline, "nodeCount");
    for (size_t i = 0; i < reply->n_nodes && !knows_all; i++) {
        g_autofree char *name = report_node_name(reply->nodes[i]->id);
        if (reply->nodes[i]->health_report_time >= started - HEALTH_REPORT_AGE_MS) {
            note(&absentees, name);
        }
    }
    tell(&absentees, "if it ran on", ", the logs there are missing");
    return has_losses;
}
