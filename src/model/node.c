#include "model/node.h"

#include "model/life_cycle.h"

static const Transition TRANSITIONS[] = {
    {NODE_NEW, NODE_ON_REGISTER, NODE_RUNNING},
    {NODE_DECOMMISSIONED, NODE_ON_REGISTER, NODE_RUNNING},
    {NODE_LOST, NODE_ON_REGISTER, NODE_RUNNING},
    {NODE_REBOOTED, NODE_ON_REGISTER, NODE_RUNNING},
    {NODE_SHUTDOWN, NODE_ON_REGISTER, NODE_RUNNING},

    {NODE_RUNNING, NODE_ON_UNHEALTHY, NODE_UNHEALTHY},
    {NODE_RUNNING, NODE_ON_DRAIN, NODE_DECOMMISSIONING},
    {NODE_RUNNING, NODE_ON_DECOMMISSION, NODE_DECOMMISSIONED},
    {NODE_RUNNING, NODE_ON_EXPIRE, NODE_LOST},
    {NODE_RUNNING, NODE_ON_REBOOT, NODE_REBOOTED},
    {NODE_RUNNING, NODE_ON_UNREGISTER, NODE_SHUTDOWN},

    {NODE_UNHEALTHY, NODE_ON_HEALTHY, NODE_RUNNING},
    {NODE_UNHEALTHY, NODE_ON_DRAIN, NODE_DECOMMISSIONING},
    {NODE_UNHEALTHY, NODE_ON_DECOMMISSION, NODE_DECOMMISSIONED},
    {NODE_UNHEALTHY, NODE_ON_EXPIRE, NODE_LOST},
    {NODE_UNHEALTHY, NODE_ON_REBOOT, NODE_REBOOTED},
    {NODE_UNHEALTHY, NODE_ON_UNREGISTER, NODE_SHUTDOWN},

    {NODE_DECOMMISSIONING, NODE_ON_RECOMMISSION, NODE_RUNNING},
    {NODE_DECOMMISSIONING, NODE_ON_DECOMMISSION, NODE_DECOMMISSIONED},
    {NODE_DECOMMISSIONING, NODE_ON_EXPIRE, NODE_LOST},
    {NODE_DECOMMISSIONING, NODE_ON_REBOOT, NODE_REBOOTED},
    {NODE_DECOMMISSIONING, NODE_ON_UNREGISTER, NODE_SHUTDOWN},
};

Node *node_new(const char *host, int port)
{
    Node *node = g_new0(Node, 1);
    node->references = 1;
    node->name = g_strdup_printf("%s:%d", host, port);
    node->host = g_strdup(host);
    node->port = port;
    node->labels = g_new0(char *, 1);
    node->partition = "";
    node->health_report = g_strdup("");
    node->drain_deadline = TIME_NEVER;
    node->orders.stop = g_array_new(FALSE, FALSE, sizeof(ContainerId));
    node->orders.forget = g_array_new(FALSE, FALSE, sizeof(ContainerId));
    node->orders.ended_apps = g_array_new(FALSE, FALSE, sizeof(AppId));
    list_init(&node->containers);
    list_init(&node->resized);
    return node;
}

Node *node_ref(Node *node)
{
    node->references++;
    return node;
}

void node_unref(Node *node)
{
    if (--node->references > 0) {
        return;
    }
    g_free(node->name);
    g_free(node->host);
    g_free(node->rack);
    g_free(node->version);
    g_strfreev(node->labels);
    g_free(node->health_report);
    g_array_unref(node->orders.stop);
    g_array_unref(node->orders.forget);
    g_array_unref(node->orders.ended_apps);
    g_free(node);
}

bool node_step(Node *node, NodeEvent event)
{
    int state = node->state;
    bool moved = life_cycle_step(TRANSITIONS, G_N_ELEMENTS(TRANSITIONS), &state, event);
    node->state = state;
    return moved;
}

bool node_is_active(const Node *node)
{
    return node->state == NODE_RUNNING || node->state == NODE_UNHEALTHY ||
           node->state == NODE_DECOMMISSIONING;
}

const char *node_state_name(NodeState state)
{
    static const char *const NAMES[NODE_STATE_COUNT] = {
        [NODE_NEW] = "NEW",
        [NODE_RUNNING] = "RUNNING",
        [NODE_UNHEALTHY] = "UNHEALTHY",
        [NODE_DECOMMISSIONING] = "DECOMMISSIONING",
        [NODE_DECOMMISSIONED] = "DECOMMISSIONED",
        [NODE_LOST] = "LOST",
        [NODE_REBOOTED] = "REBOOTED",
        [NODE_SHUTDOWN] = "SHUTDOWN",
    };
    return NAMES[state];
}

void node_clear_orders(Node *node)
{
    g_array_set_size(node->orders.stop, 0);
    g_array_set_size(node->orders.forget, 0);
    g_array_set_size(node->orders.ended_apps, 0);
    node->orders.resize = false;
}
