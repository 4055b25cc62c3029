/* The Capacity Scheduler as a Policy, with its orders, sizes, locality delays and setting names. */
#include "sched/capacity/capacity.h"
#include "sched/amounts.h"
#include "sched/preempt/rules.h"

#include <math.h>

#define PREFIX "yarn.scheduler.capacity."

static Resource round_size(const Engine *engine, const Resource *size, const Resource *largest)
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

/*
 * Queues with a guarantee go before those with none. Where priorities count, queues below their
 * guarantee go first, and priority decides on each side of that line. Then comes the one that uses
 * least of its guarantee, and then the larger.
 */
static HeapKey rank_queue(const Share *share)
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

static HeapKey rank_app(const Claim *claim)
{
    const SchedApp *member = claim->member;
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
static int64_t locality_delay(const Ask *ask, bool off_switch)
{
    const Engine *engine = ask->member->engine;
    const QueuePlan *plan = engine->plan;
    double nodes = ask->anchor->partition->node_count;
    double missed = plan->node_locality_delay;
    if (off_switch && plan->rack_locality_additional_delay >= 0) {
        missed += plan->rack_locality_additional_delay;
    } else if (off_switch) {
        missed = ask->count * fmin(amount_ratio(ask->host_wishes + ask->rack_wishes, nodes), 1);
    }
    double rounds = amount_ratio(CLAMP(missed, 0, nodes), nodes);
    return amount_ceil(rounds * (double)engine->config.heartbeat_ms);
}

SettingName capacity_setting(const Share *share, const char *name)
{
    const char *prefix = share->queue->spec->setting_prefix;
    return share->partition->index == DEFAULT_PARTITION
               ? setting_name_of(prefix, name)
               : setting_name_of(prefix, "accessible-node-labels.", share->partition->name, ".",
                                 name);
}

static void name_setting(const SchedApp *member, Refusal *refusal)
{
    switch (refusal->kind) {
    case WAIT_QUEUE_MAXIMUM:
    case WAIT_HEADROOM_HELD:
        refusal->setting =
            capacity_setting(capacity_maximum_setter(refusal->share), "maximum-capacity");
        break;
    case WAIT_NO_SHARE:
        refusal->setting = capacity_setting(refusal->share, "capacity");
        break;
    case WAIT_PARALLEL_APPS:
        refusal->setting =
            setting_name_of(refusal->share->queue->spec->setting_prefix, "max-parallel-apps");
        break;
    case WAIT_USER_PARALLEL_APPS:
        refusal->setting = setting_name_of(PREFIX "user.", member->app->user, ".max-parallel-apps");
        break;
    case WAIT_LOCALITY_DELAY:
        refusal->setting = setting_name_of(PREFIX "node-locality-delay");
        break;
    default:
        break;
    }
}

static bool admit_change(const Queue *queue, const QueueSpec *next, GError **error)
{
    const QueueSpec *old = queue->spec;
    if ((old->creates == CREATE_MANAGED) != (next->creates == CREATE_MANAGED)) {
        return fail(error, ERROR_CONFIG,
                    "%sauto-create-child-queue.enabled cannot change without a restart",
                    old->setting_prefix);
    }
    if (old->is_leaf && !resource_fits_in(&old->largest_container, &next->largest_container)) {
        return fail(error, ERROR_CONFIG,
                    "the maximum allocation of queue %s cannot be lowered without a restart, since "
                    "running applications have been told it",
                    old->path);
    }
    return true;
}

const Policy CAPACITY_POLICY = {
    .preemption = &CAPACITY_PREEMPTION,
    .has_priorities = true,
    .has_short_names = true,
    .reserves_provisionally = true,
    .round_size = round_size,
    .divide = capacity_divide,
    .rank_queue = rank_queue,
    .rank_app = rank_app,
    .locality_delay = locality_delay,
    .admit_master = capacity_admit_master,
    .admit_move = capacity_admit_move,
    .headroom = capacity_headroom,
    .name_setting = name_setting,
    .leaf_limits = capacity_leaf_limits,
    .admit_user = capacity_admit_user,
    .user_height = capacity_user_height,
    .user_bar = capacity_user_bar,
    .admit_application = capacity_admit_application,
    .admit_queue = capacity_admit_queue,
    .admit_change = admit_change,
};
