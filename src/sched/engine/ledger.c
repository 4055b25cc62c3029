#include "sched/engine/ledger.h"

#include "sched/amounts.h"
#include "sched/engine/activation.h"
#include "sched/engine/order.h"
#include "sched/policy.h"

/*
 * A user can hold more than a partition that has shrunk. The cap keeps the sum of loads in range.
 */
static const double MAX_LOAD = 1024;

void ledger_weigh_user(UserShare *user)
{
    const Partition *partition = user->share->partition;
    double fraction =
        amounts_dominant_share(partition->engine->counted, &user->used, &partition->capacity);
    int64_t load = (int64_t)(MIN(fraction, MAX_LOAD) * (double)LOAD_ONE);
    user->share->users_load += load - user->load;
    user->load = load;
}

static void post_to_app(const SchedApp *member, const Resource *size, Holding holding, int sign)
{
    int types = member->engine->type_count;
    App *app = member->app;
    if (holding == HELD_BY_CONTAINER) {
        app_meter(app, types, member->engine->now);
        resource_shift(types, &app->used, size, sign);
        app->container_count += sign;
    } else {
        resource_shift(types, &app->reserved, size, sign);
        app->reserved_count += sign;
    }
}

static void post(Claim *claim, const Resource *size, Holding holding, int sign)
{
    UserShare *user = claim->user;
    int types = claim->member->engine->type_count;
    post_to_app(claim->member, size, holding, sign);
    Resource *detail[] = {
        [HELD_BY_CONTAINER] = &claim->used,
        [HELD_BY_RESERVATION] = &user->leaving,
        [HELD_BY_EVICTION] = &claim->change,
    };
    resource_shift(types, detail[holding], size, sign);
    resource_shift(types, &user->used, size, sign);
    ledger_weigh_user(user);
    if (user->user->is_asking) {
        resource_shift(types, &user->share->asking_users_used, size, sign);
    }
    for (Share *share = user->share; share != NULL; share = share->parent) {
        resource_shift(types, &share->used, size, sign);
        if (holding == HELD_BY_CONTAINER) {
            share->container_count += sign;
        } else {
            resource_shift(types, &share->reserved, size, sign);
            share->reserved_count += sign;
        }
        if (holding == HELD_BY_EVICTION) {
            resource_shift(types, &share->planned, size, sign);
        }
    }
    order_update_usage(claim);
    order_review_users(user->share);
}

void ledger_charge(Claim *claim, const Resource *size, Holding holding)
{
    post(claim, size, holding, +1);
}

void ledger_refund(Claim *claim, const Resource *size, Holding holding)
{
    post(claim, size, holding, -1);
    claim->member->engine->refunds++;
    activation_review_soon(claim->member->engine);
}

void ledger_doom(const Container *container, bool doomed)
{
    Claim *claim = container->claim;
    int types = claim->member->engine->type_count;
    int sign = doomed ? +1 : -1;
    claim->member->doomed_count += sign;
    resource_shift(types, &container->node->sched->promised, container->size, -sign);
    resource_shift(types, &claim->change, container->size, -sign);
    resource_shift(types, &claim->user->leaving, container->size, sign);
    for (Share *share = claim->user->share; share != NULL; share = share->parent) {
        resource_shift(types, &share->doomed, container->size, sign);
    }
}

Resource ledger_outlook_of_share(const Share *share)
{
    Resource outlook = share->used;
    resource_subtract(&outlook, &share->reserved);
    resource_add(&outlook, &share->planned);
    resource_subtract(&outlook, &share->doomed);
    return outlook;
}

Resource ledger_outlook_of_giver(const Share *share, bool is_due)
{
    Resource outlook = ledger_outlook_of_share(share);
    if (is_due) {
        resource_subtract(&outlook, &share->planned);
    }
    return outlook;
}

Resource ledger_outlook_of_user(const UserShare *user)
{
    return resource_remainder(&user->used, &user->leaving);
}

Resource ledger_outlook_of_claim(const Claim *claim)
{
    Resource outlook = claim->used;
    resource_add(&outlook, &claim->change);
    return outlook;
}

/* The user limit divides a leaf among the users who ask for more. */
static void count_asking_user(Engine *engine, User *user, int sign)
{
    int types = engine->type_count;
    Queue *leaf = user->queue;
    leaf->asking_users += sign;
    leaf->asking_weight = leaf->asking_users == 0 ? 0 : leaf->asking_weight + sign * user->weight;
    list_for_each (&user->shares, UserShare, in_user, share) {
        resource_shift(types, &share->share->asking_users_used, &share->used, sign);
    }
    for (int i = 0; leaf->limited_users > 0 && i < engine->partition_count; i++) {
        order_review_users(queue_share(leaf, i));
    }
    activation_review_soon(engine);
}

void ledger_note_asking(SchedApp *member)
{
    User *user = member->user;
    bool asking = member->app->pending_count > 0;
    if (asking != member->asking) {
        user->asking_apps += asking ? +1 : -1;
        member->asking = asking;
        activation_note_asking(member);
    }
    if (user->is_asking != (user->asking_apps > 0 && user->active_apps > 0)) {
        user->is_asking = !user->is_asking;
        count_asking_user(member->engine, user, user->is_asking ? +1 : -1);
    }
}

/* Demand that moves leaves the books and enters them again in one instant, which is no break. */
static void note_pending(Engine *engine, int64_t count)
{
    if (engine->pending_count == 0 && engine->now > engine->pending_changed) {
        engine->pending_since = engine->now;
    }
    engine->pending_count += count;
    engine->pending_changed = engine->now;
}

void ledger_count_pending(Claim *claim, const Resource *size, int64_t count)
{
    int types = claim->member->engine->type_count;
    Engine *engine = claim->member->engine;
    resource_shift(types, &engine->pending, size, count);
    note_pending(engine, count);
    App *app = claim->member->app;
    resource_shift(types, &app->pending, size, count);
    app->pending_count += count;
    for (Share *share = claim->user->share; share != NULL; share = share->parent) {
        resource_shift(types, &share->pending, size, count);
        share->pending_count += count;
    }
    ledger_note_asking(claim->member);
}

static void post_master(const SchedApp *member, int sign)
{
    int types = member->engine->type_count;
    UserShare *user = member->master_claim->user;
    resource_shift(types, &user->masters, &member->app->master_size, sign);
    for (Share *share = user->share; share != NULL; share = share->parent) {
        resource_shift(types, &share->masters, &member->app->master_size, sign);
    }
}

static void wake_crowded_out(Engine *engine)
{
    list_for_each (&engine->crowded_out, Bid, in_shape, bid) {
        bid_wake(bid);
    }
}

void ledger_note_master(SchedApp *member)
{
    bool counts = member->stage == STAGE_ACTIVE &&
                  (member->master_started || !member->engine->policy->counts_started_masters);
    if (counts != member->master_counted) {
        member->master_counted = counts;
        post_master(member, counts ? +1 : -1);
        if (!counts) {
            wake_crowded_out(member->engine);
        }
    }
}

void ledger_move_master(SchedApp *member, Claim *claim)
{
    if (member->master_counted) {
        post_master(member, -1);
    }
    member->master_claim = claim;
    if (member->master_counted) {
        post_master(member, +1);
    }
}
