/* The Fair Scheduler as a Policy, with its sizes, locality delays and the names of its settings. */
#include "sched/fair/fair.h"

#include "sched/amounts.h"
#include "sched/preempt/rules.h"

static Resource round_size(const Engine *engine, const Resource *size, const Resource *largest)
{
    Resource rounded = resource_max(size, &engine->config.smallest_container);
    rounded = amounts_round_up(engine->counted, &rounded, &engine->plan->fair.increment);
    return resource_min(&rounded, largest);
}

static int64_t locality_delay(const Ask *ask, bool off_switch)
{
    const FairPlan *plan = &ask->member->engine->plan->fair;
    return plan->node_delay_ms + (off_switch ? plan->rack_delay_ms : 0);
}

static void name_setting(const SchedApp *member, Refusal *refusal)
{
    const QueuePlan *plan = member->engine->plan;
    const char *user = member->app->user;
    switch (refusal->kind) {
    case WAIT_QUEUE_MAXIMUM:
    case WAIT_HEADROOM_HELD:
        refusal->setting = setting_name_of(refusal->share->queue->spec->fair->maximum_setting);
        break;
    case WAIT_PARALLEL_APPS:
        refusal->setting = setting_name_of(refusal->share->queue->spec->fair->running_apps_setting);
        break;
    case WAIT_USER_PARALLEL_APPS:
        refusal->setting = g_hash_table_contains(plan->parallel_apps_by_user, user)
                               ? setting_name_of("maxRunningApps of user ", user)
                               : setting_name_of("userMaxAppsDefault");
        break;
    case WAIT_LOCALITY_DELAY:
        refusal->setting = setting_name_of(plan->fair.delay_setting);
        break;
    default:
        break;
    }
}

const Policy FAIR_POLICY = {
    .preemption = &FAIR_PREEMPTION,
    .keeps_dropped_queues = true,
    .counts_started_masters = true,
    .round_size = round_size,
    .divide = fair_divide,
    .rank_queue = fair_rank_queue,
    .rank_app = fair_rank_app,
    .locality_delay = locality_delay,
    .admit_master = fair_admit_master,
    .admit_move = fair_admit_move,
    .headroom = fair_headroom,
    .name_setting = name_setting,
    .leaf_limits = fair_leaf_limits,
    .follow_activity = fair_follow_activity,
    .may_reserve = fair_may_reserve,
    .admit_size = fair_admit_size,
};
