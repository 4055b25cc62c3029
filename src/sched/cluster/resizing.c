#include "sched/cluster/resizing.h"

#include "sched/cluster/asks.h"
#include "sched/cluster/containers.h"
#include "sched/engine/demand.h"
#include "sched/engine/grant.h"

enum {
    MASTER_HEAD_START_MS = 1000
};

static Resizing *resizing_of(Container *container)
{
    if (container->resizing == NULL) {
        container->resizing = g_new(Resizing, 1);
        *container->resizing = (Resizing){
            .container = container,
            .promised = *container->size,
            .confirmed = *container->size,
        };
    }
    return container->resizing;
}

static void withdraw_ask(Resizing *resizing)
{
    if (resizing->ask != NULL) {
        demand_remove(resizing->ask);
    }
}

static void shrink(Container *container, const Resource *size)
{
    if (resource_equal(container->size, size)) {
        return;
    }
    engine_resize(container, size);
    if (container->node->state == NODE_DECOMMISSIONING) {
        room_configure(container->node->sched, false, true);
    }
}

static void confirm(Cluster *cluster, Resizing *resizing)
{
    resizing->confirmed = resizing->promised;
    alarm_cancel(&cluster->engine.alarms, &resizing->expiry);
}

static void order_node(Cluster *cluster, Resizing *resizing)
{
    confirm(cluster, resizing);
    resizing->order_time = 0;
    list_append(&resizing->container->node->resized, &resizing->on_node);
}

static bool has_delayed_order(const Resizing *resizing)
{
    return link_is_listed(&resizing->on_node) && resizing->order_time != 0;
}

static void decrease(Cluster *cluster, Resizing *resizing, Resource size)
{
    Container *container = resizing->container;
    withdraw_ask(resizing);
    shrink(container, &size);
    container->version++;
    resizing->promised = size;
    resizing->has_shrunk = true;
    list_append(&container->app->resized, &resizing->in_app);
    order_node(cluster, resizing);
}

static void roll_back(void *cluster, void *subject)
{
    Resizing *resizing = subject;
    decrease(cluster, resizing, resizing->confirmed);
}

/* It replaces an earlier one, of which it keeps as much as has been granted and is still wanted. */
static void increase(Resizing *resizing, const Resource *size)
{
    Container *container = resizing->container;
    Resource kept = resource_min(container->size, size);
    Resource more = resource_remainder(size, &kept);
    if (resizing->ask != NULL && !resource_equal(resizing->ask->size, &more)) {
        withdraw_ask(resizing);
    }
    shrink(container, &kept);
    if (resizing->ask == NULL && !resource_is_zero(&more)) {
        demand_add_increase(container, &more);
    }
}

/* As in Hadoop, an increase leaves alone the types in which it asks for less. A decrease that asks
 * for more is refused, since it would pass every limit. */
static bool find_size(const Cluster *cluster, const Container *container, const SizeChange *change,
                      Resource *size)
{
    const Resource *present = container_promised_size(container);
    if (!asks_round_size(cluster, container->app->sched, &change->size, size)) {
        return false;
    }
    if (change->is_increase) {
        *size = resource_max(size, present);
    }
    return (change->is_increase || resource_fits_in(size, present)) &&
           !resource_types_devices_differ(&cluster->engine.config.types, present, size);
}

static Container *find_held(const Cluster *cluster, const App *app, const ContainerId *id)
{
    Container *container = containers_find(cluster, id);
    bool is_held = container != NULL && container->app == app &&
                   container->state != CONTAINER_GRANTED && container->state != CONTAINER_ENDED;
    return is_held ? container : NULL;
}

/* A call is judged by the versions that it began with. `changed` has those of the containers that
 * it has changed already. */
static int32_t version_before(GHashTable *changed, const Container *container)
{
    void *version = NULL;
    return g_hash_table_lookup_extended(changed, container, NULL, &version)
               ? GPOINTER_TO_INT(version)
               : container->version;
}

static ChangeFault apply_change(Cluster *cluster, Container *container, const SizeChange *change,
                                GHashTable *changed)
{
    Resource size;
    if (container == NULL) {
        return CHANGE_NO_CONTAINER;
    }
    if (change->version != version_before(changed, container)) {
        return CHANGE_WRONG_VERSION;
    }
    if (g_hash_table_contains(changed, container)) {
        return CHANGE_REPEATED;
    }
    if (container->version >= CONTAINER_MAX_VERSION ||
        !find_size(cluster, container, change, &size)) {
        return CHANGE_OUT_OF_RANGE;
    }
    g_hash_table_insert(changed, container, GINT_TO_POINTER(container->version));
    if (change->is_increase) {
        increase(resizing_of(container), &size);
    } else {
        decrease(cluster, resizing_of(container), size);
    }
    return CHANGE_ACCEPTED;
}

