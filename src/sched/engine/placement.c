#include "sched/engine/placement.h"

#include "sched/amounts.h"
#include "sched/engine/reservation.h"
#include "sched/engine/wish.h"
#include "sched/policy.h"

static const char MASTER_AVOIDANCE_SETTING[] =
    "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled";

static bool is_allowed(const SchedNode *node, const void *context)
{
    const Ask *ask = context;
    const SchedApp *member = ask->member;
    if (ask->grows != NULL) {
        return node->node == ask->grows->node;
    }
    if (ask->for_master) {
        return !g_hash_table_contains(member->master_avoided, node->host->name) ||
               g_hash_table_size(member->master_avoided) >=
                   member->engine->config.master_avoidance_limit *
                       route_count_nodes(ask->route, node->partition);
    }
    return g_hash_table_size(member->avoided) == 0 ||
           !(g_hash_table_contains(member->avoided, node->host->name) ||
             g_hash_table_contains(member->avoided, node->rack->name));
}

/* An application's own master stays for as long as the ask does, so its room will never come. Nor
 * will that of the container which is to grow. */
static bool is_worth_keeping(const SchedNode *node, const void *context)
{
    const Ask *ask = context;
    const Container *master = ask->member->master;
    Resource needed = demand_whole_size(ask);
    if (master != NULL && master != ask->grows && master->node == node->node) {
        resource_add(&needed, master->size);
    }
    return is_allowed(node, ask) &&
           amounts_fit(node->partition->engine->counted, &needed, &node->node->capacity);
}

static RoomQuery query_for(const Bid *bid, RoomKind kind)
{
    return (RoomQuery){kind, bid->ask->size, bid->shape->selector,
                       kind == ROOM_TO_KEEP ? is_worth_keeping : is_allowed, bid->ask};
}

/* When the ask may go to `level`. One that has a reservation has waited long enough already. */
static int64_t opens_at(const Ask *ask, Locality level, int64_t missing_since)
{
    if (level == OFF_SWITCH && ask->strict) {
        return TIME_NEVER;
    }
    int narrower = ask->host_wishes + (level == OFF_SWITCH ? ask->rack_wishes : 0);
    if (narrower == 0 || ask->reserved > 0) {
        return INT64_MIN;
    }
    const Policy *policy = ask->member->engine->policy;
    return time_after(missing_since, policy->locality_delay(ask, level == OFF_SWITCH));
}

static Placement placed(SchedNode *node, RoomKind kind, Locality locality)
{
    return (Placement){
        .outcome = kind == ROOM_NOW ? PLACED_NOW : PLACED_LATER,
        .node = node,
        .locality = locality,
    };
}

static bool policy_lets_reserve(const Bid *bid)
{
    const Policy *policy = bid->ask->member->engine->policy;
    return policy->may_reserve == NULL || policy->may_reserve(bid);
}

/* The ask's bids share its wishes, so one may sleep only when it is of no use to any of them. */
static bool has_room_for_other(const Place *place, const Bid *bid)
{
    list_for_each (&bid->ask->bids, Bid, in_ask, other) {
        RoomQuery query = query_for(other, ROOM_NOW);
        if (other != bid && room_find_at(place, &query) != NULL) {
            return true;
        }
    }
    return false;
}

/* Only a strict ask reserves where it wishes: any other can wait for room anywhere. */
static Placement try_wishes(Bid *bid, List *open, Locality locality, bool may_reserve)
{
    RoomQuery now = query_for(bid, ROOM_NOW);
    RoomQuery later = query_for(bid, ROOM_TO_KEEP);
    list_for_each (open, Wish, link, wish) {
        SchedNode *node = room_find_at(wish->place, &now);
        if (node != NULL) {
            return placed(node, ROOM_NOW, locality);
        }
        if (may_reserve && bid->ask->strict && (node = room_find_at(wish->place, &later)) != NULL &&
            policy_lets_reserve(bid)) {
            return placed(node, ROOM_TO_KEEP, locality);
        }
        if (!has_room_for_other(wish->place, bid)) {
            wish_sleep(wish);
        }
    }
    return (Placement){.outcome = PLACED_NOWHERE};
}

