#include "sched/engine/engine.h"

#include "core/hash.h"
#include "sched/engine/activation.h"
#include "sched/engine/demand.h"
#include "sched/engine/ledger.h"
#include "sched/engine/order.h"
#include "sched/engine/queue_tree.h"
#include "sched/policy.h"

#include <string.h>

void engine_init(Engine *engine, const ClusterConfig *config, QueuePlan *plan, void *alarm_context,
                 int64_t now)
{
    *engine = (Engine){
        .config = *config,
        .plan = plan,
        .policy = plan->policy == POLICY_FAIR ? &FAIR_POLICY : &CAPACITY_POLICY,
        .counted = plan->counts_every_type ? config->types.count : 1,
        .now = now,
        .started = now,
        .alarms = {.context = alarm_context},
        .partition_count = 1,
        .runnable_by_user = string_table_new(g_free, NULL),
    };
    list_init(&engine->held);
    list_init(&engine->leaves_due);
    list_init(&engine->leaves_resting);

    if (config->partitions != NULL) {
        engine->partition_count += (int)g_strv_length((char **)config->partitions);
    }
    engine->partitions = g_new0(Partition, engine->partition_count);
    for (int i = 0; i < engine->partition_count; i++) {
        partition_init(&engine->partitions[i], engine, i, i == 0 ? "" : config->partitions[i - 1]);
    }
    engine->config.partitions = NULL; /* the caller's */
    queue_tree_init(engine);
}

void engine_clear(Engine *engine)
{
    queue_tree_clear(engine);
    for (int i = 0; i < engine->partition_count; i++) {
        partition_clear(&engine->partitions[i]);
    }
    g_free(engine->partitions);
    g_hash_table_unref(engine->runnable_by_user);
    heap_clear(&engine->alarms.set);
    queue_plan_free(engine->plan);
}

void engine_unsettle(Engine *engine)
{
    for (int i = 0; i < engine->partition_count; i++) {
        engine->partitions[i].unsettled = true;
    }
}

/* Any limit may have moved, so everything that was blocked gets another turn. */
static void settle_partition(Engine *engine, Partition *partition)
{
    partition->unsettled = false;
    engine->policy->divide(partition);
    for (Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        list_for_each (&queue->users, User, in_queue, user) {
            ledger_weigh_user(&user->shares[partition->index]);
        }
        list_for_each (&queue->apps, SchedApp, in_queue, member) {
            demand_wake_all(member);
            order_update(&member->claims[partition->index]);
        }
    }
    activation_review_all(engine);
}

static void follow_activity(Engine *engine)
{
    engine->activity_changed = false;
    for (int i = 0; i < engine->partition_count; i++) {
        if (!engine->partitions[i].unsettled) {
            engine->policy->follow_activity(&engine->partitions[i]);
        }
    }
    activation_review_all(engine);
}

void engine_settle(Engine *engine)
{
    if (engine->activity_changed && engine->policy->follow_activity != NULL) {
        follow_activity(engine);
    }
    for (int i = 0; i < engine->partition_count; i++) {
        if (engine->partitions[i].unsettled) {
            settle_partition(engine, &engine->partitions[i]);
        }
    }
}

Partition *engine_find_partition(const Engine *engine, const char *name)
{
    for (int i = 0; i < engine->partition_count; i++) {
        if (strcmp(engine->partitions[i].name, name != NULL ? name : "") == 0) {
            return &engine->partitions[i];
        }
    }
    return NULL;
}
