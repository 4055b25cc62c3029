#include "sched/engine/room.h"

#include "core/hash.h"
#include "sched/amounts.h"

/* A node's vector in the trees: what it offers of each type, then its capacity in each. */
typedef struct {
    int64_t component[2 * RESOURCE_MAX_TYPES];
} Vector;

/* What a node offers when it takes no grant: less than an ask for nothing needs. */
static const int64_t NO_OFFER = -1;

static int type_count(const Partition *partition)
{
    return partition->engine->config.types.count;
}

void partition_init(Partition *partition, Engine *engine, int index, const char *name)
{
    *partition = (Partition){
        .engine = engine,
        .name = g_strdup(name),
        .index = index,
        .unsettled = true,
        .racks = {.width = 2 * engine->config.types.count},
        .places = string_table_new(NULL, NULL),
        .shapes_by_size = g_hash_table_new(resource_key_hash, resource_key_equal),
    };
    list_init(&partition->freed);
    list_init(&partition->reserved);
    list_init(&partition->spent);
    list_init(&partition->shapes);
    list_init(&partition->hopeful);
    list_init(&partition->movable);
}

void partition_clear(Partition *partition)
{
    room_tree_clear(&partition->racks);
    g_hash_table_unref(partition->places);
    g_hash_table_unref(partition->shapes_by_size);
    g_free(partition->name);
}

Place *place_acquire(Partition *partition, const char *name)
{
    Place *place = g_hash_table_lookup(partition->places, name);
    if (place == NULL) {
        place = g_new(Place, 1);
        *place = (Place){
            .name = g_strdup(name),
            .partition = partition,
            .tree = {.width = partition->racks.width},
        };
        list_init(&place->nodes);
        list_init(&place->sleeping);
        g_hash_table_insert(partition->places, place->name, place);
    }
    place->references++;
    return place;
}

void place_release(Place *place)
{
    if (--place->references == 0) {
        g_hash_table_remove(place->partition->places, place->name);
        room_tree_clear(&place->tree);
        g_free(place->name);
        g_free(place);
    }
}

bool place_is_rack(const Place *place)
{
    return place->name[0] == '/';
}

static void publish_rack(Place *rack)
{
    room_tree_set(&rack->partition->racks, &rack->slot, room_tree_top(&rack->tree));
}

/* A node that is too full for the smallest container offers nothing. Otherwise its leftovers in
 * other types would raise the maxima above it, and lead searches astray. */
static void publish(SchedNode *node)
{
    const Engine *engine = node->partition->engine;
    const Node *facts = node->node;
    bool offers = node->open && node->reserved_for == NULL && !link_is_listed(&node->in_spent) &&
                  room_would_fit(node, &engine->config.smallest_container);
    int types = type_count(node->partition);
    Vector vector;
    for (int type = 0; type < types; type++) {
        int64_t free = facts->capacity.amount[type] - facts->used.amount[type];
        vector.component[type] = offers ? MAX(free, 0) : NO_OFFER;
        vector.component[types + type] = facts->capacity.amount[type];
    }
    if (room_tree_set(&node->rack->tree, &node->slot, vector.component)) {
        publish_rack(node->rack);
    }
}

void room_taken(SchedNode *node)
{
    publish(node);
}

void room_freed(SchedNode *node)
{
    publish(node);
    if (!link_is_listed(&node->in_freed)) {
        list_append(&node->partition->freed, &node->in_freed);
    }
}

void room_join(Partition *partition, Node *node)
{
    SchedNode *joined = g_new(SchedNode, 1);
    *joined = (SchedNode){
        .node = node,
        .partition = partition,
        .host = place_acquire(partition, engine_host_name(partition->engine, node)),
        .rack = place_acquire(partition, node->rack),
    };
    node->sched = joined;
    partition->node_count++;
    list_append(&joined->host->nodes, &joined->on_host);
    if (joined->rack->tree.count == 0) {
        room_tree_add(&partition->racks, &joined->rack->slot);
    }
    room_tree_add(&joined->rack->tree, &joined->slot);
    room_refill_budget(joined);
    publish(joined);
}

static void contribute(SchedNode *node, const Resource *contribution)
{
    if (!resource_equal(contribution, &node->contribution)) {
        resource_subtract(&node->partition->capacity, &node->contribution);
        resource_add(&node->partition->capacity, contribution);
        node->contribution = *contribution;
        node->partition->unsettled = true;
    }
}