static Placement try_anywhere(const Bid *bid, bool may_reserve)
{
    SchedNode *node = shape_find_room(bid->shape);
    if (node != NULL && !is_allowed(node, bid->ask)) {
        RoomQuery now = query_for(bid, ROOM_NOW);
        node = room_find(&now);
    }
    if (node != NULL) {
        return placed(node, ROOM_NOW, OFF_SWITCH);
    }
    Placement nowhere = {.outcome = PLACED_NOWHERE, .wait = {UNTIL_ROOM_NOW, TIME_NEVER}};
    if (!may_reserve) {
        return nowhere;
    }
    if (!policy_lets_reserve(bid)) {
        /* That answer moves with every share, so the question is put again at intervals. */
        const Engine *engine = bid->ask->member->engine;
        nowhere.wait.until = engine->now + engine->config.heartbeat_ms;
        return nowhere;
    }
    RoomQuery later = query_for(bid, ROOM_TO_KEEP);
    node = room_find(&later);
    nowhere.wait.room = UNTIL_ROOM_TO_KEEP;
    return node != NULL ? placed(node, ROOM_TO_KEEP, OFF_SWITCH) : nowhere;
}

Placement placement_find(Bid *bid, bool may_reserve)
{
    Ask *ask = bid->ask;
    if (ask->wishes == NULL && !ask->strict) {
        return try_anywhere(bid, may_reserve);
    }
    Placement found = try_wishes(bid, &ask->open_hosts, LOCAL_TO_HOST, may_reserve);
    if (found.outcome != PLACED_NOWHERE) {
        return found;
    }
    int64_t now = ask->member->engine->now;
    ask->missing_since = MIN(ask->missing_since, now);
    int64_t racks_at = opens_at(ask, LOCAL_TO_RACK, ask->missing_since);
    int64_t anywhere_at = opens_at(ask, OFF_SWITCH, ask->missing_since);
    if (MIN(racks_at, anywhere_at) <= now) {
        found = try_wishes(bid, &ask->open_racks, LOCAL_TO_RACK, may_reserve);
    }
    if (found.outcome != PLACED_NOWHERE) {
        return found;
    }
    if (anywhere_at <= now) {
        return try_anywhere(bid, may_reserve);
    }
    found.wait.until = racks_at > now ? MIN(racks_at, anywhere_at) : anywhere_at;
    /* A wish that is awake for another bid's sake does not wake this one when room appears. */
    bool has_open_wish = !list_is_empty(&ask->open_hosts) || !list_is_empty(&ask->open_racks);
    found.wait.room = has_open_wish && list_length(&ask->bids) > 1 ? UNTIL_ROOM_NOW : UNTIL_WOKEN;
    return found;
}

bool placement_keeps(const Bid *bid, const SchedNode *node)
{
    const Ask *ask = bid->ask;
    return node->open && selector_has(bid->shape->selector, node->shelf->pool) &&
           is_worth_keeping(node, ask) && (!ask->strict || wish_covers(ask, node));
}

void placement_note_grant(Ask *ask, Locality locality)
{
    const QueuePlan *plan = ask->member->engine->plan;
    if (locality == LOCAL_TO_HOST ||
        (locality == LOCAL_TO_RACK && plan->rack_locality_full_reset)) {
        ask->missing_since = TIME_NEVER;
    }
}

static void note_narrowing(const Selector *selector, Refusal *refusal)
{
    refusal->count = route_count_nodes(selector->route, selector->partition);
    refusal->route = refusal->count < selector->partition->node_count ? selector->route : NULL;
}

static Refusal refusal_for_size(const Selector *selector)
{
    Refusal refusal = {.kind = WAIT_NO_LARGE_NODE, .has_amounts = true};
    for (guint i = 0; i < selector->choices->len; i++) {
        Resource largest = pool_largest_node(g_array_index(selector->choices, Choice, i).pool);
        refusal.limit = resource_max(&refusal.limit, &largest);
    }
    note_narrowing(selector, &refusal);
    return refusal;
}

static Refusal refusal_for_room(const Bid *bid)
{
    const Partition *partition = bid_partition(bid);
    Refusal refusal = {
        .kind = WAIT_NO_ROOM,
        .used = share_allocated(partition->root),
        .limit = partition->capacity,
    };
    note_narrowing(bid->shape->selector, &refusal);
    refusal.has_amounts = refusal.route == NULL;
    list_for_each (&bid->ask->reservations, Reservation, in_ask, reservation) {
        if (reservation->bid == bid) {
            refusal.node = reservation->node->node;
        }
    }
    return refusal;
}

