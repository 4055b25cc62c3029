#include "rm/warnings.h"

#include "proto/build.h"
#include "proto/convert.h"

static Pb__Preemption__Victim **list_victims(const MasterNews *news, Arena *arena)
{
    Pb__Preemption__Victim **victims =
        arena_array(arena, Pb__Preemption__Victim *, news->warned_count);
    for (size_t i = 0; i < news->warned_count; i++) {
        victims[i] = proto_new_as(arena, &pb__preemption__victim__descriptor);
        victims[i]->id = container_id_to_proto(arena, news->warned[i]->id);
    }
    return victims;
}

/* As in Hadoop, it is a number of the smallest containers, anywhere, at no priority. */
static Pb__Preemption__Wanted *sum_victims(const ResourceManager *rm, const MasterNews *news,
                                           Arena *arena)
{
    const Resource *smallest = &cluster_config(rm->cluster)->smallest_container;
    int64_t unit = MAX(smallest->amount[RESOURCE_MEMORY], 1);
    int64_t memory = 0;
    for (size_t i = 0; i < news->warned_count; i++) {
        memory += news->warned[i]->size->amount[RESOURCE_MEMORY];
    }
    Pb__Preemption__Wanted *wanted = proto_new_as(arena, &pb__preemption__wanted__descriptor);
    wanted->ask = proto_new(arena, ask);
    wanted->ask->priority = priority_to_proto(arena, -1);
    wanted->ask->place = "*";
    wanted->ask->resource = resource_to_proto(arena, rm->types, smallest);
    proto_set(wanted->ask, count, (int32_t)MIN((memory + unit - 1) / unit, INT32_MAX));
    return wanted;
}

/* Hadoop's Fair Scheduler sends the strict form, and its Capacity Scheduler the other. */
Pb__Preemption *warnings_to_proto(const ResourceManager *rm, const MasterNews *news, Arena *arena)
{
    if (news->warned_count == 0) {
        return NULL;
    }
    Pb__Preemption *message = proto_new(arena, preemption);
    if (cluster_plan(rm->cluster)->policy == POLICY_FAIR) {
        message->strict = proto_new_as(arena, &pb__preemption__strict__descriptor);
        message->strict->victims = list_victims(news, arena);
        message->strict->n_victims = news->warned_count;
    } else {
        message->negotiable = proto_new_as(arena, &pb__preemption__negotiable__descriptor);
        message->negotiable->victims = list_victims(news, arena);
        message->negotiable->n_victims = news->warned_count;
        proto_append(arena, message->negotiable, wanted, sum_victims(rm, news, arena));
    }
    return message;
}
