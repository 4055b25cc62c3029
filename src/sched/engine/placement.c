#include "sched/engine/placement.h"

#include "sched/amounts.h"
#include "sched/engine/wish.h"
#include "sched/policy.h"

static const char MASTER_AVOIDANCE_SETTING[] =
    "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled";

static bool is_allowed(const SchedNode *node, const void *context)
{
    const Ask *ask = context;
    const SchedApp *member = ask->claim->member;
    if (ask->for_master) {
        double limit = member->engine->config.master_avoidance_limit * node->partition->node_count;
        return g_hash_table_size(member->master_avoided) >= limit ||
               !g_hash_table_contains(member->master_avoided, node->host->name);
    }
    return g_hash_table_size(member->avoided) == 0 ||
           !(g_hash_table_contains(member->avoided, node->host->name) ||
             g_hash_table_contains(member->avoided, node->rack->name));
}

/* An application's own master stays for as long as the ask does, so its room will never come. */
static bool is_worth_keeping(const SchedNode *node, const void *context)
{
    const Ask *ask = context;
    const App *app = ask->claim->member->app;
    Resource needed = *ask->size;
    if (app_attempt(app)->master_node == node->node) {
        resource_add(&needed, &app->master_size);
    }
    return is_allowed(node, ask) &&
           amounts_fit(node->partition->engine->counted, &needed, &node->node->capacity);
}