static bool would_serve(const Bid *bid, const SchedNode *node)
{
    return node->open && selector_has(bid->shape->selector, node->shelf->pool) &&
           room_would_fit(node, bid->ask->size);
}

static Refusal refusal_for_budget(const SchedNode *node)
{
    const QueuePlan *plan = node->partition->engine->plan;
    const char *setting = node->off_switch_budget > 0 ? plan->heartbeat_budget_setting
                                                      : plan->off_switch_budget_setting;
    return (Refusal){.kind = WAIT_BUDGET, .setting = setting_name_of(setting)};
}

static Refusal refusal_for_reservation(const Reservation *reservation)
{
    return (Refusal){.kind = WAIT_ROOM_RESERVED,
                     .node = reservation->node->node,
                     .other = reservation->bid->ask->member->app};
}

/* Why the node of the container that is to grow has no room for that. */
static Refusal explain_own_node(const Bid *bid)
{
    const Node *node = bid->ask->grows->node;
    if (!node->sched->open) {
        return (Refusal){.kind = WAIT_OWN_NODE_CLOSED, .node = node};
    }
    if (would_serve(bid, node->sched)) {
        if (link_is_listed(&node->sched->in_spent)) {
            return refusal_for_budget(node->sched);
        }
        list_for_each (&node->sched->reservations, Reservation, on_node, reservation) {
            if (reservation->bid != bid) {
                return refusal_for_reservation(reservation);
            }
        }
    }
    return (Refusal){.kind = WAIT_OWN_NODE_FULL,
                     .node = node,
                     .has_amounts = true,
                     .used = node->used,
                     .limit = node->capacity};
}

/* Why no node that the bid may use has room for it. */
static Refusal explain_lack_of_room(const Bid *bid)
{
    const Ask *ask = bid->ask;
    const Selector *selector = bid->shape->selector;
    if (room_find(&(RoomQuery){.kind = ROOM_WHEN_IDLE, .size = ask->size, .selector = selector}) ==
        NULL) {
        return refusal_for_size(selector);
    }
    RoomQuery large_enough = query_for(bid, ROOM_WHEN_IDLE);
    if (room_find(&(RoomQuery){.kind = ROOM_NOW, .size = ask->size, .selector = selector}) !=
            NULL ||
        room_find(&large_enough) == NULL) {
        return (Refusal){.kind = WAIT_BLACKLIST,
                         .setting =
                             setting_name_of(ask->for_master ? MASTER_AVOIDANCE_SETTING : NULL)};
    }
    list_for_each (&selector->partition->spent, SchedNode, in_spent, node) {
        if (would_serve(bid, node)) {
            return refusal_for_budget(node);
        }
    }
    list_for_each (&selector->partition->reservations, Reservation, in_partition, reservation) {
        if (reservation->bid != bid && would_serve(bid, reservation->node)) {
            return refusal_for_reservation(reservation);
        }
    }
    return refusal_for_room(bid);
}

bool placement_explain(const Bid *bid, Refusal *refusal)
{
    const Ask *ask = bid->ask;
    RoomQuery query = query_for(bid, ROOM_NOW);
    if (ask->grows != NULL) {
        *refusal = explain_own_node(bid);
        return room_offers(ask->grows->node->sched, ROOM_NOW, ask->size);
    }
    if (room_find(&query) == NULL) {
        *refusal = explain_lack_of_room(bid);
        return false;
    }
    int64_t now = ask->member->engine->now;
    int64_t missing_since = MIN(ask->missing_since, now);
    bool rack_has_room = wish_any_has_room(ask, true, &query);
    if (opens_at(ask, OFF_SWITCH, missing_since) <= now || wish_any_has_room(ask, false, &query) ||
        (rack_has_room && opens_at(ask, LOCAL_TO_RACK, missing_since) <= now)) {
        return true;
    }
    *refusal = (Refusal){
        .kind = ask->strict && !rack_has_room ? WAIT_STRICT_LOCALITY : WAIT_LOCALITY_DELAY,
        .count = ask->host_wishes + ask->rack_wishes,
    };
    return false;
}
