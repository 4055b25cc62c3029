#include "sched/engine/grant.h"

#include "sched/amounts.h"
#include "sched/engine/activation.h"
#include "sched/engine/choice.h"
#include "sched/engine/eviction.h"
#include "sched/engine/ledger.h"
#include "sched/engine/order.h"
#include "sched/policy.h"

static void note_master(const Container *container, bool started)
{
    if (container->is_master) {
        container->app->sched->master = started ? container : NULL;
        member_note_master(container->app->sched, started);
    }
}

static void charge(Container *container)
{
    Node *node = container->node;
    list_append(&container->app->containers, &container->in_app);
    list_append(&node->containers, &container->on_node);
    node->container_count++;
    resource_shift(node->sched->partition->engine->type_count, &node->used, container->size, +1);
    room_taken(node->sched);
    container->claim->is_asked_for |= !container->is_borrowed;
    ledger_charge(container->claim, container->size, HELD_BY_CONTAINER);
    note_master(container, true);
}

static Container *new_container(const Bid *bid, Node *node)
{
    Ask *ask = bid->ask;
    App *app = ask->member->app;
    Attempt *attempt = app_attempt(app);
    Engine *engine = ask->member->engine;
    ContainerId id = {attempt->id,
                      engine->epoch << CONTAINER_EPOCH_SHIFT | ++attempt->containers_granted};
    Container *container = container_new(&engine->containers, id, app, node, ask->size);
    container->ask = ask;
    container->claim = bid->claim;
    container->priority = ask->priority;
    container->request_id = ask->request_id;
    container->is_master = ask->for_master;
    container->is_borrowed = bid->borrows;
    container->created = engine->now;
    container->undelivered_at = app->undelivered->len;
    g_ptr_array_add(app->undelivered, container);
    list_prepend(&ask->granted, &container->in_wait);
    return container;
}

void engine_resize(Container *container, const Resource *size)
{
    Node *node = container->node;
    if (container->eviction != NULL) {
        ledger_doom(container, false);
    }
    resource_subtract(&node->used, container->size);
    ledger_refund(container->claim, container->size, HELD_BY_CONTAINER);
    g_rc_box_release((Resource *)container->size);
    container->size = g_rc_box_dup(sizeof *size, size);
    resource_add(&node->used, size);
    ledger_charge(container->claim, size, HELD_BY_CONTAINER);
    if (container->eviction != NULL) {
        ledger_doom(container, true);
    }
    room_freed(node->sched);
}

static Container *grant_increase(Ask *ask)
{
    Container *container = ask->grows;
    Resource size = *container->size;
    resource_add(&size, ask->size);
    demand_remove(ask);
    engine_resize(container, &size);
    list_append(&container->app->resized, &container->resizing->in_app);
    return container;
}

static void count_grant(const Bid *bid)
{
    const Ask *ask = bid->ask;
    Engine *engine = ask->member->engine;
    double since = ask->for_master ? (double)app_attempt(ask->member->app)->started : ask->asked_at;
    double wait_ms = MAX((double)engine->now - since, 0);
    histogram_add(ask->for_master ? &engine->master_latency : &engine->task_latency,
                  wait_ms * 1000);
    for (Share *share = bid->claim->user->share; share != NULL; share = share->parent) {
        share->counts.granted++;
        share->counts.wait_ms += wait_ms;
    }
}

static Container *grant(Bid *bid, SchedNode *target, Locality locality)
{
    Ask *ask = bid->ask;
    room_spend_budget(target, ask->size, locality == OFF_SWITCH);
    if (ask->grows != NULL) {
        return grant_increase(ask);
    }
    Container *container = new_container(bid, target->node);
    placement_note_grant(ask, locality);
    count_grant(bid);
    demand_take(ask, target);
    charge(container);
    if (bid->claim != ask->anchor) {
        order_update(ask->anchor); /* a key may count demand */
    }
    return container;
}

Container *engine_grant_to(Bid *bid, SchedNode *node)
{
    return grant(bid, node, bid->ask->strict ? LOCAL_TO_HOST : OFF_SWITCH);
}