static RoomQuery query_for(const Ask *ask, RoomKind kind)
{
    return (RoomQuery){kind, ask->size, kind == ROOM_TO_KEEP ? is_worth_keeping : is_allowed, ask};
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
    const Policy *policy = ask->claim->member->engine->policy;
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

static bool policy_lets_reserve(const Ask *ask)
{
    const Policy *policy = ask->claim->member->engine->policy;
    return policy->may_reserve == NULL || policy->may_reserve(ask);
}

/* Only a strict ask reserves where it wishes: any other can wait for room anywhere. */
static Placement try_wishes(Ask *ask, List *open, Locality locality, bool may_reserve)
{
    RoomQuery now = query_for(ask, ROOM_NOW);
    RoomQuery later = query_for(ask, ROOM_TO_KEEP);
    list_for_each (open, Wish, link, wish) {
        SchedNode *node = room_find_at(wish->place, &now);
        if (node != NULL) {
            return placed(node, ROOM_NOW, locality);
        }
        if (may_reserve && ask->strict && (node = room_find_at(wish->place, &later)) != NULL &&
            policy_lets_reserve(ask)) {
            return placed(node, ROOM_TO_KEEP, locality);
        }
        wish_sleep(wish);
    }
    return (Placement){.outcome = PLACED_NOWHERE};
}

static Placement try_anywhere(Ask *ask, bool may_reserve)
{
    RoomQuery now = query_for(ask, ROOM_NOW);
    SchedNode *node = ask->shape->fits_nowhere ? NULL : room_find(ask_partition(ask), &now);
    if (node != NULL) {
        return placed(node, ROOM_NOW, OFF_SWITCH);
    }
    Placement nowhere = {.outcome = PLACED_NOWHERE, .wait = {UNTIL_ROOM_TO_KEEP, TIME_NEVER}};
    if (may_reserve && !policy_lets_reserve(ask)) {
        /* That answer moves with every share, so the question is put again at intervals. */
        const Engine *engine = ask->claim->member->engine;
        nowhere.wait = (Parking){UNTIL_ROOM_NOW, engine->now + engine->config.heartbeat_ms};
        return nowhere;
    }
    RoomQuery later = query_for(ask, ROOM_TO_KEEP);
    node = may_reserve ? room_find(ask_partition(ask), &later) : NULL;
    return node != NULL ? placed(node, ROOM_TO_KEEP, OFF_SWITCH) : nowhere;
}

Placement placement_find(Ask *ask, bool may_reserve)
{
    if (ask->wishes == NULL && !ask->strict) {
        return try_anywhere(ask, may_reserve);
    }
    Placement found = try_wishes(ask, &ask->open_hosts, LOCAL_TO_HOST, may_reserve);
    if (found.outcome != PLACED_NOWHERE) {
        return found;
    }
    int64_t now = ask->claim->member->engine->now;
    ask->missing_since = MIN(ask->missing_since, now);
    int64_t racks_at = opens_at(ask, LOCAL_TO_RACK, ask->missing_since);
    int64_t anywhere_at = opens_at(ask, OFF_SWITCH, ask->missing_since);
    if (MIN(racks_at, anywhere_at) <= now) {
        found = try_wishes(ask, &ask->open_racks, LOCAL_TO_RACK, may_reserve);
    }
    if (found.outcome != PLACED_NOWHERE) {
        return found;
    }
    if (anywhere_at <= now) {
        return try_anywhere(ask, may_reserve);
    }
    found.wait.until = racks_at > now ? MIN(racks_at, anywhere_at) : anywhere_at;
    return found;
}

bool placement_keeps(const Ask *ask, const SchedNode *node)
{
    return node->open && is_worth_keeping(node, ask) && (!ask->strict || wish_covers(ask, node));
}

void placement_note_grant(Ask *ask, Locality locality)
{
    const QueuePlan *plan = ask->claim->member->engine->plan;
    if (locality == LOCAL_TO_HOST ||
        (locality == LOCAL_TO_RACK && plan->rack_locality_full_reset)) {
        ask->missing_since = TIME_NEVER;
    }
}

static Refusal refusal_for_size(const Partition *partition)
{
    Refusal refusal = {.kind = WAIT_NO_LARGE_NODE, .has_amounts = true};
    room_largest_node(partition, &refusal.limit);
    return refusal;
}

static Refusal refusal_for_room(const Ask *ask)
{
    const Partition *partition = ask_partition(ask);
    const Share *root = &partition->engine->root->shares[partition->index];
    const SchedNode *kept = list_first(&ask->reservations, SchedNode, in_ask);
    return (Refusal){
        .kind = WAIT_NO_ROOM,
        .has_amounts = true,
        .used = resource_remainder(&root->used, &root->reserved),
        .limit = partition->capacity,
        .node = kept != NULL ? kept->node : NULL,
    };
}

/* Why no node that the ask may use has room for it. */
static Refusal explain_lack_of_room(const Ask *ask)
{
    const Partition *partition = ask_partition(ask);
    const QueuePlan *plan = partition->engine->plan;
    if (room_find(partition, &(RoomQuery){.kind = ROOM_WHEN_IDLE, .size = ask->size}) == NULL) {
        return refusal_for_size(partition);
    }
    RoomQuery large_enough = query_for(ask, ROOM_WHEN_IDLE);
    if (room_find(partition, &(RoomQuery){.kind = ROOM_NOW, .size = ask->size}) != NULL ||
        room_find(partition, &large_enough) == NULL) {
        return (Refusal){.kind = WAIT_BLACKLIST,
                         .setting =
                             setting_name_of(ask->for_master ? MASTER_AVOIDANCE_SETTING : NULL)};
    }
    list_for_each (&partition->spent, SchedNode, in_spent, node) {
        if (node->open && room_would_fit(node, ask->size)) {
            return (Refusal){.kind = WAIT_BUDGET,
                             .setting = setting_name_of(node->off_switch_budget > 0
                                                            ? plan->heartbeat_budget_setting
                                                            : plan->off_switch_budget_setting)};
        }
    }
    list_for_each (&partition->reserved, SchedNode, in_reserved, node) {
        if (node->reserved_for != ask && room_would_fit(node, ask->size)) {
            return (Refusal){.kind = WAIT_ROOM_RESERVED,
                             .node = node->node,
                             .other = node->reserved_for->claim->member->app};
        }
    }
    return refusal_for_room(ask);
}

bool placement_explain(const Ask *ask, Refusal *refusal)
{
    RoomQuery query = query_for(ask, ROOM_NOW);
    if (room_find(ask_partition(ask), &query) == NULL) {
        *refusal = explain_lack_of_room(ask);
        return false;
    }
    int64_t now = ask->claim->member->engine->now;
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
