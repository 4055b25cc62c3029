/* The Fair Scheduler's orders: fair, drf and fifo. Reservations do not count as usage in them. */
#include "sched/amounts.h"
#include "sched/fair/fair.h"

#include <math.h>

/* The first part of a key. */
enum {
    TIER_BELOW_MINIMUM,
    TIER_WEIGHTED,
    TIER_WEIGHTLESS,
    TIER_NO_MEMORY_WANTED, /* is added to one of the others */
};

/* A queue or an application, as the orders see it. */
typedef struct {
    const Resource *used;
    int64_t memory_wanted; /* held and pending */
    const Resource *minimum;
    double weight;
    double tie;
} Rival;

int fair_compared_types(const Share *share)
{
    return share->queue->spec->order == ORDER_DRF ? share->partition->engine->counted : 1;
}

bool fair_is_below(const Share *share, const Resource *usage, const Resource *target)
{
    int types = fair_compared_types(share);
    const Resource *whole = &share->partition->capacity;
    return amounts_dominant_share(types, usage, whole) <
           amounts_dominant_share(types, target, whole);
}

static HeapKey rank_by_memory(const Rival *rival)
{
    double used = (double)rival->used->amount[RESOURCE_MEMORY];
    double minimum = (double)MIN(rival->minimum->amount[RESOURCE_MEMORY], rival->memory_wanted);
    double idle = rival->memory_wanted == 0 ? TIER_NO_MEMORY_WANTED : 0;
    if (used < minimum) {
        return (HeapKey){{TIER_BELOW_MINIMUM, used / minimum, rival->tie}};
    }
    return rival->weight > 0 ? (HeapKey){{idle + TIER_WEIGHTED, used / rival->weight, rival->tie}}
                             : (HeapKey){{idle + TIER_WEIGHTLESS, used, rival->tie}};
}

static double part_of(const Resource *part, const Resource *whole, int type)
{
    return amount_ratio((double)part->amount[type], (double)whole->amount[type]);
}

/* The type of which `used` is the largest fraction of the partition, leaving out `other`. */
static int dominant_type(const Partition *partition, const Resource *used, int other)
{
    int dominant = other == 0 ? 1 : 0;
    for (int type = dominant + 1; type < partition->engine->counted; type++) {
        if (type != other && part_of(used, &partition->capacity, type) >
                                 part_of(used, &partition->capacity, dominant)) {
            dominant = type;
        }
    }
    return dominant;
}

static HeapKey rank_by_dominant_type(const Partition *partition, const Rival *rival)
{
    int first = dominant_type(partition, rival->used, -1);
    int second = dominant_type(partition, rival->used, first);
    if (rival->used->amount[first] < rival->minimum->amount[first]) {
        return (HeapKey){{TIER_BELOW_MINIMUM, part_of(rival->used, rival->minimum, first),
                          part_of(rival->used, rival->minimum, second), rival->tie}};
    }
    double weight = rival->weight > 0 ? rival->weight : 1;
    return (HeapKey){{rival->weight > 0 ? TIER_WEIGHTED : TIER_WEIGHTLESS,
                      part_of(rival->used, &partition->capacity, first) / weight,
                      part_of(rival->used, &partition->capacity, second) / weight, rival->tie}};
}

static HeapKey rank_beneath(const Share *share, const Rival *rival)
{
    switch (share->queue->spec->order) {
    case ORDER_FIFO:
        return (HeapKey){{rival->tie}};
    case ORDER_DRF:
        return rank_by_dominant_type(share->partition, rival);
    default:
        return rank_by_memory(rival);
    }
}

HeapKey fair_rank_queue(const Share *share)
{
    const FairQueueSpec *spec = share->queue->spec->fair;
    Resource used = share->used;
    if (share->reserved_count > 0) {
        resource_subtract(&used, &share->reserved);
    }
    const Rival rival = {
        .used = &used,
        .memory_wanted = used.amount[RESOURCE_MEMORY] + share->pending.amount[RESOURCE_MEMORY],
        .minimum = &spec->minimum,
        .weight = spec->weight,
        .tie = share->name_rank,
    };
    return rank_beneath(share->parent, &rival);
}

static int64_t memory_wanted_by(const App *app)
{
    return app->used.amount[RESOURCE_MEMORY] + app->pending.amount[RESOURCE_MEMORY];
}

double fair_weight_of_app(const SchedApp *member)
{
    bool by_size = member->engine->plan->fair.size_based_weight;
    return by_size ? log2(1 + (double)memory_wanted_by(member->app)) : 1;
}

HeapKey fair_rank_app(const Claim *claim)
{
    static const Resource NO_MINIMUM = {0};
    const Rival rival = {
        .used = &claim->used,
        .memory_wanted = memory_wanted_by(claim->member->app),
        .minimum = &NO_MINIMUM,
        .weight = fair_weight_of_app(claim->member),
        .tie = (double)claim->member->serial,
    };
    return rank_beneath(claim->user->share, &rival);
}
