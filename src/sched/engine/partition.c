#include "sched/engine/partition.h"

#include "core/hash.h"
#include "sched/engine/queue_tree.h"
#include "sched/engine/route.h"

Partition *partition_add(Engine *engine, const char *name)
{
    Partition *partition = g_new(Partition, 1);
    *partition = (Partition){
        .engine = engine,
        .name = g_strdup(name),
        .index = engine->partition_count++,
        .exclusive = true,
        .pools = string_table_new(NULL, NULL),
    };
    list_init(&partition->freed);
    list_init(&partition->spent);
    list_init(&partition->reservations);
    list_init(&partition->parked);
    list_init(&partition->shapes);
    list_init(&partition->hopeful);
    list_init(&partition->movable);
    engine->partitions = g_renew(Partition *, engine->partitions, engine->partition_count);
    engine->partitions[partition->index] = partition;
    g_hash_table_insert(engine->partitions_by_name, partition->name, partition);
    queue_tree_add_partition(partition);
    partition->root = queue_share(engine->root, partition->index);
    partition_unsettle(partition);
    return partition;
}

void partition_remove(Partition *partition)
{
    g_assert(partition->node_count == 0 && list_is_empty(&partition->shapes));
    Engine *engine = partition->engine;
    route_forget_partition(partition);
    queue_tree_remove_partition(partition);
    Partition *last = engine->partitions[--engine->partition_count];
    last->index = partition->index;
    engine->partitions[last->index] = last;
    link_remove(&partition->in_stirred);
    g_hash_table_remove(engine->partitions_by_name, partition->name);
    g_hash_table_unref(partition->pools);
    g_free(partition->name);
    g_free(partition);
}

Partition *partition_find(const Engine *engine, const char *name)
{
    return g_hash_table_lookup(engine->partitions_by_name, name);
}
