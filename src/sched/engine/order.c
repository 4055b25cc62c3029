#include "sched/engine/order.h"

#include "sched/engine/demand.h"
#include "sched/policy.h"

static bool is_contending(const Contender *contender)
{
    return !contender->blocked && contender->ready.count > 0;
}

static void withdraw(Contender *contender)
{
    heap_remove(&contender->parent->ready, &contender->place);
}

static const HeapKey *first_key(const Contender *contender)
{
    return &contender->ready.items[0]->key;
}

static void enrol(Contender *contender, HeapKey rank)
{
    bool borrows = first_key(contender)->part[0] > 0;
    heap_put(&contender->parent->ready, &contender->place, order_key(borrows, rank));
}

Bid *order_first(const Partition *partition)
{
    const Share *share = partition->root;
    if (!is_contending(&share->contender)) {
        return NULL;
    }
    while (!share->queue->spec->is_leaf) {
        share = heap_first(&share->contender.ready, Share, contender.place);
    }
    const UserShare *user = heap_first(&share->contender.ready, UserShare, contender.place);
    const Claim *claim = heap_first(&user->contender.ready, Claim, contender.place);
    return heap_first(&claim->contender.ready, Bid, place);
}

static void update_shares(Share *share)
{
    for (; share != NULL; share = share->parent) {
        share->contender.blocked = false;
        share->holder = NULL;
        if (share->parent == NULL) {
            partition_stir(share->partition);
            break;
        }
        if (is_contending(&share->contender)) {
            enrol(&share->contender, share->partition->engine->policy->rank_queue(share));
        } else {
            withdraw(&share->contender);
        }
    }
}

static void update_user(UserShare *user)
{
    user->share->queue->limited_users -= user->contender.blocked;
    user->contender.blocked = false;
    heap_remove(&user->share->limited_users, &user->among_limited);
    if (is_contending(&user->contender)) {
        heap_put(&user->share->contender.ready, &user->contender.place,
                 *first_key(&user->contender));
    } else {
        withdraw(&user->contender);
    }
    update_shares(user->share);
}

void order_update(Claim *claim)
{
    if (is_contending(&claim->contender)) {
        enrol(&claim->contender, claim->member->engine->policy->rank_app(claim));
    } else {
        withdraw(&claim->contender);
    }
    update_user(claim->user);
}

void order_update_all(SchedApp *member)
{
    list_for_each (&member->claims, Claim, in_member, claim) {
        order_update(claim);
    }
}

/* An application's key may count what it holds in all partitions. */
void order_update_usage(Claim *claim)
{
    order_update(claim);
    if (claim->member->queue->spec->order == ORDER_FIFO) {
        return;
    }
    list_for_each (&claim->member->claims, Claim, in_member, other) {
        if (other != claim && is_contending(&other->contender)) {
            order_update(other);
        }
    }
}

void order_block_share(Share *share, App *holder)
{
    share->contender.blocked = true;
    share->holder = holder;
    if (share->parent != NULL) {
        withdraw(&share->contender);
        update_shares(share->parent);
    }
}

void order_block_user(UserShare *user)
{
    user->share->queue->limited_users++;
    user->contender.blocked = true;
    withdraw(&user->contender);
    heap_put(&user->share->limited_users, &user->among_limited,
             (HeapKey){{user->share->partition->engine->policy->user_height(user)}});
    update_shares(user->share);
}

void order_review_users(Share *leaf)
{
    /* An unsettled partition reviews them when it settles. */
    if (leaf->limited_users.count == 0 || leaf->partition->unsettled) {
        return;
    }
    double bar = leaf->partition->engine->policy->user_bar(leaf);
    for (UserShare *user;
         (user = heap_first(&leaf->limited_users, UserShare, among_limited)) != NULL &&
         user->among_limited.key.part[0] <= bar;) {
        update_user(user);
    }
}

/*
 * Where several types count, the keys of users and applications may be fractions of the partition.
 */
static void follow_proportions(Share *leaf)
{
    for (UserShare *user;
         (user = heap_first(&leaf->limited_users, UserShare, among_limited)) != NULL;) {
        update_user(user);
    }
    if (leaf->queue->spec->order != ORDER_DRF || leaf->contender.ready.count == 0) {
        return;
    }
    list_for_each (&leaf->queue->apps, SchedApp, in_queue, member) {
        if (member->asking) {
            order_update_all(member);
        }
    }
}

void order_follow_shares(Share *leaf)
{
    if (leaf->partition->engine->counted > 1) {
        follow_proportions(leaf);
    }
    order_review_users(leaf);
    update_shares(leaf);
}
