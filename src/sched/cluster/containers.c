#include "sched/cluster/containers.h"

#include "core/prefetch.h"
#include "sched/cluster/resizing.h"
#include "sched/engine/grant.h"
#include "sched/engine/room.h"

#include <string.h>

void containers_init(Cluster *cluster)
{
    list_init(&cluster->unseen);
}

void containers_clear(Cluster *cluster)
{
    directory_clear(&cluster->containers);
    g_clear_pointer(&cluster->last_words, g_rc_box_release);
}

void containers_log(Cluster *cluster, DeedKind kind, const Container *container)
{
    logbook_note(&cluster->engine.logbook, kind, container->id, container->node, container->size,
                 cluster->engine.now);
}

void containers_add(Cluster *cluster, Container *container)
{
    directory_add(&cluster->containers, container);
    cluster->containers_granted++;
    containers_log(cluster, DEED_GRANT, container);
    ContainerId next = {container->id.attempt, container->id.number + 1};
    directory_fetch_slot(&cluster->containers, container_id_hash(&next));
}

Container *containers_find(const Cluster *cluster, const ContainerId *id)
{
    return directory_find(&cluster->containers, id);
}

void containers_note_node(App *app, Node *node)
{
    if (!g_hash_table_contains(app->nodes, node)) {
        g_hash_table_add(app->nodes, node_ref(node));
        node->app_count++;
    }
}

void containers_deliver(Cluster *cluster, Container *container)
{
    engine_deliver(container);
    container_step(container, CONTAINER_ON_DELIVER);
    container->delivered = cluster->engine.now;
    list_append(&cluster->unseen, &container->in_wait);
    containers_note_node(container->app, container->node);
}

void containers_see(Container *container)
{
    if (container->state == CONTAINER_DELIVERED) {
        container_step(container, CONTAINER_ON_SEEN);
        link_remove(&container->in_wait);
        container->node->running_count++;
    }
}

void containers_adopt(Cluster *cluster, Container *container)
{
    directory_add(&cluster->containers, container);
    container_step(container, CONTAINER_ON_DELIVER);
    containers_see(container);
    containers_note_node(container->app, container->node);
}

int64_t containers_next_expiry(const Cluster *cluster)
{
    const Container *oldest = list_first(&cluster->unseen, Container, in_wait);
    return oldest == NULL
               ? TIME_NEVER
               : time_after(oldest->delivered, cluster->engine.config.container_expiry_ms);
}

static void forget(Cluster *cluster, Container *container)
{
    /* An inactive node lists what it still keeps when it comes back. */
    if (container->end_reported && node_is_active(container->node)) {
        g_array_append_val(container->node->orders.forget, container->id);
    }
    directory_remove(&cluster->containers, container);
    container_free(&cluster->engine.containers, container);
}

/* Most containers end with the same words as the one before. */
static char *share_text(Cluster *cluster, const char *text)
{
    if (cluster->last_words == NULL || strcmp(cluster->last_words, text) != 0) {
        g_clear_pointer(&cluster->last_words, g_rc_box_release);
        cluster->last_words = g_rc_box_dup(strlen(text) + 1, (char *)text);
    }
    return g_rc_box_acquire(cluster->last_words);
}

void containers_end(Cluster *cluster, Container *container, int32_t exit_status,
                    const char *diagnostics)
{
    Node *node = container->node;
    bool is_news = container->state != CONTAINER_GRANTED && !container->is_master;
    node->running_count -= container->state == CONTAINER_RUNNING;
    bool was_live = container_step(container, CONTAINER_ON_END);
    g_assert(was_live);
    if (container->resizing != NULL) {
        resizing_end(cluster, container);
    }
    containers_log(cluster, DEED_RELEASE, container);
    engine_refund(container);
    if (node->state == NODE_DECOMMISSIONING) {
        room_configure(node->sched, false, true);
    }
    if (!is_news) {
        forget(cluster, container);
        return;
    }
    container->exit_status = exit_status;
    container->diagnostics =
        diagnostics != NULL && *diagnostics ? share_text(cluster, diagnostics) : NULL;
    g_ptr_array_add(container->app->ended, container);
}

void containers_release(Cluster *cluster, Container *container)
{
    containers_end(cluster, container, EXIT_STATUS_ABORTED, "Container released by application");
}

void containers_revoke(Cluster *cluster, Container *container)
{
    g_assert(container->state == CONTAINER_GRANTED);
    containers_end(cluster, container, EXIT_STATUS_ABORTED, NULL);
}

void containers_forget_told(Cluster *cluster, App *app)
{
    Container **told = (Container **)app->ended->pdata;
    for (guint first = 0; first < app->told_count; first += FETCHED_TOGETHER) {
        guint end = MIN(first + FETCHED_TOGETHER, app->told_count);
        containers_fetch((const Container *const *)told + first, end - first);
        for (guint i = first; i < end; i++) {
            directory_fetch_slot(&cluster->containers, container_id_hash(&told[i]->id));
            fetch_ahead(told[i]->node, offsetof(Node, rack));
        }
        for (guint i = first; i < end; i++) {
            fetch_ahead(told[i]->node->orders.forget, sizeof(GArray));
        }
        for (guint i = first; i < end; i++) {
            forget(cluster, told[i]);
        }
    }
    g_ptr_array_remove_range(app->ended, 0, app->told_count);
    app->told_count = 0;
}
