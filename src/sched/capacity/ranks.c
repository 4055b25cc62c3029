/* The Capacity Scheduler's orders, container sizes and locality delays. */
#include "sched/amounts.h"
#include "sched/capacity/capacity.h"
#include "sched/report.h"

#include <math.h>

int policy_counted_types(const QueuePlan *plan, const ResourceTypes *types)
{
    return plan->counts_every_type ? types->count : 1;
}

Resource policy_round_size(const Engine *engine, const Resource *size, const Resource *largest)
{
    const Resource *step = &engine->config.smallest_container;
    Resource rounded = resource_max(size, step);
    rounded = amounts_round_up(engine->counted, &rounded, step);
    rounded = resource_min(&rounded, largest);
    rounded = resource_max(&rounded, step);
    if (engine->counted == 1) {
        /* Where memory alone counts, Hadoop gives every container one vcore. */
        return resource_of(rounded.amount[RESOURCE_MEMORY], 1);
    }
    return rounded;
}

double capacity_fraction(const Share *share, const Resource *amount)
{
    const Partition *partition = share->partition;
    return amounts_dominant_share(partition->engine->counted, amount, &partition->capacity);
}

double share_absolute_used_capacity(const Share *share)
{
    return capacity_fraction(share, &share->used);
}

/* A guarantee counts as at least one container, so that the answer is finite. */
double share_used_capacity(const Share *share)
{
    const Resource *smallest = &share->partition->engine->config.smallest_container;
    return amount_ratio(
        capacity_fraction(share, &share->used),
        MAX(capacity_fraction(share, &share->guarantee), capacity_fraction(share, smallest)));
}

/*
 * Queues with a guarantee go before those with none. Where priorities count, queues below their
 * guarantee go first, and priority decides on each side of that line. Then comes the one that uses
 * least of its guarantee, and then the larger.
 */
HeapKey policy_rank_queue(const Share *share)
{
    static const double TIER = 0x1p33; /* more than any two priorities differ by */
    bool has_guarantee = share->absolute_capacity > 0;
    /* As a float, so that equal fractions which were reached by different divisions are equal. */
    double use =
        (float)(has_guarantee ? share_used_capacity(share) : share_absolute_used_capacity(share));
    double tier = has_guarantee ? 0 : 2 * TIER;
    if (share->parent->queue->spec->order == ORDER_QUEUE_PRIORITY) {
        tier += (use >= 1 ? TIER : 0) - share->queue->spec->priority;
    }
    return (HeapKey){{tier, use, -share->absolute_capacity, (double)share->queue->serial}};
}

HeapKey policy_rank_app(const SchedApp *member)
{
    const App *app = member->app;
    QueueOrder order = member->queue->spec->order;
    if (order != ORDER_FAIR && order != ORDER_FAIR_BY_SIZE) {
        return (HeapKey){{-(double)app->priority, (double)member->serial}};
    }
    double held = (double)app->used.amount[RESOURCE_MEMORY];
    if (order == ORDER_FAIR_BY_SIZE) {
        held = amount_ratio(held, log2(1 + held + (double)app->pending.amount[RESOURCE_MEMORY]));
    }
    return (HeapKey){{held, (double)member->serial}};
}

/* Hadoop counts the heartbeats that an ask lets pass, and never more than one from every node. */
int64_t policy_locality_delay(const Ask *ask, bool off_switch)
{
    const Engine *engine = ask->claim->member->engine;
    const QueuePlan *plan = engine->plan;
    double nodes = ask_partition(ask)->node_count;
    double missed = plan->node_locality_delay;
    if (off_switch && plan->rack_locality_additional_delay >= 0) {
        missed += plan->rack_locality_additional_delay;
    } else if (off_switch) {
        missed = ask->count * fmin(amount_ratio(ask->host_wishes + ask->rack_wishes, nodes), 1);
    }
    double rounds = amount_ratio(CLAMP(missed, 0, nodes), nodes);
    return amount_ceil(rounds * (double)engine->config.heartbeat_ms);
}
