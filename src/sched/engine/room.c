#include "sched/engine/room.h"

#include "sched/amounts.h"

/* See pool.h. */
typedef struct {
    int64_t component[2 * RESOURCE_MAX_TYPES];
} Vector;

/* What a node offers when it takes no grant: less than an ask for nothing needs. */
static const int64_t NO_OFFER = -1;

/* A node that is too full for the smallest container offers nothing. Otherwise its leftovers in
 * other types would raise the maxima above it, and lead searches astray. */
void room_taken(SchedNode *node)
{
    const Engine *engine = node->partition->engine;
    const Node *facts = node->node;
    bool offers = node->open && list_is_empty(&node->reservations) &&
                  !link_is_listed(&node->in_spent) &&
                  room_would_fit(node, &engine->config.smallest_container);
    int types = engine->type_count;
    Vector vector;
    for (int type = 0; type < types; type++) {
        int64_t free = facts->capacity.amount[type] - facts->used.amount[type];
        vector.component[type] = offers ? MAX(free, 0) : NO_OFFER;
        vector.component[types + type] = facts->capacity.amount[type];
    }
    shelf_publish(node->shelf, &node->slot, vector.component);
    node->partition->room_changes++;
}

void room_freed(SchedNode *node)
{
    room_taken(node);
    if (!link_is_listed(&node->in_freed)) {
        list_append(&node->partition->freed, &node->in_freed);
    }
    partition_stir(node->partition);
}

static void enter(SchedNode *node, Partition *partition)
{
    node->partition = partition;
    node->shelf =
        shelf_add(partition, (const char *const *)node->node->labels, node->rack, &node->slot);
    partition->node_count++;
    partition->open_count += node->open;
    resource_add(&partition->capacity, &node->contribution);
    partition_unsettle(partition);
    room_refill_budget(node);
    room_freed(node);
}

static void withdraw(SchedNode *node)
{
    g_assert(list_is_empty(&node->reservations));
    Partition *partition = node->partition;
    partition->node_count--;
    partition->open_count -= node->open;
    resource_subtract(&partition->capacity, &node->contribution);
    partition_unsettle(partition);
    link_remove(&node->in_freed);
    link_remove(&node->in_spent);
    shelf_remove(node->shelf, &node->slot);
    partition->room_changes++;
}

void room_join(Partition *partition, Node *node)
{
    Engine *engine = partition->engine;
    SchedNode *joined = g_new(SchedNode, 1);
    *joined = (SchedNode){
        .node = node,
        .host = place_acquire(engine, engine_host_name(engine, node)),
        .rack = place_acquire(engine, node->rack),
    };
    node->sched = joined;
    list_init(&joined->reservations);
    list_append(&joined->host->nodes, &joined->on_host);
    enter(joined, partition);
}

void room_leave(Node *node)
{
    g_assert(node->container_count == 0);
    SchedNode *left = g_steal_pointer(&node->sched);
    withdraw(left);
    link_remove(&left->on_host);
    place_release(left->host);
    place_release(left->rack);
    g_free(left);
}

void room_move(SchedNode *node, Partition *partition)
{
    withdraw(node);
    enter(node, partition);
}

void room_configure(SchedNode *node, bool open, bool draining)
{
    const Node *facts = node->node;
    Partition *partition = node->partition;
    Resource contribution =
        draining ? resource_min(&facts->capacity, &facts->used) : facts->capacity;
    if (draining || !resource_equal(&contribution, &node->contribution)) {
        resource_subtract(&partition->capacity, &node->contribution);
        resource_add(&partition->capacity, &contribution);
        node->contribution = contribution;
        partition_unsettle(partition);
    }
    partition->open_count += open - node->open;
    node->open = open;
    room_freed(node);
}

static Resource free_room_of(const SchedNode *node)
{
    return resource_remainder(&node->node->capacity, &node->node->used);
}

void room_spend_budget(SchedNode *node, const Resource *size, bool off_switch)
{
    node->budget--;
    node->off_switch_budget -= off_switch;
    bool is_spent = node->budget <= 0 || node->off_switch_budget <= 0;
    if (node->partition->engine->plan->budget_is_half_room) {
        is_spent |= !resource_fits_in(size, &node->room_budget);
        node->room_budget = resource_remainder(&node->room_budget, size);
    }
    if (is_spent) {
        list_append(&node->partition->spent, &node->in_spent);
    }
}

void room_refill_budget(SchedNode *node)
{
    const QueuePlan *plan = node->partition->engine->plan;
    node->budget = plan->heartbeat_budget;
    node->off_switch_budget = plan->off_switch_budget;
    if (plan->budget_is_half_room) {
        Resource free = free_room_of(node);
        node->room_budget = amounts_scale_down(node->partition->engine->type_count, &free, 0.5);
    }
    if (link_is_listed(&node->in_spent)) {
        link_remove(&node->in_spent);
        room_freed(node);
    }
}