void engine_adopt(Container *container, const char *partition_name)
{
    SchedApp *member = container->app->sched;
    Partition *partition = container->node->sched->partition;
    container->claim = member_claim(member, partition);
    bool was_elsewhere = partition_name != NULL && !g_str_equal(partition_name, partition->name);
    container->is_borrowed =
        !container->is_master && !partition->exclusive && partition->index != DEFAULT_PARTITION &&
        (was_elsewhere || !queue_share(member->queue, partition->index)->is_accessible);
    if (container->is_master) {
        member_bind_master(member, container->claim);
    }
    if (member->app->unmanaged) {
        activation_enter(member, STAGE_ACTIVE); /* it must have been, to get a container */
    }
    charge(container);
}

/* Takes a GRANTED container from among the undelivered, and returns the ask that it meets. */
static Ask *leave_ask(Container *container)
{
    GPtrArray *undelivered = container->app->undelivered;
    undelivered->pdata[container->undelivered_at] = NULL;
    guint length = undelivered->len;
    while (length > 0 && undelivered->pdata[length - 1] == NULL) {
        length--;
    }
    if (length < undelivered->len) {
        g_ptr_array_set_size(undelivered, (gint)length);
    }
    link_remove(&container->in_wait);
    return g_steal_pointer(&container->ask);
}

void engine_deliver(Container *container)
{
    Ask *ask = leave_ask(container);
    ask->undelivered--;
    demand_remove_if_spent(ask);
}

void engine_refund(Container *container)
{
    Node *node = container->node;
    if (container->eviction != NULL) {
        eviction_lose_victim(container);
    }
    link_remove(&container->on_node);
    link_remove(&container->in_app);
    link_remove(&container->in_wait);
    node->container_count--;
    resource_shift(node->sched->partition->engine->type_count, &node->used, container->size, -1);
    room_freed(node->sched);

    if (container->ask != NULL) {
        demand_restore(leave_ask(container), node->sched);
    }
    for (Share *share = container->claim->user->share; share != NULL; share = share->parent) {
        share->counts.released++;
    }
    ledger_refund(g_steal_pointer(&container->claim), container->size, HELD_BY_CONTAINER);
    note_master(container, false);
}

void engine_hear_node(SchedNode *node)
{
    room_refill_budget(node);
    if (!list_is_empty(&node->reservations)) {
        room_freed(node);
    }
}

static bool may_be_met(const Reservation *reservation)
{
    const Eviction *eviction = reservation->eviction;
    return eviction == NULL ? admit_container(reservation->bid, ADMIT_RESERVED, NULL)
                            : !eviction->is_observed &&
                                  admit_container(reservation->bid, ADMIT_EVICTION_NOW, NULL);
}

/* While the whole partition lacks the room, the node is held only against those who are behind in
 * the present order. So the order is asked again, and the reservation made anew if it says so. */
static bool is_provisional(const Bid *bid)
{
    const Partition *partition = bid_partition(bid);
    Resource running = share_allocated(partition->root);
    Resource free = resource_remainder(&partition->capacity, &running);
    return partition->engine->policy->reserves_provisionally &&
           !amounts_fit(partition->engine->counted, bid->ask->size, &free);
}

/*
 * Meets the reservation, or cancels it, or leaves it to wait. Evictions have the node's room first.
 */
static Container *review_reservation(Reservation *reservation)
{
    Bid *bid = reservation->bid;
    SchedNode *node = reservation->node;
    bool is_plain = reservation->eviction == NULL;
    if (!placement_keeps(bid, node) || (is_plain && is_provisional(bid)) ||
        !admit_container(bid, is_plain ? ADMIT_RESERVED : ADMIT_EVICTION, NULL)) {
        reservation_cancel(reservation);
        return NULL;
    }
    if (!room_would_fit(node, bid->ask->size) || link_is_listed(&node->in_spent) ||
        (is_plain && node->evictions > 0) || !may_be_met(reservation)) {
        return NULL;
    }
    reservation_cancel(reservation);
    return engine_grant_to(bid, node);
}

/* A reservation that ends puts its node back among the freed ones. */
static Container *review_freed_nodes(Partition *partition)
{
    for (SchedNode *node; (node = list_first(&partition->freed, SchedNode, in_freed)) != NULL;) {
        link_remove(&node->in_freed);
        if (list_is_empty(&node->reservations)) {
            demand_offer(node);
        }
        list_for_each (&node->reservations, Reservation, on_node, reservation) {
            Container *container = review_reservation(reservation);
            if (container != NULL) {
                return container;
            }
        }
    }
    return NULL;
}