void room_leave(Node *node)
{
    SchedNode *left = g_steal_pointer(&node->sched);
    g_assert(node->container_count == 0 && left->reserved_for == NULL);
    contribute(left, &(Resource){0});
    left->partition->node_count--;
    left->partition->open_count -= left->open;
    link_remove(&left->on_host);
    link_remove(&left->in_freed);
    link_remove(&left->in_spent);
    room_tree_remove(&left->rack->tree, &left->slot);
    if (left->rack->tree.count == 0) {
        room_tree_remove(&left->partition->racks, &left->rack->slot);
    } else {
        publish_rack(left->rack);
    }
    place_release(left->host);
    place_release(left->rack);
    g_free(left);
}

void room_configure(SchedNode *node, bool open, bool draining)
{
    const Node *facts = node->node;
    Resource held = resource_min(&facts->capacity, &facts->used);
    contribute(node, draining ? &held : &facts->capacity);
    node->partition->open_count += open - node->open;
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
        node->room_budget = amounts_scale_down(type_count(node->partition), &free, 0.5);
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

static SchedNode *node_in(const RoomSlot *slot)
{
    return (SchedNode *)((char *)slot - offsetof(SchedNode, slot));
}

static void add_free_room(Resource *sum, const SchedNode *node)
{
    Resource free = free_room_of(node);
    resource_add(sum, &free);
}

Resource room_free_at(const Partition *partition, GHashTable *names)
{
    Resource sum = {0};
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, names);
    for (void *name; g_hash_table_iter_next(&walk, &name, NULL);) {
        const Place *place = g_hash_table_lookup(partition->places, name);
        if (place == NULL) {
            continue;
        }
        for (size_t i = 0; i < place->tree.count; i++) {
            add_free_room(&sum, node_in(place->tree.slots[i]));
        }
        list_for_each (&place->nodes, SchedNode, on_host, node) {
            if (!g_hash_table_contains(names, node->rack->name)) {
                add_free_room(&sum, node);
            }
        }
    }
    return sum;
}

bool room_largest_node(const Partition *partition, Resource *largest)
{
    *largest = (Resource){0};
    if (partition->node_count == 0) {
        return false;
    }
    int types = type_count(partition);
    for (int type = 0; type < types; type++) {
        largest->amount[type] = room_tree_top(&partition->racks)[types + type];
    }
    return true;
}

typedef struct {
    const RoomQuery *query;
    Vector need;
} Search;

static void describe_need(const Partition *partition, RoomKind kind, const Resource *size,
                          Vector *need)
{
    int types = type_count(partition);
    for (int type = 0; type < types; type++) {
        int64_t amount = type < partition->engine->counted ? size->amount[type] : 0;
        need->component[type] = kind == ROOM_NOW ? amount : kind == ROOM_TO_KEEP ? 0 : NO_OFFER;
        need->component[types + type] = amount;
    }
}

static void *visit_node(RoomSlot *slot, const void *context)
{
    const RoomQuery *query = ((const Search *)context)->query;
    SchedNode *node = node_in(slot);
    return query->allows == NULL || query->allows(node, query->context) ? node : NULL;
}

static void *visit_rack(RoomSlot *slot, const void *context)
{
    const Search *search = context;
    const Place *rack = (const Place *)((char *)slot - offsetof(Place, slot));
    return room_tree_find(&rack->tree, search->need.component, visit_node, search);
}

SchedNode *room_find(const Partition *partition, const RoomQuery *query)
{
    Search search;
    search.query = query;
    describe_need(partition, query->kind, query->size, &search.need);
    return room_tree_find(&partition->racks, search.need.component, visit_rack, &search);
}

SchedNode *room_find_at(const Place *place, const RoomQuery *query)
{
    Search search;
    search.query = query;
    describe_need(place->partition, query->kind, query->size, &search.need);
    if (place_is_rack(place)) {
        return room_tree_find(&place->tree, search.need.component, visit_node, &search);
    }
    list_for_each (&place->nodes, SchedNode, on_host, node) {
        if (room_tree_covers(&node->rack->tree, &node->slot, search.need.component) &&
            visit_node(&node->slot, &search) != NULL) {
            return node;
        }
    }
    return NULL;
}

bool room_offers(const SchedNode *node, RoomKind kind, const Resource *size)
{
    Vector need;
    describe_need(node->partition, kind, size, &need);
    return room_tree_covers(&node->rack->tree, &node->slot, need.component);
}