bool room_would_fit(const SchedNode *node, const Resource *size)
{
    const Node *facts = node->node;
    for (int type = 0; type < node->partition->engine->counted; type++) {
        int64_t free = facts->capacity.amount[type] - facts->used.amount[type];
        if (size->amount[type] > MAX(free, 0)) {
            return false;
        }
    }
    return true;
}

static void add_free_room(Resource *sum, const Partition *partition, const SchedNode *node)
{
    if (node->partition == partition) {
        Resource free = free_room_of(node);
        resource_add(sum, &free);
    }
}

Resource room_free_at(const Partition *partition, GHashTable *names)
{
    Resource sum = {0};
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, names);
    for (void *name; g_hash_table_iter_next(&walk, &name, NULL);) {
        const Place *place = g_hash_table_lookup(partition->engine->places, name);
        if (place == NULL) {
            continue;
        }
        list_for_each (&place->shelves, Shelf, in_rack, shelf) {
            for (size_t i = 0; i < shelf->nodes.count; i++) {
                add_free_room(&sum, partition, room_node_in(shelf->nodes.slots[i]));
            }
        }
        list_for_each (&place->nodes, SchedNode, on_host, node) {
            if (!g_hash_table_contains(names, node->rack->name)) {
                add_free_room(&sum, partition, node);
            }
        }
    }
    return sum;
}

typedef struct {
    const RoomQuery *query;
    Vector need;
} Search;

static void describe_need(const Partition *partition, RoomKind kind, const Resource *size,
                          Vector *need)
{
    int types = partition->engine->type_count;
    for (int type = 0; type < types; type++) {
        int64_t amount = type < partition->engine->counted ? size->amount[type] : 0;
        need->component[type] = kind == ROOM_NOW ? amount : kind == ROOM_TO_KEEP ? 0 : NO_OFFER;
        need->component[types + type] = amount;
    }
}

static void *visit_node(RoomSlot *slot, const void *context)
{
    const RoomQuery *query = ((const Search *)context)->query;
    SchedNode *node = room_node_in(slot);
    return query->allows == NULL || query->allows(node, query->context) ? node : NULL;
}

static void *visit_shelf(RoomSlot *slot, const void *context)
{
    const Search *search = context;
    return room_tree_find(&shelf_in(slot)->nodes, search->need.component, visit_node, search);
}

int64_t room_free_memory(const SchedNode *node)
{
    return node->node->capacity.amount[RESOURCE_MEMORY] - node->node->used.amount[RESOURCE_MEMORY];
}

static SchedNode *roomier(SchedNode *best, SchedNode *other)
{
    return other != NULL && (best == NULL || room_free_memory(other) > room_free_memory(best))
               ? other
               : best;
}

SchedNode *room_find(const RoomQuery *query)
{
    Search search;
    search.query = query;
    describe_need(query->selector->partition, query->kind, query->size, &search.need);
    const GArray *choices = query->selector->choices;
    SchedNode *best = NULL;
    for (guint i = 0; i < choices->len; i++) {
        const Choice *choice = &g_array_index(choices, Choice, i);
        const RoomTree *shelves = &choice->pool->shelves;
        if (best != NULL && choice->unasked > choice[-1].unasked) {
            break;
        }
        if (best == NULL || room_tree_top(shelves)[RESOURCE_MEMORY] > room_free_memory(best)) {
            best =
                roomier(best, room_tree_find(shelves, search.need.component, visit_shelf, &search));
        }
    }
    return best;
}

static SchedNode *plainer(const Selector *selector, SchedNode *best, SchedNode *other)
{
    if (best == NULL || other == NULL) {
        return best != NULL ? best : other;
    }
    int more = selector_count_unasked(selector, other->shelf->pool) -
               selector_count_unasked(selector, best->shelf->pool);
    return more == 0 ? roomier(best, other) : more < 0 ? other : best;
}

SchedNode *room_find_at(const Place *place, const RoomQuery *query)
{
    const Selector *selector = query->selector;
    Search search;
    search.query = query;
    describe_need(selector->partition, query->kind, query->size, &search.need);
    SchedNode *best = NULL;
    list_for_each (&place->shelves, Shelf, in_rack, shelf) {
        if (selector_has(selector, shelf->pool)) {
            best = plainer(selector, best, visit_shelf(&shelf->slot, &search));
        }
    }
    list_for_each (&place->nodes, SchedNode, on_host, node) {
        if (selector_has(selector, node->shelf->pool) &&
            room_tree_covers(&node->shelf->nodes, &node->slot, search.need.component)) {
            best = plainer(selector, best, visit_node(&node->slot, &search));
        }
    }
    return best;
}

bool room_offers(const SchedNode *node, RoomKind kind, const Resource *size)
{
    Vector need;
    describe_need(node->partition, kind, size, &need);
    return room_tree_covers(&node->shelf->nodes, &node->slot, need.component);
}