/* A reservation has had its turn already, so it takes room that appears elsewhere out of turn. */
static Container *move_reservation_of(Shape *shape)
{
    list_for_each (&shape->reservations, Reservation, in_shape, reservation) {
        if (shape_find_room(shape) == NULL) {
            break;
        }
        Bid *bid = reservation->bid;
        Placement placement = placement_find(bid, false);
        if (placement.outcome == PLACED_NOW && may_be_met(reservation)) {
            reservation_cancel(reservation);
            return grant(bid, placement.node, placement.locality);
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

/* Running masters stay until their applications end, and those may need the headroom to end. */
static bool is_crowded_out(const Bid *bid, const Share *share)
{
    const Engine *engine = share->partition->engine;
    const Ask *ask = bid->ask;
    Resource needed = demand_whole_size(ask);
    resource_add(&needed, &share->masters);
    if (ask->grows != NULL && ask->grows->is_master) {
        needed = resource_remainder(&needed, &ask->member->app->master_size); /* counted twice */
    }
    return engine->policy->counts_started_masters &&
           !amounts_fit(engine->counted, &needed, &share->maximum);
}

/* Takes whatever the refusal applies to out of the order. */
static void block(Bid *bid, const Refusal *refusal)
{
    SchedApp *member = bid->ask->member;
    if (refusal->kind == WAIT_MASTER_LIMIT) {
        activation_restart(member);
    } else if (refusal->kind == WAIT_USER_LIMIT) {
        order_block_user(bid->claim->user);
    } else if (refusal->kind == WAIT_QUEUE_MAXIMUM && is_crowded_out(bid, refusal->share)) {
        bid_park(bid, (Parking){UNTIL_MASTER_ENDS, TIME_NEVER});
    } else if (admission_may_pass_later(bid->ask, refusal)) {
        order_block_share(refusal->share, member->app);
    } else {
        /* No waiting would help it, so it holds nothing. */
        bid_park(bid, (Parking){UNTIL_WOKEN, TIME_NEVER});
    }
}

/*
 * Grants the bid's ask a container, or reserves a node for it, or takes the bid out of the order.
 */
static Container *serve(Bid *bid)
{
    Refusal refusal;
    if (!admit_container(bid, ADMIT_NEW, &refusal)) {
        block(bid, &refusal);
        return NULL;
    }
    bool may_reserve = !bid->borrows && bid->ask->count > bid->ask->reserved;
    Offer offer = {bid, placement_find(bid, may_reserve)};
    switch (offer.placement.outcome) {
    case PLACED_NOW:
        offer = choice_of_offer(offer);
        return grant(offer.bid, offer.placement.node, offer.placement.locality);
    case PLACED_LATER:
        reservation_make(bid, offer.placement.node, NULL);
        if (!bid->shape->fits_nowhere) {
            shape_gains_room(bid->shape); /* a strict ask may have room at a later wish */
        }
        break;
    case PLACED_NOWHERE:
        bid_park(bid, offer.placement.wait);
        break;
    }
    return NULL;
}

/* Bids are looked at only while one of them could be granted. So a full cluster costs nothing, and
 * a node is reserved only when someone further back would otherwise pass. */
static Container *grant_in(Partition *partition)
{
    for (;;) {
        Container *container = review_freed_nodes(partition);
        if (container != NULL || (container = move_reservations(partition)) != NULL) {
            return container;
        }
        Bid *bid = order_first(partition);
        if (bid == NULL || !shape_any_fits(partition)) {
            link_remove(&partition->in_stirred);
            return NULL;
        }
        if ((container = serve(bid)) != NULL || activation_is_unfinished(partition->engine)) {
            return container;
        }
    }
}

/* The default partition goes first, so that an ask borrows only what it cannot get there. */
static Partition *next_stirred(const Engine *engine)
{
    Partition *plain = engine->partitions[DEFAULT_PARTITION];
    return link_is_listed(&plain->in_stirred) ? plain
                                              : list_first(&engine->stirred, Partition, in_stirred);
}

Container *engine_grant(Engine *engine)
{
    if (engine->is_paused) {
        return NULL;
    }
    for (;;) {
        /* While nobody waits, nodes come and go without a share being worked out. */
        if (engine->pending_count > 0 || engine->root->active_apps < engine->root->app_count) {
            engine_settle(engine);
        }
        activation_run(engine);
        Partition *partition = next_stirred(engine);
        if (partition == NULL && !activation_is_unfinished(engine)) {
            return NULL;
        }
        Container *container = partition != NULL ? grant_in(partition) : NULL;
        if (container != NULL) {
            return container;
        }
    }
}
