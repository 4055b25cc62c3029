#include "sched/engine/engine.h"

#include "core/hash.h"
#include "sched/engine/activation.h"
#include "sched/engine/ledger.h"
#include "sched/engine/order.h"
#include "sched/engine/queue_tree.h"
#include "sched/engine/relabel.h"
#include "sched/policy.h"

void engine_init(Engine *engine, const ClusterConfig *config, QueuePlan *plan, void *alarm_context,
                 int64_t now)
{
    *engine = (Engine){
        .config = *config,
        .policy = plan->policy == POLICY_FAIR ? &FAIR_POLICY : &CAPACITY_POLICY,
        .plan = plan,
        .type_count = config->types.count,
        .counted = plan->counts_every_type ? config->types.count : 1,
        .now = now,
        .started = now,
        .alarms = {.context = alarm_context},
        .logbook.type_count = config->types.count,
        .partitions_by_name = string_table_new(NULL, NULL),
        .members = g_hash_table_new(app_id_hash, app_id_equal),
        .places = string_table_new(NULL, NULL),
        .routes_by_key = string_table_new(NULL, NULL),
        .runnable_by_user = string_table_new(g_free, NULL),
    };
    engine->containers = (Slab){.object_size = sizeof(Container)};
    list_init(&engine->stirred);
    list_init(&engine->pools);
    list_init(&engine->routes);
    list_init(&engine->leaves_due);
    list_init(&engine->leaves_advancing);
    list_init(&engine->leaves_resting);
    list_init(&engine->crowded_out);
    catalogue_init(&engine->catalogue, &plan->labels);
    queue_tree_init(engine);
    partition_add(engine, "");
    engine->plain_route = route_acquire(engine, "", (const char *[]){NULL}, NULL);
    engine->open_route = route_new_open(engine);
    relabel_begin(engine);
    relabel_end(engine);
}

void engine_clear(Engine *engine)
{
    slab_clear(&engine->containers);
    logbook_clear(&engine->logbook);
    route_release(engine->plain_route);
    route_release(engine->open_route);
    while (engine->partition_count > 0) {
        partition_remove(engine->partitions[engine->partition_count - 1]);
    }
    queue_tree_clear(engine);
    catalogue_clear(&engine->catalogue);
    g_free(engine->partitions);
    g_hash_table_unref(engine->partitions_by_name);
    g_hash_table_unref(engine->members);
    heap_clear(&engine->evictions);
    heap_clear(&engine->held);
    g_hash_table_unref(engine->places);
    g_hash_table_unref(engine->routes_by_key);
    g_hash_table_unref(engine->runnable_by_user);
    heap_clear(&engine->alarms.set);
    queue_plan_free(engine->plan);
}

void engine_unsettle(Engine *engine)
{
    for (int i = 0; i < engine->partition_count; i++) {
        partition_unsettle(engine->partitions[i]);
    }
}

void engine_reconsider(Engine *engine)
{
    engine->rules_changed = true;
    engine_unsettle(engine);
}

static void reweigh_users(const Share *leaf)
{
    list_for_each (&leaf->queue->users, User, in_queue, user) {
        UserShare *share = user_find_share(user, leaf);
        if (share != NULL) {
            ledger_weigh_user(share);
        }
    }
}

/* Any key and any limit may have moved, so everything gets another turn. */
static void reconsider_all(Engine *engine)
{
    engine->rules_changed = false;
    for (const Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        list_for_each (&queue->apps, SchedApp, in_queue, member) {
            demand_wake_all(member);
            order_update_all(member);
        }
    }
    activation_review_all(engine);
}

/* Only shares have moved, as they do with every node that comes or goes. That concerns what is
 * blocked or parked, and no application that just has its place in the order. */
static void follow_shares(Partition *partition)
{
    for (const Queue *queue = partition->root->queue; queue != NULL; queue = queue_next(queue)) {
        if (!list_is_empty(&queue->apps)) {
            order_follow_shares(queue_share(queue, partition->index));
        }
    }
    demand_wake_parked(partition);
}

static void divide(Partition *partition)
{
    const Engine *engine = partition->engine;
    engine->policy->divide(partition);
    bool has_loads = engine->counted > 1 && engine->policy->admit_user != NULL;
    for (const Queue *queue = engine->root; has_loads && queue != NULL; queue = queue_next(queue)) {
        reweigh_users(queue_share(queue, partition->index));
    }
}

/* The order counts for nothing during a pause, whose end has everything reconsidered. */
static void settle_shares(Engine *engine)
{
    engine->unsettled = false;
    engine->largest_node = pool_largest_of_all(engine);
    for (int i = 0; i < engine->partition_count; i++) {
        Partition *partition = engine->partitions[i];
        if (partition->unsettled) {
            partition->unsettled = false;
            divide(partition);
            if (!engine->rules_changed && !engine->is_paused) {
                follow_shares(partition);
            }
        }
    }
    if (engine->rules_changed) {
        reconsider_all(engine);
    }
    activation_review_masters(engine);
}

static void follow_activity(Engine *engine)
{
    engine->activity_changed = false;
    for (int i = 0; i < engine->partition_count; i++) {
        if (!engine->partitions[i]->unsettled) {
            engine->policy->follow_activity(engine->partitions[i]);
        }
    }
    activation_review_masters(engine);
}

void engine_settle(Engine *engine)
{
    if (engine->routes_changed) {
        relabel_follow_routes(engine);
        engine_reconsider(engine);
    }
    if (engine->activity_changed && engine->policy->follow_activity != NULL) {
        follow_activity(engine);
    }
    if (engine->unsettled) {
        settle_shares(engine);
    }
}
