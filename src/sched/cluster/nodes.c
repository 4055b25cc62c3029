#include "sched/cluster/nodes.h"

#include "core/hash.h"
#include "core/string_order.h"
#include "sched/cluster/adoption.h"
#include "sched/cluster/apps.h"
#include "sched/cluster/labels.h"
#include "sched/cluster/node_report.h"
#include "sched/engine/grant.h"
#include "sched/engine/relabel.h"
#include "sched/engine/reservation.h"
#include "sched/report.h"

#include <string.h>

static guint hash_node(gconstpointer key)
{
    const Node *node = key;
    return (guint)hash_mix(hash_string(node->host), (uint64_t)node->port);
}

static gboolean same_node(gconstpointer a, gconstpointer b)
{
    const Node *left = a;
    const Node *right = b;
    return left->port == right->port && strcmp(left->host, right->host) == 0;
}

void nodes_init(Cluster *cluster)
{
    cluster->nodes = g_hash_table_new(hash_node, same_node);
    cluster->nodes_by_name = string_tree_new(NULL, NULL);
    list_init(&cluster->awake_nodes);
    list_init(&cluster->active_nodes);
    list_init(&cluster->inactive_nodes);
    list_init(&cluster->changed_nodes);
}

Node *cluster_find_node(const Cluster *cluster, const char *host, int port)
{
    return g_hash_table_lookup(cluster->nodes, &(Node){.host = (char *)host, .port = port});
}

static void forget(Cluster *cluster, Node *node)
{
    notify(cluster, node_forgotten, node);
    node->edge = NULL;
    node->partition = "";
    cluster->nodes_in_state[node->state]--;
    link_remove(&node->by_change);
    link_remove(&node->by_silence);
    link_remove(&node->by_expiry);
    g_hash_table_remove(cluster->nodes, node);
    g_tree_remove(cluster->nodes_by_name, node->name);
    node_unref(node);
}

void cluster_forget_node(Cluster *cluster, Node *node)
{
    g_assert(!node_is_active(node));
    forget(cluster, node);
}

void nodes_clear(Cluster *cluster)
{
    list_for_each (&cluster->changed_nodes, Node, by_change, node) {
        alarm_cancel(&cluster->engine.alarms, &node->drain_alarm);
        if (node->sched != NULL) {
            room_leave(node);
        }
        forget(cluster, node);
    }
    g_hash_table_unref(cluster->nodes);
    g_tree_unref(cluster->nodes_by_name);
}

static void evict(Cluster *cluster, Node *node)
{
    g_autofree char *why = g_strdup_printf("The container was lost with its node %s, which is %s.",
                                           node->name, node_state_name(node->state));
    reservation_clear_node(node->sched);
    /* The end of a master takes other containers with it. */
    while (!list_is_empty(&node->containers)) {
        apps_lose_container(cluster, list_first(&node->containers, Container, on_node),
                            EXIT_STATUS_ABORTED, why);
    }
    room_leave(node);
}

/* Makes what the engine has of the node agree with the node's state. */
static void sync_room(Cluster *cluster, Node *node)
{
    bool drains = node->state == NODE_DECOMMISSIONING;
    if (node->state == NODE_RUNNING || drains) {
        if (node->sched == NULL) {
            room_join(relabel_partition_of(&cluster->engine, node), node);
        }
        room_configure(node->sched, !drains && link_is_listed(&node->by_silence), drains);
    } else if (node->sched != NULL) {
        evict(cluster, node);
    }
}

