/* A master's heartbeat: what it gives back, avoids and asks for, and what it is told. */
#include "sched/cluster/adoption.h"
#include "sched/cluster/asks.h"
#include "sched/cluster/containers.h"
#include "sched/cluster/preemption.h"
#include "sched/cluster/resizing.h"

#include <string.h>

static bool check_releases(const Attempt *attempt, const MasterCall *call, GError **error)
{
    const App *app = attempt->app;
    for (size_t i = 0; i < call->release_count; i++) {
        const ContainerId *id = &call->releases[i];
        bool is_own = app->keeps_containers ? app_id_equal(&id->attempt.app, &app->id)
                                            : attempt_id_equal(&id->attempt, &attempt->id);
        if (!is_own) {
            return fail(error, ERROR_BAD_RELEASE, "Cannot release %s: it does not belong to %s",
                        container_id_text(*id).text, attempt_id_text(attempt->id).text);
        }
        if (!app->unmanaged && container_id_equal(id, &attempt->master_id)) {
            return fail(error, ERROR_BAD_RELEASE, "Cannot release %s: the master itself runs in it",
                        container_id_text(*id).text);
        }
    }
    return app->early_releases == NULL || call->release_count == 0 ||
           g_hash_table_size(app->early_releases) < APP_MAX_EARLY_RELEASES ||
           fail(error, ERROR_LIMIT, "a master may release at most %d containers that are not known",
                APP_MAX_EARLY_RELEASES);
}

static bool check_blacklist(const SchedApp *member, const MasterCall *call, GError **error)
{
    for (size_t i = 0; i < call->avoid_count; i++) {
        if (strcmp(call->avoid[i], "*") == 0) {
            return fail(error, ERROR_BAD_BLACKLIST, "Cannot add * to the blacklist");
        }
    }
    return g_hash_table_size(member->avoided) + call->avoid_count <= APP_MAX_AVOIDED ||
           fail(error, ERROR_LIMIT, "a blacklist may have at most %d names", APP_MAX_AVOIDED);
}

/* One that has ended already, or that the master cannot know of yet, is passed over. */
static void apply_releases(Cluster *cluster, App *app, const MasterCall *call)
{
    for (size_t i = 0; i < call->release_count; i++) {
        Container *container = containers_find(cluster, &call->releases[i]);
        if (container == NULL && adoption_may_come(cluster, call->releases[i])) {
            adoption_note_release(app, call->releases[i]);
        } else if (container != NULL && container->state != CONTAINER_GRANTED &&
                   container->state != CONTAINER_ENDED) {
            containers_release(cluster, container);
        }
    }
}

static void apply_blacklist(SchedApp *member, const MasterCall *call)
{
    for (size_t i = 0; i < call->avoid_count; i++) {
        g_hash_table_add(member->avoided, g_strdup(call->avoid[i]));
    }
    bool has_shrunk = false;
    for (size_t i = 0; i < call->allow_count; i++) {
        has_shrunk |= g_hash_table_remove(member->avoided, call->allow[i]);
    }
    if (has_shrunk) {
        demand_wake_all(member);
    }
}

static void tell_grants(Cluster *cluster, App *app, Arena *arena, MasterNews *news)
{
    size_t places = app->undelivered->len;
    Container **granted = arena_memdup(arena, app->undelivered->pdata, places * sizeof *granted);
    size_t count = 0;
    for (size_t i = 0; i < places; i++) {
        if (i % FETCHED_TOGETHER == 0) {
            containers_fetch((const Container *const *)granted + i, places - i);
        }
        if (granted[i] != NULL) {
            containers_deliver(cluster, granted[i]);
            granted[count++] = granted[i];
        }
    }
    news->granted = (const Container **)granted;
    news->granted_count = count;
}

static void tell_inheritance(App *app, Arena *arena, MasterNews *news)
{
    news->inherited = arena_array(arena, const Container *, list_length(&app->unclaimed));
    list_for_each (&app->unclaimed, Container, in_wait, container) {
        link_remove(&container->in_wait);
        news->inherited[news->inherited_count++] = container;
    }
}

static void tell_ends(App *app, Arena *arena, MasterNews *news)
{
    app->told_count = app->ended->len;
    news->ended = arena_memdup(arena, app->ended->pdata, app->told_count * sizeof *news->ended);
    news->ended_count = app->told_count;
}

/* As in Hadoop, a queue whose default is one label counts only the nodes of that partition. */
static int count_nodes(const Cluster *cluster, const Queue *queue)
{
    const char *label = queue->spec->default_label;
    const char *partition =
        label != NULL ? catalogue_partition_of(&cluster->engine.catalogue, label) : NULL;
    if (partition != NULL && partition[0] != '\0') {
        return partition_find(&cluster->engine, partition)->node_count;
    }
    return cluster->nodes_in_state[NODE_RUNNING] + cluster->nodes_in_state[NODE_DECOMMISSIONING];
}

static void tell_of_nodes(const Cluster *cluster, Attempt *attempt, Arena *arena, MasterNews *news)
{
    const List *changed = &cluster->changed_nodes;
    size_t most =
        MIN(cluster->change_serial - attempt->nodes_known, g_hash_table_size(cluster->nodes));
    news->changed_nodes = arena_array(arena, const Node *, most);
    for (const Node *node = list_last(changed, Node, by_change);
         node != NULL && node->change_serial > attempt->nodes_known;
         node = list_previous(changed, node, Node, by_change)) {
        news->changed_nodes[news->changed_node_count++] = node;
    }
    attempt->nodes_known = cluster->change_serial;
    news->node_count = count_nodes(cluster, attempt->app->sched->queue);
}

bool cluster_allocate(Cluster *cluster, Attempt *attempt, const MasterCall *call, int64_t now,
                      Arena *arena, MasterNews *news, GError **error)
{
    event_begin(cluster, now);
    App *app = attempt->app;
    if (attempt->state < ATTEMPT_RUNNING) {
        return fail(error, ERROR_NOT_REGISTERED, "the master of %s has not registered",
                    attempt_id_text(attempt->id).text);
    }
    /* A master that has unregistered may go on calling until it exits, but gets nothing more. */
    size_t ask_count = attempt->state == ATTEMPT_RUNNING ? call->ask_count : 0;
    if (!check_releases(attempt, call, error) || !check_blacklist(app->sched, call, error) ||
        !asks_check(cluster, app->sched, call->asks, ask_count, error)) {
        return false;
    }
    attempt->last_heard = now;
    *news = (MasterNews){0};
    if (attempt->state == ATTEMPT_RUNNING) {
        attempt->progress = call->progress > 0 ? MIN(call->progress, 1) : 0; /* NaN too */
        text_update(&attempt->tracking_url, call->tracking_url);
        resizing_apply(cluster, app, call, arena, news);
    }
    containers_forget_told(cluster, app);
    apply_releases(cluster, app, call);
    apply_blacklist(app->sched, call);
    asks_apply(cluster, app->sched, call->asks, ask_count);
    event_end(cluster);

    engine_settle(&cluster->engine);
    if (!call->is_brief) {
        news->headroom = admission_headroom(app->sched);
    }
    tell_grants(cluster, app, arena, news);
    tell_ends(app, arena, news);
    if (!call->is_brief) {
        tell_inheritance(app, arena, news);
        resizing_tell(cluster, app, arena, news);
        preemption_warn(app, arena, news);
        tell_of_nodes(cluster, attempt, arena, news);
    }
    return true;
}
