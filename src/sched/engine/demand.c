#include "sched/engine/demand.h"

#include "core/hash.h"
#include "sched/engine/ledger.h"
#include "sched/engine/order.h"
#include "sched/engine/reservation.h"
#include "sched/engine/wish.h"

static guint hash_ask(gconstpointer key)
{
    const Ask *ask = key;
    return (guint)hash_mix(hash_mix(0, (uint64_t)ask->priority),
                           (uint64_t)ask->request_id ^ ask->increase << 32);
}

static gboolean same_ask(gconstpointer a, gconstpointer b)
{
    const Ask *left = a;
    const Ask *right = b;
    return left->priority == right->priority && left->request_id == right->request_id &&
           left->increase == right->increase;
}

GHashTable *demand_table_new(void)
{
    return g_hash_table_new(hash_ask, same_ask);
}

Ask *demand_find_key(const SchedApp *member, AskKey key)
{
    return g_hash_table_lookup(
        member->asks_by_key,
        &(Ask){.priority = key.priority, .request_id = key.request_id, .increase = key.increase});
}

Ask *demand_find(const SchedApp *member, int32_t priority, int64_t request_id)
{
    return demand_find_key(member, (AskKey){priority, request_id, 0});
}

static int compare_urgency(gconstpointer a, gconstpointer b)
{
    const Ask *left = *(Ask *const *)a;
    const Ask *right = *(Ask *const *)b;
    if (left->priority != right->priority) {
        return left->priority < right->priority ? -1 : 1;
    }
    if (left->request_id != right->request_id) {
        return left->request_id < right->request_id ? -1 : 1;
    }
    return left->serial < right->serial ? -1 : 1;
}

GPtrArray *demand_list_pending(const SchedApp *member)
{
    GPtrArray *asks = g_ptr_array_new();
    list_for_each (&member->asks, Ask, in_member, ask) {
        if (ask->count > 0) {
            g_ptr_array_add(asks, ask);
        }
    }
    g_ptr_array_sort(asks, compare_urgency);
    return asks;
}

/* A master never borrows: it could not be given back without ending the attempt. */
static bool is_worth_a_bid(const Ask *ask, const Selector *selector, const Partition *anchor)
{
    if (selector->partition == anchor || selector->choices->len == 0 || ask->grows != NULL) {
        return selector->partition == anchor;
    }
    return selector_borrows(selector)
               ? !ask->for_master
               : queue_share(ask->member->queue, selector->partition->index)->is_accessible;
}

static bool has_bid_on(const Ask *ask, const Selector *selector)
{
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        if (bid->shape->selector == selector) {
            return true;
        }
    }
    return false;
}

static void move_anchor(Ask *ask, Claim *anchor)
{
    Claim *old = ask->anchor;
    ask->anchor = anchor;
    if (old != anchor && ask->count > 0) {
        ledger_count_pending(old, ask->size, -(int64_t)ask->count);
        ledger_count_pending(anchor, ask->size, ask->count);
        order_update(old);
        order_update(anchor);
    }
}

void demand_reroute(Ask *ask)
{
    Partition *anchor = ask->grows != NULL ? ask->grows->claim->partition
                                           : route_anchor(ask->route, ask->member->queue);
    route_selector(ask->route, anchor);
    move_anchor(ask, member_claim(ask->member, anchor));
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        if (!is_worth_a_bid(ask, bid->shape->selector, anchor)) {
            bid_free(bid);
        }
    }
    bool is_new = list_is_empty(&ask->bids);
    list_for_each (&ask->route->selectors, Selector, in_route, selector) {
        if (is_worth_a_bid(ask, selector, anchor) && (is_new || !has_bid_on(ask, selector))) {
            bid_new(ask, selector);
        }
    }
}

static void take_form(Ask *ask, const Resource *size, Route *route)
{
    ask->size = g_rc_box_dup(sizeof *size, size);
    ask->route = route;
    demand_reroute(ask);
}

static void drop_form(Ask *ask)
{
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        bid_free(bid);
    }
    g_rc_box_release((Resource *)ask->size);
}

static Ask *add_formless(SchedApp *member, AskKey key)
{
    Ask *ask = g_new(Ask, 1);
    *ask = (Ask){
        .priority = key.priority,
        .request_id = key.request_id,
        .increase = key.increase,
        .member = member,
        .missing_since = TIME_NEVER,
        .serial = member->engine->serial++,
    };
    list_init(&ask->bids);
    list_init(&ask->granted);
    list_init(&ask->reservations);
    list_init(&ask->open_hosts);
    list_init(&ask->open_racks);
    list_append(&member->asks, &ask->in_member);
    g_hash_table_add(member->asks_by_key, ask);
    member->line_count++;
    return ask;
}

Ask *demand_add(SchedApp *member, const AskLine *line, const Resource *size, Route *route)
{
    Ask *ask = add_formless(member, (AskKey){line->priority, line->request_id, 0});
    take_form(ask, size, route);
    return ask;
}

Ask *demand_add_master(SchedApp *member, const AskLine *line)
{
    Ask *ask = add_formless(member, (AskKey){line->priority, line->request_id, 0});
    ask->for_master = true;
    member->master_ask = ask;
    take_form(ask, &member->app->master_size, member->master_route);
    return ask;
}

