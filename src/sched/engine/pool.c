#include "sched/engine/pool.h"

#include "core/string_order.h"
#include "sched/engine/route.h"

#include <stdlib.h>

static char **sorted_copy(const char *const *labels)
{
    char **sorted = g_strdupv((char **)labels);
    qsort(sorted, g_strv_length(sorted), sizeof *sorted, string_compare_indirect);
    return sorted;
}

static Pool *find_or_add_pool(Partition *partition, const char *const *labels)
{
    g_auto(GStrv) sorted = sorted_copy(labels);
    g_autofree char *key = g_strjoinv("&", sorted);
    Pool *pool = g_hash_table_lookup(partition->pools, key);
    if (pool == NULL) {
        pool = g_new(Pool, 1);
        *pool = (Pool){
            .partition = partition,
            .key = g_steal_pointer(&key),
            .labels = g_steal_pointer(&sorted),
            .shelves = {.width = 2 * partition->engine->type_count},
        };
        g_hash_table_insert(partition->pools, pool->key, pool);
        list_append(&partition->engine->pools, &pool->in_engine);
        route_learn_pool(pool);
    }
    return pool;
}

static void remove_pool(Pool *pool)
{
    route_forget_pool(pool);
    link_remove(&pool->in_engine);
    g_hash_table_remove(pool->partition->pools, pool->key);
    room_tree_clear(&pool->shelves);
    g_strfreev(pool->labels);
    g_free(pool->key);
    g_free(pool);
}

static Shelf *find_or_add_shelf(Pool *pool, Place *rack)
{
    list_for_each (&rack->shelves, Shelf, in_rack, shelf) {
        if (shelf->pool == pool) {
            return shelf;
        }
    }
    Shelf *shelf = g_new(Shelf, 1);
    *shelf = (Shelf){.pool = pool, .rack = rack, .nodes = {.width = pool->shelves.width}};
    list_append(&rack->shelves, &shelf->in_rack);
    room_tree_add(&pool->shelves, &shelf->slot);
    return shelf;
}

Shelf *shelf_add(Partition *partition, const char *const *labels, Place *rack, RoomSlot *slot)
{
    Shelf *shelf = find_or_add_shelf(find_or_add_pool(partition, labels), rack);
    room_tree_add(&shelf->nodes, slot);
    shelf->pool->node_count++;
    return shelf;
}

static void publish_maxima(Shelf *shelf)
{
    room_tree_set(&shelf->pool->shelves, &shelf->slot, room_tree_top(&shelf->nodes));
}

void shelf_remove(Shelf *shelf, RoomSlot *slot)
{
    room_tree_remove(&shelf->nodes, slot);
    shelf->pool->node_count--;
    if (shelf->nodes.count > 0) {
        publish_maxima(shelf);
        return;
    }
    Pool *pool = shelf->pool;
    room_tree_remove(&pool->shelves, &shelf->slot);
    link_remove(&shelf->in_rack);
    room_tree_clear(&shelf->nodes);
    g_free(shelf);
    if (pool->shelves.count == 0) {
        remove_pool(pool);
    }
}

void shelf_publish(Shelf *shelf, const RoomSlot *slot, const int64_t *vector)
{
    if (room_tree_set(&shelf->nodes, slot, vector)) {
        publish_maxima(shelf);
    }
}

bool pool_is_for(const Pool *pool, const Partition *partition, const char *const *labels)
{
    g_auto(GStrv) sorted = sorted_copy(labels);
    return pool->partition == partition &&
           g_strv_equal((const char *const *)sorted, (const char *const *)pool->labels);
}

bool pool_has_label(const Pool *pool, const char *name)
{
    return g_strv_contains((const char *const *)pool->labels, name);
}

Resource pool_largest_node(const Pool *pool)
{
    Resource largest = {0};
    int types = pool->shelves.width / 2;
    for (int type = 0; type < types; type++) {
        largest.amount[type] = room_tree_top(&pool->shelves)[types + type];
    }
    return largest;
}

Resource pool_largest_of_all(const Engine *engine)
{
    Resource largest = {0};
    list_for_each (&engine->pools, Pool, in_engine, pool) {
        Resource of_pool = pool_largest_node(pool);
        largest = resource_max(&largest, &of_pool);
    }
    return largest;
}
