#include "sched/cluster/node_report.h"

#include "core/hash.h"
#include "sched/cluster/apps.h"
#include "sched/cluster/containers.h"
#include "sched/cluster/resizing.h"
#include "sched/report.h"

/* A container can start after its node has been told of its application's end, and then the node
 * has to be told again. Containers of one application are mostly listed together. */
static void repeat_app_end(const Cluster *cluster, Node *node, ContainerId id)
{
    const App *app = cluster_find_app(cluster, id.attempt.app);
    GArray *ended = node->orders.ended_apps;
    bool is_told = ended->len > 0 &&
                   app_id_equal(&g_array_index(ended, AppId, ended->len - 1), &id.attempt.app);
    if ((app == NULL || app_has_ended(app)) && !is_told) {
        g_array_append_val(ended, id.attempt.app);
    }
}

/* It counts for nothing here. If it was stopped by an order, its node has had any other too. */
static void take_stray(const Cluster *cluster, Node *node, const ContainerStatus *status)
{
    g_array_append_val(status->ended ? node->orders.forget : node->orders.stop, status->id);
    if (!status->ended || (status->exit_status != EXIT_STATUS_KILLED_BY_RESOURCEMANAGER &&
                           status->exit_status != EXIT_STATUS_KILLED_AFTER_APP)) {
        repeat_app_end(cluster, node, status->id);
    }
}

static void take_status(Cluster *cluster, Node *node, const ContainerStatus *status, int *running)
{
    Container *container = containers_find(cluster, &status->id);
    bool is_known =
        container != NULL && container->node == node && container->state != CONTAINER_GRANTED;
    if (is_known && container->state == CONTAINER_DELIVERED) {
        notify(cluster, container_started, container);
    }
    if (is_known && status->ended) {
        container->end_reported = true;
    }
    if (!is_known || container->state == CONTAINER_ENDED) {
        if (!status->ended || !is_known) {
            take_stray(cluster, node, status);
        }
    } else if (status->ended) {
        apps_lose_container(cluster, container, status->exit_status, status->diagnostics);
    } else if (container->report_serial != node->report_serial) {
        container->report_serial = node->report_serial;
        containers_see(container);
        (*running)++;
    }
}

static void fetch_containers(const Cluster *cluster, const NodeStatus *status)
{
    guint hashes[FETCHED_TOGETHER];
    for (size_t first = 0; first < status->container_count; first += FETCHED_TOGETHER) {
        size_t count = MIN(status->container_count - first, FETCHED_TOGETHER);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = container_id_hash(&status->containers[first + i].id);
            directory_fetch_slot(&cluster->containers, hashes[i]);
        }
        for (size_t i = 0; i < count; i++) {
            directory_fetch_container(&cluster->containers, hashes[i]);
        }
    }
}

static void take_statuses(Cluster *cluster, Node *node, const NodeStatus *status, bool ended,
                          int *running)
{
    for (size_t i = 0; i < status->container_count; i++) {
        if (status->containers[i].ended == ended) {
            take_status(cluster, node, &status->containers[i], running);
        }
    }
}

/* A container that is only DELIVERED may not have been started yet, so its absence says nothing. */
static void end_unlisted(Cluster *cluster, Node *node, bool delivered_too)
{
    /* By id, since the end of a master takes other containers with it. */
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(ContainerId));
    list_for_each (&node->containers, Container, on_node, container) {
        if (container->report_serial != node->report_serial &&
            (container->state == CONTAINER_RUNNING || delivered_too)) {
            g_array_append_val(lost, container->id);
        }
    }
    for (guint i = 0; i < lost->len; i++) {
        Container *container = containers_find(cluster, &g_array_index(lost, ContainerId, i));
        if (container != NULL && container->state != CONTAINER_ENDED) {
            apps_lose_container(cluster, container, EXIT_STATUS_ABORTED,
                                "The container's node no longer knows of it.");
        }
    }
}

/* Never 0. Two lists are taken for the same by a chance of one in 2^63. */
static uint64_t digest_of(const NodeStatus *status)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < status->container_count; i++) {
        const ContainerStatus *listed = &status->containers[i];
        digest = hash_mix(digest + listed->ended, container_id_digest(&listed->id));
    }
    return digest | 1;
}

static void take_list(Cluster *cluster, Node *node, const NodeStatus *status, uint64_t digest)
{
    fetch_containers(cluster, status);
    /* Ends first: one may end others, which are then not counted as running. */
    int running = 0;
    take_statuses(cluster, node, status, true, &running);
    take_statuses(cluster, node, status, false, &running);
    node->steady_list = (size_t)running == status->container_count ? digest : 0;
    if (running != node->running_count) {
        end_unlisted(cluster, node, false);
    }
}

void node_report_heartbeat(Cluster *cluster, Node *node, const NodeStatus *status)
{
    node->report_serial = node->report_serial % UINT32_MAX + 1; /* 0 is for the never listed */
    g_array_set_size(node->orders.stop, 0);
    /* Most lists are the same as the last, and then no container need be looked at. */
    uint64_t digest = digest_of(status);
    if (digest != node->steady_list || (size_t)node->running_count != status->container_count) {
        take_list(cluster, node, status, digest);
    }
    for (size_t i = 0; i < status->increased_count; i++) {
        resizing_hear(cluster, node, &status->increased[i].id, &status->increased[i].size);
    }
}

void node_report_registration(Cluster *cluster, Node *node, const NodeRegistration *registration)
{
    node_clear_orders(node); /* they follow anew from what it lists */
    node_report_heartbeat(cluster, node, &registration->status);
    /* An increase, or an order, may have been lost with the node's last heartbeat. */
    for (size_t i = 0; registration->terms != NULL && i < registration->status.container_count;
         i++) {
        resizing_hear(cluster, node, &registration->status.containers[i].id,
                      &registration->terms[i].size);
    }
    /* A node that has nothing has started afresh, and no token from before is good there. */
    if (registration->status.container_count == 0 && registration->app_count == 0) {
        end_unlisted(cluster, node, true);
    }
    for (size_t i = 0; i < registration->app_count; i++) {
        App *app = cluster_find_app(cluster, registration->apps[i]);
        if (app != NULL && !app_has_ended(app)) {
            containers_note_node(app, node);
        } else {
            g_array_append_val(node->orders.ended_apps, registration->apps[i]);
        }
    }
}
