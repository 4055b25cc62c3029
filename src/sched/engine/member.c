#include "sched/engine/member.h"

#include "core/hash.h"
#include "sched/engine/activation.h"
#include "sched/engine/demand.h"
#include "sched/engine/ledger.h"
#include "sched/engine/order.h"
#include "sched/engine/queue_tree.h"

#include <string.h>

static double configured_weight(const Queue *leaf, const char *user)
{
    const GArray *weights = leaf->spec->user_weights;
    for (guint i = 0; i < weights->len; i++) {
        const UserWeight *entry = &g_array_index(weights, UserWeight, i);
        if (strcmp(entry->user, user) == 0) {
            return entry->weight;
        }
    }
    return 1;
}

void member_reweigh_users(Queue *leaf)
{
    leaf->asking_weight = 0;
    list_for_each (&leaf->users, User, in_queue, user) {
        user->weight = configured_weight(leaf, user->name);
        leaf->asking_weight += user->asking_apps > 0 ? user->weight : 0;
    }
}

static User *acquire_user(const Engine *engine, Queue *leaf, const char *name)
{
    User *user = g_hash_table_lookup(leaf->users_by_name, name);
    if (user == NULL) {
        user = g_malloc0(sizeof *user + (size_t)engine->partition_count * sizeof(UserShare));
        user->name = g_strdup(name);
        user->queue = leaf;
        user->weight = configured_weight(leaf, name);
        for (int i = 0; i < engine->partition_count; i++) {
            user->shares[i].user = user;
            user->shares[i].share = &leaf->shares[i];
            user->shares[i].contender.parent = &leaf->shares[i].contender;
        }
        list_append(&leaf->users, &user->in_queue);
        g_hash_table_insert(leaf->users_by_name, user->name, user);
        leaf->inactive_users++;
    }
    user->app_count++;
    return user;
}

static void release_user(const Engine *engine, User *user)
{
    if (--user->app_count > 0) {
        return;
    }
    for (int i = 0; i < engine->partition_count; i++) {
        heap_clear(&user->shares[i].contender.ready);
    }
    user->queue->inactive_users--;
    link_remove(&user->in_queue);
    g_hash_table_remove(user->queue->users_by_name, user->name);
    g_free(user->name);
    g_free(user);
}

static void enter_queue(SchedApp *member, Queue *queue)
{
    member->queue = queue;
    member->user = acquire_user(member->engine, queue, member->app->user);
    for (int i = 0; i < member->engine->partition_count; i++) {
        member->claims[i].user = &member->user->shares[i];
        member->claims[i].contender.parent = &member->user->shares[i].contender;
    }
    list_append(&queue->apps, &member->in_queue);
    queue_tree_count_app(member->engine, queue, +1);
    g_free(member->app->queue);
    member->app->queue = g_strdup(queue->spec->path);
}

/* The application must hold nothing in the queue, and be off its waiting lists. */
static void exit_queue(SchedApp *member)
{
    for (int i = 0; i < member->engine->partition_count; i++) {
        order_update(&member->claims[i]); /* which lifts any block that it has caused */
    }
    link_remove(&member->in_queue);
    release_user(member->engine, member->user);
    queue_tree_count_app(member->engine, member->queue, -1);
}

static void clear_line(void *line)
{
    g_free((char *)((AskLine *)line)->place);
}

SchedApp *member_join(Engine *engine, App *app, Queue *queue, Partition *master_partition)
{
    SchedApp *member = g_malloc0(sizeof *member + (size_t)engine->partition_count * sizeof(Claim));
    member->app = app;
    member->engine = engine;
    member->serial = engine->serial++;
    member->partition = &engine->partitions[DEFAULT_PARTITION];
    member->master_partition = master_partition;
    member->master_lines = g_array_new(FALSE, FALSE, sizeof(AskLine));
    g_array_set_clear_func(member->master_lines, clear_line);
    member->asks_by_key = demand_table_new();
    member->avoided = string_table_new(g_free, NULL);
    member->master_avoided = string_table_new(g_free, NULL);
    list_init(&member->asks);
    for (int i = 0; i < engine->partition_count; i++) {
        member->claims[i].member = member;
    }
    app->sched = member;
    enter_queue(member, queue);
    activation_enter(member, STAGE_HELD);
    return member;
}

void member_leave(SchedApp *member)
{
    demand_withdraw_all(member);
    activation_exit(member);
    exit_queue(member);
    for (int i = 0; i < member->engine->partition_count; i++) {
        heap_clear(&member->claims[i].contender.ready);
    }
    g_array_unref(member->master_lines);
    g_hash_table_unref(member->asks_by_key);
    g_hash_table_unref(member->avoided);
    g_hash_table_unref(member->master_avoided);
    member->app->sched = NULL;
    g_free(member);
}

/* Enters all that the application holds and asks for in its queue's books, or takes it out. */
static void post_all(SchedApp *member, int sign)
{
    list_for_each (&member->app->containers, Container, in_app, container) {
        Claim *claim = &member->claims[container->node->sched->partition->index];
        (sign > 0 ? ledger_charge : ledger_refund)(claim, container->size, HELD_BY_CONTAINER);
    }
    list_for_each (&member->asks, Ask, in_member, ask) {
        ledger_count_pending(ask->claim, ask->size, sign * (int64_t)ask->count);
    }
}

void member_move(SchedApp *member, Queue *queue)
{
    Stage stage = member->stage;
    activation_exit(member);
    post_all(member, -1);
    exit_queue(member);

    enter_queue(member, queue);
    post_all(member, +1);
    activation_enter(member, stage == STAGE_ACTIVE ? STAGE_ACTIVE : STAGE_HELD);
    demand_wake_all(member);
}

void member_set_priority(SchedApp *member, int32_t priority)
{
    member->app->priority = priority;
    activation_requeue(member);
    order_update_all(member);
}
