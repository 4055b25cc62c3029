#include "sim/machines.h"

#include "sim/actor.h"

enum {
    NODE_PORT = 8041,
};

/* One NodeGroup. It is the Node.edge of its nodes. */
typedef struct {
    const NodeGroup *group;
    PartitionBook *partition;
    GPtrArray *nodes;
    Alarm alarm; /* to join, and then to be lost */
} Fleet;

struct Machines {
    Fleet *fleets;
    guint fleet_count;
    bool has_budgets;
    GPtrArray *beating; /* of Node, some more than once: the next beat is theirs */
    Alarm beat;
};

static void send_heartbeat(Player *player, Node *node, const ContainerStatus *ended)
{
    const NodeStatus status = {
        .healthy = true, .containers = ended, .container_count = ended != NULL};
    cluster_node_heartbeat(player->cluster, node, &status, player_time(player));
    node_clear_orders(node);
}

static void lose_fleet(void *context, void *subject)
{
    Player *player = context;
    const Fleet *fleet = subject;
    /* They go together: nothing is to be granted on one that is about to. */
    for (guint i = 0; i < fleet->nodes->len; i++) {
        cluster_drain_node(player->cluster, fleet->nodes->pdata[i], TIME_NEVER,
                           player_time(player));
    }
    for (guint i = 0; i < fleet->nodes->len; i++) {
        Node *node = fleet->nodes->pdata[i];
        list_for_each (&node->containers, Container, on_node, container) {
            actor_wake(container->app->edge);
        }
        books_note_node(fleet->partition, &node->capacity, -1, player->now);
        cluster_unregister_node(player->cluster, node, player_time(player));
    }
    watch_note_advance(&player->watch, player->now);
    machines_note_change(player);
}

static Node *register_node(Player *player, const NodeGroup *group, int index)
{
    g_autofree char *host = workload_member_name(group->name, index, group->count);
    g_autofree char *rack = workload_member_name(group->rack, index % group->racks, group->racks);
    const NodeRegistration registration = {
        .host = host,
        .port = NODE_PORT,
        .rack = rack,
        .version = WEFT_VERSION,
        .labels = group->labels,
        .capacity = player_size(player, group->size),
        .status.healthy = true,
    };
    G_STATIC_ASSERT((int)WORKLOAD_MAX_NODES <= (int)CLUSTER_MAX_NODES); /* so it cannot fail */
    return cluster_register_node(player->cluster, &registration, player_time(player), NULL);
}

static void join_fleet(void *context, void *subject)
{
    Player *player = context;
    Fleet *fleet = subject;
    for (int i = 0; i < fleet->group->count; i++) {
        Node *node = register_node(player, fleet->group, i);
        node->edge = fleet;
        fleet->partition = books_partition(player->books, node->partition);
        books_note_node(fleet->partition, &node->capacity, +1, player->now);
        g_ptr_array_add(fleet->nodes, node_ref(node));
    }
    for (guint i = 0; i < fleet->nodes->len; i++) {
        send_heartbeat(player, fleet->nodes->pdata[i], NULL);
    }
    if (fleet->group->lost_ms > 0) {
        alarm_set(&player->alarms, &fleet->alarm, fleet->group->lost_ms, lose_fleet, fleet);
    }
    watch_note_advance(&player->watch, player->now);
    machines_note_change(player);
}

/* With labels turned off there are none, and nodes that name one register without it. */
static bool add_labels(Player *player, GError **error)
{
    const GArray *given = player->workload->labels;
    if (given->len == 0 || cluster_plan(player->cluster)->labels.mode == LABELS_OFF) {
        return true;
    }
    g_autofree NodeLabel *labels = g_new(NodeLabel, given->len);
    for (guint i = 0; i < given->len; i++) {
        const WorkloadLabel *label = &g_array_index(given, WorkloadLabel, i);
        labels[i] = (NodeLabel){label->name, !label->is_shared};
    }
    if (!cluster_check_new_labels(player->cluster, labels, given->len, error)) {
        return false;
    }
    cluster_add_labels(player->cluster, labels, given->len, player_time(player));
    return true;
}

Machines *machines_new(Player *player, GError **error)
{
    if (!add_labels(player, error)) {
        return NULL;
    }
    const QueuePlan *plan = cluster_plan(player->cluster);
    const GArray *groups = player->workload->nodes;
    Machines *machines = g_new(Machines, 1);
    *machines = (Machines){
        .fleets = g_new0(Fleet, groups->len),
        .fleet_count = groups->len,
        .has_budgets = plan->heartbeat_budget != NO_LIMIT || plan->off_switch_budget != NO_LIMIT ||
                       plan->budget_is_half_room,
        .beating = g_ptr_array_new(),
    };
    for (guint i = 0; i < groups->len; i++) {
        Fleet *fleet = &machines->fleets[i];
        fleet->group = &g_array_index(groups, NodeGroup, i);
        fleet->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_unref);
        alarm_set(&player->alarms, &fleet->alarm, fleet->group->joins_ms, join_fleet, fleet);
    }
    return machines;
}

void machines_free(Machines *machines)
{
    for (guint i = 0; i < machines->fleet_count; i++) {
        g_ptr_array_unref(machines->fleets[i].nodes);
    }
    g_free(machines->fleets);
    g_ptr_array_unref(machines->beating);
    g_free(machines);
}

PartitionBook *machines_partition(const Node *node)
{
    return ((const Fleet *)node->edge)->partition;
}

const char *machines_rack_of(const Player *player, const char *host)
{
    const Node *node = cluster_find_node(player->cluster, host, NODE_PORT);
    return node != NULL ? node->rack : NULL;
}

static void beat(void *context, void *subject)
{
    Player *player = context;
    Machines *machines = subject;
    g_autoptr(GPtrArray) nodes = machines->beating;
    g_autoptr(GHashTable) heard = g_hash_table_new(NULL, NULL);
    machines->beating = g_ptr_array_new();
    cluster_add_reserved_nodes(player->cluster, nodes);
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        if (node_is_active(node) && g_hash_table_add(heard, node)) {
            send_heartbeat(player, node, NULL);
        }
    }
}

void machines_note_change(Player *player)
{
    Machines *machines = player->machines;
    if (!heap_holds(&machines->beat.item)) {
        int64_t interval_ms = cluster_config(player->cluster)->heartbeat_ms;
        alarm_set(&player->alarms, &machines->beat, (player->now / interval_ms + 1) * interval_ms,
                  beat, machines);
    }
}

void machines_note_use(Player *player, Node *node)
{
    if (player->machines->has_budgets) {
        g_ptr_array_add(player->machines->beating, node);
    }
    machines_note_change(player);
}

void machines_report_exit(Player *player, Node *node, ContainerId id)
{
    send_heartbeat(player, node, &(ContainerStatus){.id = id, .ended = true});
}
