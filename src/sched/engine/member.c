#include "sched/engine/member.h"

#include "core/hash.h"
#include "sched/engine/activation.h"
#include "sched/engine/eviction.h"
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
    leaf->users_weight = leaf->asking_weight = 0;
    list_for_each (&leaf->users, User, in_queue, user) {
        user->weight = configured_weight(leaf, user->name);
        leaf->users_weight += user->weight;
        leaf->asking_weight += user->is_asking ? user->weight : 0;
    }
}

static User *acquire_user(Queue *leaf, const char *name)
{
    User *user = g_hash_table_lookup(leaf->users_by_name, name);
    if (user == NULL) {
        user = g_new0(User, 1);
        user->name = g_strdup(name);
        user->queue = leaf;
        user->weight = configured_weight(leaf, name);
        list_init(&user->shares);
        list_init(&user->parties);
        list_append(&leaf->users, &user->in_queue);
        g_hash_table_insert(leaf->users_by_name, user->name, user);
        leaf->inactive_users++;
        leaf->users_weight += user->weight;
    }
    user->app_count++;
    return user;
}

static void free_user_share(UserShare *share)
{
    link_remove(&share->in_user);
    heap_clear(&share->contender.ready);
    g_free(share);
}

static void release_user(User *user)
{
    if (--user->app_count > 0) {
        return;
    }
    list_for_each (&user->shares, UserShare, in_user, share) {
        free_user_share(share);
    }
    user->queue->inactive_users--;
    link_remove(&user->in_queue);
    user->queue->users_weight =
        list_is_empty(&user->queue->users) ? 0 : user->queue->users_weight - user->weight;
    g_hash_table_remove(user->queue->users_by_name, user->name);
    g_free(user->name);
    g_free(user);
}

/* Puts the claim beneath its application's present user. */
static void attach(Claim *claim)
{
    User *user = claim->member->user;
    Share *leaf = queue_share(user->queue, claim->partition->index);
    claim->user = user_find_share(user, leaf);
    if (claim->user == NULL) {
        claim->user = g_new(UserShare, 1);
        *claim->user =
            (UserShare){.contender.parent = &leaf->contender, .user = user, .share = leaf};
        list_append(&user->shares, &claim->user->in_user);
    }
    claim->contender.parent = &claim->user->contender;
}

Claim *member_claim(SchedApp *member, Partition *partition)
{
    list_for_each (&member->claims, Claim, in_member, claim) {
        if (claim->partition == partition) {
            return claim;
        }
    }
    Claim *claim = g_new(Claim, 1);
    *claim = (Claim){.member = member, .partition = partition};
    list_append(&member->claims, &claim->in_member);
    attach(claim);
    return claim;
}

static void free_claim(Claim *claim)
{
    link_remove(&claim->in_member);
    heap_clear(&claim->contender.ready);
    g_free(claim);
}

void member_drop_obsolete(Queue *leaf)
{
    list_for_each (&leaf->apps, SchedApp, in_queue, member) {
        list_for_each (&member->claims, Claim, in_member, claim) {
            if (claim->partition->is_obsolete) {
                order_update(claim); /* which lifts any block that it has caused */
                free_claim(claim);
            }
        }
    }
    list_for_each (&leaf->users, User, in_queue, user) {
        list_for_each (&user->shares, UserShare, in_user, share) {
            if (share->share->partition->is_obsolete) {
                free_user_share(share);
            }
        }
    }
}

void member_bind_master(SchedApp *member, Claim *claim)
{
    ledger_move_master(member, claim);
    if (member->master_ask != NULL) {
        demand_wake(member->master_ask);
    }
}

void member_note_master(SchedApp *member, bool started)
{
    member->master_started = started;
    ledger_note_master(member);
}

void member_keep_route(SchedApp *member, Route *route)
{
    if (!g_hash_table_contains(member->routes, route)) {
        route->references++;
        g_hash_table_add(member->routes, route);
    }
}

static void enter_queue(SchedApp *member, Queue *queue)
{
    member->queue = queue;
    member->user = acquire_user(queue, member->app->user);
    list_for_each (&member->claims, Claim, in_member, claim) {
        attach(claim);
    }
    list_append(&queue->apps, &member->in_queue);
    queue_tree_count_app(member->engine, queue, +1);
    queue_tree_count_state(queue, member->app->state, +1);
    g_free(member->app->queue);
    member->app->queue = g_strdup(queue->spec->path);
}

/* The application must hold nothing in the queue, and be in no lobby. */
static void exit_queue(SchedApp *member)
{
    order_update_all(member); /* which lifts any block that it has caused */
    link_remove(&member->in_queue);
    release_user(member->user);
    queue_tree_count_app(member->engine, member->queue, -1);
}

static void clear_line(void *line)
{
    g_free((char *)((AskLine *)line)->place);
}

SchedApp *member_join(Engine *engine, App *app, Queue *queue, Route *master_route)
{
    SchedApp *member = g_new0(SchedApp, 1);
    member->app = app;
    member->engine = engine;
    member->serial = engine->serial++;
    member->routes = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)route_release, NULL);
    member->master_route = master_route;
    master_route->references++;
    member->master_lines = g_array_new(FALSE, FALSE, sizeof(AskLine));
    g_array_set_clear_func(member->master_lines, clear_line);
    member->asks_by_key = demand_table_new();
    member->avoided = string_table_new(g_free, NULL);
    member->master_avoided = string_table_new(g_free, NULL);
    list_init(&member->asks);
    list_init(&member->claims);
    app->sched = member;
    g_hash_table_insert(engine->members, &app->id, member);
    enter_queue(member, queue);
    member->master_claim = member_claim(member, route_anchor(master_route, queue));
    activation_enter(member, STAGE_HELD);
    return member;
}

void member_leave(SchedApp *member)
{
    demand_withdraw_all(member);
    activation_exit(member);
    exit_queue(member);
    list_for_each (&member->claims, Claim, in_member, claim) {
        free_claim(claim);
    }
    g_free(member->label);
    g_hash_table_unref(member->routes);
    route_release(member->master_route);
    g_array_unref(member->master_lines);
    g_hash_table_unref(member->asks_by_key);
    g_hash_table_unref(member->avoided);
    g_hash_table_unref(member->master_avoided);
    g_hash_table_remove(member->engine->members, &member->app->id);
    member->app->sched = NULL;
    g_free(member);
}

/* Enters all that the application holds and asks for in its queue's books, or takes it out. */
static void post_all(SchedApp *member, int sign)
{
    list_for_each (&member->app->containers, Container, in_app, container) {
        (sign > 0 ? ledger_charge : ledger_refund)(container->claim, container->size,
                                                   HELD_BY_CONTAINER);
    }
    list_for_each (&member->asks, Ask, in_member, ask) {
        ledger_count_pending(ask->anchor, ask->size, sign * (int64_t)ask->count);
    }
}

void member_move(SchedApp *member, Queue *queue)
{
    Stage stage = member->stage;
    eviction_spare_app(member->app);
    activation_exit(member);
    post_all(member, -1);
    queue_tree_count_state(member->queue, member->app->state, -1);
    exit_queue(member);

    enter_queue(member, queue);
    post_all(member, +1);
    list_for_each (&member->asks, Ask, in_member, ask) {
        demand_reroute(ask);
    }
    activation_enter(member, stage == STAGE_ACTIVE ? STAGE_ACTIVE : STAGE_HELD);
    activation_follow_route(member);
    demand_wake_all(member);
}

void member_set_priority(SchedApp *member, int32_t priority)
{
    member->app->priority = priority;
    activation_requeue(member);
    order_update_all(member);
}