void resizing_apply(Cluster *cluster, App *app, const MasterCall *call, Arena *arena,
                    MasterNews *news)
{
    if (call->change_count == 0) {
        return;
    }
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    news->refused = arena_array(arena, RefusedChange, call->change_count);
    for (size_t i = 0; i < call->change_count; i++) {
        const SizeChange *change = &call->changes[i];
        Container *container = find_held(cluster, app, &change->id);
        ChangeFault fault = apply_change(cluster, container, change, changed);
        if (fault != CHANGE_ACCEPTED) {
            news->refused[news->refused_count++] = (RefusedChange){
                change, fault, container != NULL ? version_before(changed, container) : -1};
        }
    }
}

/* A container that has not started may yet start with either token, and its node reports neither.
 * So the node is told of its increase, as it is if an order, which has the newest token, is due.
 * The master goes first where it can, since Hadoop's node refuses it a token that it has had. */
static void promise_increase(Cluster *cluster, Resizing *resizing)
{
    Engine *engine = &cluster->engine;
    Container *container = resizing->container;
    container->version++;
    resizing->promised = *container->size;
    if (has_delayed_order(resizing)) {
        link_remove(&resizing->on_node); /* it would carry this token, and not the earlier one */
    }
    if (engine->config.sends_increases || link_is_listed(&resizing->on_node)) {
        order_node(cluster, resizing);
    } else if (container->state != CONTAINER_RUNNING) {
        order_node(cluster, resizing);
        resizing->order_time = time_after(engine->now, MASTER_HEAD_START_MS);
    } else {
        alarm_set(&engine->alarms, &resizing->expiry,
                  time_after(engine->now, engine->config.container_expiry_ms), roll_back, resizing);
    }
}

void resizing_tell(Cluster *cluster, App *app, Arena *arena, MasterNews *news)
{
    if (list_is_empty(&app->resized)) {
        return;
    }
    news->resized = arena_array(arena, ResizedContainer, list_length(&app->resized));
    list_for_each (&app->resized, Resizing, in_app, resizing) {
        bool has_grown = !resource_equal(resizing->container->size, &resizing->promised);
        if (has_grown) {
            promise_increase(cluster, resizing);
        }
        if (has_grown || resizing->has_shrunk) {
            news->resized[news->resized_count++] =
                (ResizedContainer){resizing->container, has_grown};
        }
        resizing->has_shrunk = false;
        link_remove(&resizing->in_app);
    }
}

void resizing_hear(Cluster *cluster, const Node *node, const ContainerId *id, const Resource *size)
{
    const Container *container = containers_find(cluster, id);
    if (container == NULL || container->node != node || container->resizing == NULL) {
        return;
    }
    Resizing *resizing = container->resizing;
    bool is_awaited = !resource_equal(&resizing->confirmed, &resizing->promised);
    if (resource_equal(size, &resizing->promised)) {
        confirm(cluster, resizing);
    } else if (is_awaited && resource_fits_in(size, &resizing->promised)) {
        /* An earlier increase has been used, and the latest has not. */
        resizing->confirmed = resource_max(&resizing->confirmed, size);
    } else if (!has_delayed_order(resizing)) {
        order_node(cluster, resizing);
    }
}

size_t cluster_take_resize_orders(Node *node, Arena *arena, const Container ***containers)
{
    if (list_is_empty(&node->resized)) {
        return 0;
    }
    size_t count = 0;
    *containers = arena_array(arena, const Container *, list_length(&node->resized));
    list_for_each (&node->resized, Resizing, on_node, resizing) {
        if (resizing->container->state == CONTAINER_RUNNING &&
            resizing->order_time <= node->last_heard) {
            link_remove(&resizing->on_node);
            (*containers)[count++] = resizing->container;
        }
    }
    return count;
}

void resizing_revoke_all(App *app)
{
    list_for_each (&app->resized, Resizing, in_app, resizing) {
        shrink(resizing->container, &resizing->promised);
    }
}

void resizing_end(Cluster *cluster, Container *container)
{
    Resizing *resizing = container->resizing;
    withdraw_ask(resizing);
    alarm_cancel(&cluster->engine.alarms, &resizing->expiry);
    link_remove(&resizing->in_app);
    link_remove(&resizing->on_node);
    g_clear_pointer(&container->resizing, g_free);
}
