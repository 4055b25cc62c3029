#include "sched/engine/grant.h"

#include "sched/amounts.h"
#include "sched/engine/activation.h"
#include "sched/engine/ledger.h"
#include "sched/engine/order.h"
#include "sched/engine/placement.h"
#include "sched/engine/reservation.h"

static void note_master(const Container *container, bool started)
{
    if (container->is_master) {
        container->app->sched->master_started = started;
        ledger_note_master(container->app->sched);
    }
}

static Container *grant(Ask *ask, SchedNode *target, Locality locality)
{
    App *app = ask->claim->member->app;
    Attempt *attempt = app_attempt(app);
    Node *node = target->node;
    Container *container = container_new((ContainerId){attempt->id, ++attempt->containers_granted},
                                         app, node, ask->size);
    container->ask = ask;
    container->priority = ask->priority;
    container->request_id = ask->request_id;
    container->is_master = ask->for_master;
    container->created = target->partition->engine->now;
    list_append(&app->containers, &container->in_app);
    list_append(&app->undelivered, &container->in_wait);
    list_prepend(&ask->granted, &container->in_ask);

    list_append(&node->containers, &container->on_node);
    node->container_count++;
    resource_add(&node->used, ask->size);
    room_spend_budget(target, ask->size, locality == OFF_SWITCH);
    room_taken(target);

    placement_note_grant(ask, locality);
    demand_take(ask, target);
    ledger_charge(ask->claim, ask->size, HELD_BY_CONTAINER);
    note_master(container, true);
    return container;
}

void engine_deliver(Container *container)
{
    Ask *ask = g_steal_pointer(&container->ask);
    link_remove(&container->in_wait);
    link_remove(&container->in_ask);
    ask->undelivered--;
    demand_remove_if_spent(ask);
}

void engine_refund(Container *container)
{
    Node *node = container->node;
    link_remove(&container->on_node);
    link_remove(&container->in_app);
    link_remove(&container->in_wait);
    link_remove(&container->in_ask);
    node->container_count--;
    resource_subtract(&node->used, container->size);
    room_freed(node->sched);

    if (container->ask != NULL) {
        demand_restore(g_steal_pointer(&container->ask), node->sched);
    }
    Claim *claim = &container->app->sched->claims[node->sched->partition->index];
    ledger_refund(claim, container->size, HELD_BY_CONTAINER);
    note_master(container, false);
}

void engine_hear_node(SchedNode *node)
{
    room_refill_budget(node);
    if (node->reserved_for != NULL) {
        room_freed(node);
    }
}

/* Meets the node's reservation, or cancels it, or leaves it to wait. */
static Container *review_reservation(SchedNode *node)
{
    Ask *ask = node->reserved_for;
    if (!placement_keeps(ask, node) || !admit_container(ask, true, NULL)) {
        reservation_cancel(node);
        return NULL;
    }
    if (!room_would_fit(node, ask->size) || link_is_listed(&node->in_spent)) {
        return NULL;
    }
    reservation_cancel(node);
    return grant(ask, node, ask->strict ? LOCAL_TO_HOST : OFF_SWITCH);
}

static Container *review_freed_nodes(Partition *partition)
{
    for (SchedNode *node; (node = list_first(&partition->freed, SchedNode, in_freed)) != NULL;) {
        link_remove(&node->in_freed);
        if (node->reserved_for == NULL) {
            demand_offer(node);
            continue;
        }
        Container *container = review_reservation(node);
        if (container != NULL) {
            return container;
        }
    }
    return NULL;
}

/* A reservation has had its turn already, so it takes room that appears elsewhere out of turn. */
static Container *move_reservation_of(Shape *shape)
{
    list_for_each (&shape->reservations, SchedNode, in_shape, kept) {
        if (!shape_fits(shape)) {
            break;
        }
        Ask *ask = kept->reserved_for;
        Placement placement = placement_find(ask, false);
        if (placement.outcome == PLACED_NOW && admit_container(ask, true, NULL)) {
            reservation_cancel(kept);
            return grant(ask, placement.node, placement.locality);
        }
    }
    return NULL;
}

static Container *move_reservations(Partition *partition)
{
    for (Shape *shape; (shape = list_first(&partition->movable, Shape, in_movable)) != NULL;) {
        Container *container = move_reservation_of(shape);
        if (container != NULL) {
            return container;
        }
        link_remove(&shape->in_movable);
    }
    return NULL;
}

/* Takes whatever the refusal applies to out of the order. */
static void block(Ask *ask, const Refusal *refusal)
{
    if (refusal->kind == WAIT_MASTER_LIMIT) {
        activation_restart(ask->claim->member);
    } else if (refusal->kind == WAIT_USER_LIMIT) {
        order_block_user(ask->claim->user);
    } else if (amounts_fit(ask_partition(ask)->engine->counted, ask->size, &refusal->limit)) {
        order_block_share(refusal->share, ask->claim->member->app);
    } else {
        /* No waiting would help it, so it holds nothing. */
        demand_park(ask, (Parking){UNTIL_WOKEN, TIME_NEVER});
    }
}

/* Grants the ask a container, or a reservation, or takes it out of the order. */
static Container *serve(Ask *ask)
{
    Refusal refusal;
    if (!admit_container(ask, false, &refusal)) {
        block(ask, &refusal);
        return NULL;
    }
    Placement placement = placement_find(ask, true);
    switch (placement.outcome) {
    case PLACED_NOW:
        return grant(ask, placement.node, placement.locality);
    case PLACED_LATER:
        reservation_make(ask, placement.node);
        if (!ask->shape->fits_nowhere) {
            shape_gains_room(ask->shape); /* a strict ask may have room at a later wish */
        }
        break;
    case PLACED_NOWHERE:
        demand_park(ask, placement.wait);
        break;
    }
    return NULL;
}

/* Asks are looked at only while one of them could be granted. So a full cluster costs nothing, and
 * a node is reserved only when someone further back would otherwise pass. */
static Container *grant_in(Partition *partition)
{
    for (;;) {
        Container *container = review_freed_nodes(partition);
        if (container != NULL || (container = move_reservations(partition)) != NULL) {
            return container;
        }
        Ask *ask = order_first(partition);
        if (ask == NULL || !shape_any_fits(partition)) {
            return NULL;
        }
        if ((container = serve(ask)) != NULL) {
            return container;
        }
    }
}

static bool anyone_waits(const Engine *engine)
{
    bool waits = engine->root->active_apps < engine->root->app_count;
    for (int i = 0; i < engine->partition_count; i++) {
        waits |= engine->root->shares[i].pending_count > 0;
    }
    return waits;
}

Container *engine_grant(Engine *engine)
{
    /* While nobody waits, nodes come and go without a share being worked out. */
    if (anyone_waits(engine)) {
        engine_settle(engine);
    }
    activation_run(engine);
    for (int i = 0; i < engine->partition_count; i++) {
        Container *container = grant_in(&engine->partitions[i]);
        if (container != NULL) {
            return container;
        }
    }
    return NULL;
}