static bool step(Cluster *cluster, Node *node, NodeEvent event)
{
    NodeState before = node->state;
    if (!node_step(node, event)) {
        return false;
    }
    cluster->nodes_in_state[before]--;
    cluster->nodes_in_state[node->state]++;
    /* A node that comes back after a restart is no news, and every master would hear of each. */
    if (before == NODE_NEW && cluster->engine.is_paused) {
        list_prepend(&cluster->changed_nodes, &node->by_change);
    } else {
        node->change_serial = ++cluster->change_serial;
        list_append(&cluster->changed_nodes, &node->by_change);
    }
    if (node->state != NODE_DECOMMISSIONING) {
        node->drain_deadline = TIME_NEVER;
        alarm_cancel(&cluster->engine.alarms, &node->drain_alarm);
    }
    sync_room(cluster, node);
    if (!node_is_active(node)) {
        link_remove(&node->by_silence);
        list_append(&cluster->inactive_nodes, &node->by_expiry);
        node_clear_orders(node);
    }
    notify(cluster, node_changed, node);
    return true;
}

static void run_event(Cluster *cluster, Node *node, NodeEvent event, int64_t now)
{
    event_begin(cluster, now);
    step(cluster, node, event);
    event_end(cluster);
}

static void hear(Cluster *cluster, Node *node)
{
    node->last_heard = cluster->engine.now;
    list_append(&cluster->active_nodes, &node->by_expiry);
}

static void take_health(Cluster *cluster, Node *node, const NodeStatus *status)
{
    text_update(&node->health_report, status->health_report != NULL ? status->health_report : "");
    node->health_time = status->health_time;
    if (node->state == (status->healthy ? NODE_UNHEALTHY : NODE_RUNNING)) {
        step(cluster, node, status->healthy ? NODE_ON_HEALTHY : NODE_ON_UNHEALTHY);
    }
}

static int inactive_count(const Cluster *cluster)
{
    const int *count = cluster->nodes_in_state;
    return (int)g_hash_table_size(cluster->nodes) - count[NODE_RUNNING] - count[NODE_UNHEALTHY] -
           count[NODE_DECOMMISSIONING];
}

static Node *find_or_add(Cluster *cluster, const NodeRegistration *registration, GError **error)
{
    Node *node = cluster_find_node(cluster, registration->host, registration->port);
    int active = (int)g_hash_table_size(cluster->nodes) - inactive_count(cluster);
    if ((node == NULL || !node_is_active(node)) && active >= CLUSTER_MAX_NODES) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT,
                    "the cluster has %d nodes, the most that it may", CLUSTER_MAX_NODES);
        return NULL;
    }
    if (node == NULL) {
        node = node_new(registration->host, registration->port);
        g_hash_table_add(cluster->nodes, node);
        g_tree_insert(cluster->nodes_by_name, node->name, node);
        cluster->nodes_in_state[NODE_NEW]++;
    }
    return node;
}

Node *cluster_register_node(Cluster *cluster, const NodeRegistration *registration, int64_t now,
                            GError **error)
{
    event_begin(cluster, now);
    Node *node = find_or_add(cluster, registration, error);
    if (node == NULL) {
        return NULL;
    }
    /* The engine has an active node on its rack, so that stays. */
    if (!node_is_active(node)) {
        const char *rack = registration->rack;
        g_free(node->rack);
        node->rack = g_strconcat(rack[0] == '/' ? "" : "/", rack, NULL);
    }
    labels_put_on_node(cluster, node, registration->labels);
    node->http_port = registration->http_port;
    node->capacity = registration->capacity;
    text_update(&node->version, registration->version);
    hear(cluster, node);
    link_remove(&node->by_silence);
    bool is_first = node->state == NODE_NEW;
    if (!step(cluster, node, NODE_ON_REGISTER)) {
        sync_room(cluster, node);
    }
    if (is_first) {
        adoption_take_node(cluster, node, registration);
    }
    node_report_registration(cluster, node, registration);
    adoption_miss_masters(cluster, node);
    take_health(cluster, node, &registration->status);
    event_end(cluster);
    return node;
}

/* Its last orders must reach it first: it uploads an application's logs when told of its end. */
static bool is_drained(const Cluster *cluster, const Node *node)
{
    return node->container_count == 0 && node->orders.stop->len == 0 &&
           node->orders.ended_apps->len == 0 &&
           (node->app_count == 0 || !cluster->engine.config.drain_waits_for_apps);
}