/* The wish for its host lets it sleep until there is room there, and reserve nowhere else. */
void demand_add_increase(Container *container, const Resource *more)
{
    SchedApp *member = container->app->sched;
    Engine *engine = member->engine;
    Ask *ask = add_formless(
        member, (AskKey){container->priority, container->request_id, engine->serial + 1});
    ask->grows = container;
    ask->strict = true;
    container->resizing->ask = ask;
    take_form(ask, more, engine->open_route);
    wish_set(ask, &(AskLine){.place = container->node->sched->host->name,
                             .count = 1,
                             .relax_locality = true});
    demand_set_count(ask, 1);
}

Resource demand_whole_size(const Ask *ask)
{
    Resource size = *ask->size;
    if (ask->grows != NULL) {
        resource_add(&size, ask->grows->size);
    }
    return size;
}

void demand_remove(Ask *ask)
{
    g_assert(ask->undelivered == 0);
    SchedApp *member = ask->member;
    if (ask->count > 0) {
        demand_set_count(ask, 0);
    }
    wish_clear_all(ask);
    drop_form(ask);
    link_remove(&ask->in_member);
    g_hash_table_remove(member->asks_by_key, ask);
    member->line_count--;
    if (ask->for_master) {
        member->master_ask = NULL;
    }
    if (ask->grows != NULL) {
        ask->grows->resizing->ask = NULL;
    }
    g_free(ask);
}

void demand_withdraw_all(SchedApp *member)
{
    list_for_each (&member->asks, Ask, in_member, ask) {
        demand_remove(ask);
    }
}

/* Wishes that are left keep an ask, since a client restates only the lines that change. */
void demand_remove_if_spent(Ask *ask)
{
    if (ask->count == 0 && ask->undelivered == 0 &&
        (ask->for_master || ask->host_wishes + ask->rack_wishes == 0)) {
        demand_remove(ask);
    }
}

void demand_reshape(Ask *ask, const Resource *size, Route *route)
{
    g_assert(ask->count == 0 && ask->undelivered == 0);
    drop_form(ask);
    take_form(ask, size, route);
    wish_reopen_all(ask);
}

static void sync_bids(const Ask *ask)
{
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        bid_sync(bid);
    }
}

void demand_sync_all(SchedApp *member)
{
    ledger_note_asking(member);
    list_for_each (&member->asks, Ask, in_member, ask) {
        sync_bids(ask);
    }
}

void demand_wake(Ask *ask)
{
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        bid_wake(bid);
    }
}

static void count_more(Ask *ask, int64_t more)
{
    if (ask->count == 0) {
        ask->waiting_since = ask->member->engine->now;
    }
    if (more > 0) {
        double weight = (double)more / (double)(ask->count + more);
        ask->asked_at += ((double)ask->member->engine->now - ask->asked_at) * weight;
    }
    ask->count = (int32_t)(ask->count + more);
    ledger_count_pending(ask->anchor, ask->size, more);
    if (ask->count == 0) {
        ask->missing_since = TIME_NEVER;
    }
}

void demand_set_count(Ask *ask, int32_t count)
{
    reservation_trim(ask, count);
    count_more(ask, (int64_t)count - ask->count);
    ask->anchor->is_asked_for |= count > 0 && ask->grows == NULL;
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        bid->claim->in_headroom |= count > 0 && !bid->borrows;
        bid_wake(bid);
    }
    order_update_usage(ask->anchor); /* a key may count demand */
}

void demand_take(Ask *ask, const SchedNode *node)
{
    ask->undelivered++;
    ask->waiting_since = ask->member->engine->now;
    reservation_trim(ask, ask->count - 1);
    wish_count_grant(ask, node, +1);
    count_more(ask, -1);
    /* A wish that has been met no longer keeps the ask from other places. */
    if (ask->wishes != NULL) {
        demand_wake(ask);
    }
    sync_bids(ask);
}

void demand_restore(Ask *ask, const SchedNode *node)
{
    ask->undelivered--;
    wish_count_grant(ask, node, -1);
    count_more(ask, +1);
    demand_wake(ask);
}

void demand_wake_all(SchedApp *member)
{
    list_for_each (&member->asks, Ask, in_member, ask) {
        wish_reopen_all(ask);
        list_for_each (&ask->bids, Bid, in_ask, bid) {
            bid_wake(bid);
            shape_gains_room(bid->shape);
        }
    }
}

void demand_wake_parked(Partition *partition)
{
    for (Bid *bid; (bid = list_first(&partition->parked, Bid, in_parked)) != NULL;) {
        wish_reopen_all(bid->ask);
        demand_wake(bid->ask);
    }
    list_for_each (&partition->shapes, Shape, in_partition, shape) {
        shape_gains_room(shape);
    }
}

static void wake_list(List *parked)
{
    list_for_each (parked, Bid, in_shape, bid) {
        bid_wake(bid);
    }
}

void demand_offer(const SchedNode *node)
{
    if (!room_offers(node, ROOM_TO_KEEP, &(Resource){0})) {
        return;
    }
    list_for_each (&node->partition->shapes, Shape, in_partition, shape) {
        if (!shape_awaits_room(shape) || !selector_has(shape->selector, node->shelf->pool)) {
            continue;
        }
        if (room_offers(node, ROOM_NOW, &shape->size)) {
            shape_gains_room(shape);
            wake_list(&shape->wanting);
        }
        if (!list_is_empty(&shape->parked) && room_offers(node, ROOM_TO_KEEP, &shape->size)) {
            wake_list(&shape->parked);
        }
    }
    wish_wake_at(node->host);
    wish_wake_at(node->rack);
}