void cluster_node_heartbeat(Cluster *cluster, Node *node, const NodeStatus *status, int64_t now)
{
    g_assert(node_is_active(node));
    event_begin(cluster, now);
    bool was_silent = !link_is_listed(&node->by_silence);
    hear(cluster, node);
    list_append(&cluster->awake_nodes, &node->by_silence);
    if (was_silent) {
        sync_room(cluster, node);
    }
    node_report_heartbeat(cluster, node, status);
    take_health(cluster, node, status);
    if (node->state == NODE_DECOMMISSIONING && is_drained(cluster, node)) {
        step(cluster, node, NODE_ON_DECOMMISSION);
    } else if (node->sched != NULL) {
        engine_hear_node(node->sched);
    }
    event_end(cluster);
}

void cluster_unregister_node(Cluster *cluster, Node *node, int64_t now)
{
    run_event(cluster, node, NODE_ON_UNREGISTER, now);
}

void cluster_reboot_node(Cluster *cluster, Node *node, int64_t now)
{
    run_event(cluster, node, NODE_ON_REBOOT, now);
}

void cluster_decommission_node(Cluster *cluster, Node *node, int64_t now)
{
    run_event(cluster, node, NODE_ON_DECOMMISSION, now);
}

void cluster_recommission_node(Cluster *cluster, Node *node, int64_t now)
{
    run_event(cluster, node, NODE_ON_RECOMMISSION, now);
}

static void end_draining(void *cluster, void *node)
{
    step(cluster, node, NODE_ON_DECOMMISSION);
}

void cluster_drain_node(Cluster *cluster, Node *node, int64_t deadline, int64_t now)
{
    event_begin(cluster, now);
    step(cluster, node, NODE_ON_DRAIN);
    if (node->state == NODE_DECOMMISSIONING) {
        node->drain_deadline = deadline;
        alarm_set(&cluster->engine.alarms, &node->drain_alarm, deadline, end_draining, node);
    }
    event_end(cluster);
}

void cluster_resize_node(Cluster *cluster, Node *node, const Resource *capacity, int64_t now)
{
    event_begin(cluster, now);
    node->capacity = *capacity;
    node->orders.resize = true;
    sync_room(cluster, node);
    event_end(cluster);
}

static int64_t overdue_at(const Node *node, int64_t patience_ms)
{
    return node == NULL ? TIME_NEVER : time_after(node->last_heard, patience_ms);
}

static int64_t next_silence(const Cluster *cluster)
{
    return overdue_at(list_first(&cluster->awake_nodes, Node, by_silence),
                      cluster->engine.config.node_silence_ms);
}

static int64_t next_expiry(const Cluster *cluster)
{
    return overdue_at(list_first(&cluster->active_nodes, Node, by_expiry),
                      cluster->engine.config.node_expiry_ms);
}

int64_t nodes_next_check(const Cluster *cluster)
{
    if (inactive_count(cluster) > CLUSTER_MAX_INACTIVE_NODES) {
        return cluster->engine.now;
    }
    return MIN(next_silence(cluster), next_expiry(cluster));
}

bool nodes_check_next(Cluster *cluster)
{
    if (next_silence(cluster) <= cluster->engine.now) {
        Node *node = list_first(&cluster->awake_nodes, Node, by_silence);
        link_remove(&node->by_silence);
        sync_room(cluster, node);
    } else if (next_expiry(cluster) <= cluster->engine.now) {
        step(cluster, list_first(&cluster->active_nodes, Node, by_expiry), NODE_ON_EXPIRE);
    } else {
        return false;
    }
    return true;
}

bool nodes_trim_next(Cluster *cluster)
{
    bool has_too_many = inactive_count(cluster) > CLUSTER_MAX_INACTIVE_NODES;
    if (has_too_many) {
        forget(cluster, list_first(&cluster->inactive_nodes, Node, by_expiry));
    }
    return has_too_many;
}
