/* Whom the Capacity Scheduler lets take room from whom: between queues, and within a leaf. */
#include "sched/amounts.h"
#include "sched/capacity/capacity.h"
#include "sched/engine/ledger.h"
#include "sched/preempt/rules.h"

#define PREEMPTION "yarn.resourcemanager.monitor.capacity.preemption."

static const Hindrance NOTHING_HINDERS = {.kind = HINDRANCE_NONE};
static const Hindrance NO_RIGHT = {.kind = HINDRANCE_NO_RIGHT};

static const PreemptionPlan *plan_of(const Share *share)
{
    return &share->partition->engine->plan->preemption;
}

static int counted_types(const Share *share)
{
    return share->partition->engine->counted;
}

static void begin_round(Partition *partition, uint64_t round G_GNUC_UNUSED)
{
    if (partition->root->container_count > 0) {
        capacity_balance(partition);
    }
}

/* ---- Between queues ---- */

static bool goes_by_balance(PreemptionRule rule)
{
    return rule == RULE_PARENT_SHARE || rule == RULE_BALANCE;
}

static Resource entitlement(const Share *share, bool by_balance)
{
    return by_balance ? resource_max(&share->balance, &share->guarantee) : share->guarantee;
}

/* As in Hadoop, only a leaf's claim ends at its guarantee. A parent's ends at its balance. */
static bool is_entitled(const Share *share, const Suit *suit, bool may_pass)
{
    const Resource *size = suit->bid->ask->size;
    Resource held = ledger_outlook_of_share(share);
    Resource entitled =
        entitlement(share, goes_by_balance(suit->rule) || !share->queue->spec->is_leaf);
    for (int type = 0; type < counted_types(share); type++) {
        int64_t needed = may_pass ? MIN(size->amount[type], 1) : size->amount[type];
        if (needed > 0 && held.amount[type] + needed > entitled.amount[type]) {
            return false;
        }
    }
    return true;
}

/* Whether the container that takes a queue past its guarantee may take the stake's room. Unless a
 * setting allows more, it may only displace one of its own size or larger. */
static bool may_pass_guarantee(const Suit *suit, const Stake *stake)
{
    const Share *leaf = suit->bid->claim->user->share;
    return suit->rule == RULE_QUEUE_PRIORITY ||
           (suit->rule == RULE_GUARANTEE &&
            (plan_of(leaf)->for_large_containers ||
             amounts_fit(counted_types(leaf), suit->bid->ask->size, stake->size)));
}

/* In a type that the suit lacks, what is left must reach the floor; if conservative, in memory and
 * vcores as well. */
static bool stays_above(const Share *share, const Resource *held, const Resource *floor,
                        const Stake *stake, bool is_conservative)
{
    bool in_any = false;
    for (int type = 0; type < counted_types(share); type++) {
        int64_t size = stake->size->amount[type];
        bool stays = size > 0 && held->amount[type] - size >= floor->amount[type];
        if (!stays && is_conservative && type < RESOURCE_FIRST_CUSTOM) {
            return false;
        }
        in_any |= stays && (stake->lacking >> (unsigned)type & 1U) != 0;
    }
    return in_any;
}

static bool may_shrink(const Share *share, const Suit *suit, const Stake *stake)
{
    Resource held = ledger_outlook_of_giver(share, suit->is_due);
    Resource entitled = entitlement(share, goes_by_balance(suit->rule));
    return stays_above(share, &held, &entitled, stake, plan_of(share)->conservative_drf);
}

static int depth_of(const Share *share)
{
    int depth = 0;
    for (; share->parent != NULL; share = share->parent) {
        depth++;
    }
    return depth;
}

/* `taker` and `giver` are siblings. */
static bool rule_reaches(PreemptionRule rule, const Share *taker, const Share *giver)
{
    if (rule == RULE_QUEUE_PRIORITY) {
        return taker->parent->queue->spec->order == ORDER_QUEUE_PRIORITY &&
               taker->queue->spec->priority > giver->queue->spec->priority;
    }
    return rule != RULE_PARENT_SHARE || !taker->queue->spec->is_leaf;
}

/* Room crosses from one branch to another only if every queue on the way up has more than its due,
 * and every queue on the way down has less. */
static bool may_cross(const Suit *suit, const Stake *stake, bool may_pass)
{
    const Share *taker = suit->bid->claim->user->share;
    const Share *giver = stake->claim->user->share;
    const Share *top_taker = NULL;
    const Share *top_giver = NULL;
    for (int lead = depth_of(giver) - depth_of(taker); taker != giver;) {
        if (lead >= 0 ? !may_shrink(giver, suit, stake) : !is_entitled(taker, suit, may_pass)) {
            return false;
        }
        if (lead >= 0) {
            top_giver = giver;
            giver = giver->parent;
            lead--;
        } else {
            top_taker = taker;
            taker = taker->parent;
            lead++;
        }
    }
    return top_taker != NULL && top_giver != NULL && rule_reaches(suit->rule, top_taker, top_giver);
}

static bool is_in_dead_zone(const Share *leaf)
{
    for (int type = 0; type < counted_types(leaf); type++) {
        double zone = (double)leaf->guarantee.amount[type] * (1 + plan_of(leaf)->dead_zone);
        if (leaf->used.amount[type] - leaf->reserved.amount[type] > amount_floor(zone)) {
            return false;
        }
    }
    return true;
}

static Hindrance yields_to_queue(const Suit *suit, const Stake *stake)
{
    const Share *leaf = stake->claim->user->share;
    const QueueSpec *spec = leaf->queue->spec;
    bool may_pass = may_pass_guarantee(suit, stake);
    if (!may_cross(suit, stake, may_pass)) {
        bool is_too_large =
            !may_pass && suit->rule == RULE_GUARANTEE && may_cross(suit, stake, true);
        return is_too_large ? (Hindrance){HINDRANCE_OVERSHOOT, suit->bid->ask->member->queue,
                                          PREEMPTION "select_based_on_reserved_containers", 0}
                            : NO_RIGHT;
    }
    if (spec->preemption_disabled) {
        return (Hindrance){HINDRANCE_PROTECTED, leaf->queue, spec->protection_setting, 0};
    }
    if (!suit->is_due && suit->rule != RULE_QUEUE_PRIORITY && is_in_dead_zone(leaf)) {
        return (Hindrance){HINDRANCE_DEAD_ZONE, leaf->queue, PREEMPTION "max_ignored_over_capacity",
                           0};
    }
    return NOTHING_HINDERS;
}

/* Whether `under_way` has reached `part` of `whole`. One eviction is always allowed. */
static bool is_at_pace(const Share *share, const Resource *under_way, const Resource *whole,
                       double part)
{
    static const double ROUNDING = 1e-9;
    return part == 0 ||
           (!resource_is_zero(under_way) &&
            share_fraction(share, under_way) >= share_fraction(share, whole) * part - ROUNDING);
}

static Hindrance pace_of_partition(const Share *leaf)
{
    const Partition *partition = leaf->partition;
    if (is_at_pace(leaf, &partition->root->doomed, &partition->capacity,
                   plan_of(leaf)->round_fraction)) {
        return (Hindrance){HINDRANCE_PACE, NULL, PREEMPTION "total_preemption_per_round", 0};
    }
    return NOTHING_HINDERS;
}

/* Only a part of what a leaf is short of is under way at once, since containers also end by
 * themselves. */
static Hindrance pace_of_leaf(const Share *leaf, const Suit *suit)
{
    Resource running = share_allocated(leaf);
    Resource entitled = entitlement(leaf, goes_by_balance(suit->rule));
    Resource shortfall = resource_remainder(&entitled, &running);
    if (suit->bid->claim == suit->bid->ask->anchor) {
        shortfall = resource_min(&shortfall, &leaf->pending);
    }
    if (is_at_pace(leaf, &leaf->planned, &shortfall, plan_of(leaf)->termination_factor)) {
        return (Hindrance){HINDRANCE_PACE, NULL, PREEMPTION "natural_termination_factor", 0};
    }
    return pace_of_partition(leaf);
}

static Hindrance claims_from_queues(const Suit *suit)
{
    const Share *leaf = suit->bid->claim->user->share;
    const PreemptionPlan *plan = plan_of(leaf);
    if ((suit->rule == RULE_BALANCE && !plan->balances) ||
        (suit->rule == RULE_QUEUE_PRIORITY && !plan->by_queue_priority) ||
        (suit->rule == RULE_PARENT_SHARE && leaf->parent->parent == NULL) ||
        !is_entitled(leaf, suit, !goes_by_balance(suit->rule))) {
        return NO_RIGHT;
    }
    if (suit->is_due) {
        return NOTHING_HINDERS;
    }
    int64_t ripe = time_after(suit->bid->ask->waiting_since, plan->queue_priority_delay_ms);
    if (suit->rule == RULE_QUEUE_PRIORITY && leaf->partition->engine->now < ripe) {
        return (Hindrance){HINDRANCE_TOO_SOON, NULL,
                           "yarn.scheduler.capacity.ordering-policy.priority-utilization."
                           "underutilized-preemption.reserved-container-delay-ms",
                           ripe};
    }
    return pace_of_leaf(leaf, suit);
}

/* ---- Within a leaf ---- */

/*
 * The user's limit if the leaf were divided among all its users, whether they ask for more or not.
 */
static Resource due_of(const UserShare *user)
{
    const Share *leaf = user->share;
    const Resource *smallest = &leaf->partition->engine->config.smallest_container;
    Resource size = share_allocated(leaf);
    resource_add(&size, smallest);
    size = resource_max(&size, &leaf->guarantee);
    double part =
        MAX(leaf->queue->spec->min_user_percent / 100, amount_ratio(1, leaf->queue->users_weight));
    Resource due = amounts_scale_up(counted_types(leaf), &size, part * user->user->weight);
    return amounts_round_up(counted_types(leaf), &due, smallest);
}

static bool stays_within_due(const UserShare *user, const Resource *more)
{
    Resource held = ledger_outlook_of_user(user);
    resource_add(&held, more);
    Resource due = due_of(user);
    return amounts_fit(counted_types(user->share), &held, &due);
}

/* As in Hadoop, a user who loses a container is left with more than their limit. */
static bool stays_above_due(const Stake *stake)
{
    const UserShare *user = stake->claim->user;
    Resource held = ledger_outlook_of_user(user);
    Resource floor = due_of(user);
    Resource one = resource_filled(1);
    resource_add(&floor, &one);
    return stays_above(user->share, &held, &floor, stake,
                       plan_of(user->share)->intra_conservative_drf);
}

static bool has_right_within_leaf(const Suit *suit, const Stake *stake)
{
    const Claim *taker = suit->bid->claim;
    if (stake->is_master || stake->claim->user->share != taker->user->share) {
        return false;
    }
    if (suit->rule == RULE_APP_PRIORITY) {
        return stake->claim->member->app->priority < taker->member->app->priority &&
               (stake->claim->user == taker->user ||
                stays_within_due(taker->user, suit->bid->ask->size));
    }
    return stake->claim->user != taker->user && stays_above_due(stake);
}

static Hindrance yields_within_leaf(const Suit *suit, const Stake *stake)
{
    const Queue *leaf = stake->claim->member->queue;
    if (!has_right_within_leaf(suit, stake)) {
        return NO_RIGHT;
    }
    Protection protection = queue_spec_inner_protection(leaf->spec);
    if (protection.is_protected) {
        return (Hindrance){HINDRANCE_PROTECTED, leaf, protection.setting, 0};
    }
    return NOTHING_HINDERS;
}

static Hindrance claims_within_leaf(const Suit *suit)
{
    const UserShare *user = suit->bid->claim->user;
    const Share *leaf = user->share;
    const PreemptionPlan *plan = plan_of(leaf);
    bool has_right = suit->rule == RULE_APP_PRIORITY
                         ? plan->priority_first && leaf->queue->spec->order == ORDER_FIFO
                         : stays_within_due(user, suit->bid->ask->size);
    if (!has_right || !plan->within_queues || leaf->queue->app_count < 2) {
        return NO_RIGHT;
    }
    if (suit->is_due) {
        return NOTHING_HINDERS;
    }
    if (share_used_capacity(leaf) < plan->intra_threshold) {
        return (Hindrance){HINDRANCE_IDLE, NULL,
                           PREEMPTION "intra-queue-preemption.minimum-threshold", 0};
    }
    if (is_at_pace(leaf, &leaf->doomed, &leaf->guarantee, plan->intra_fraction)) {
        return (Hindrance){HINDRANCE_PACE, NULL,
                           PREEMPTION "intra-queue-preemption.max-allowable-limit", 0};
    }
    return pace_of_partition(leaf);
}

static Hindrance claims(const Suit *suit)
{
    return rule_is_within_leaf(suit->rule) ? claims_within_leaf(suit) : claims_from_queues(suit);
}

static Hindrance yields(const Suit *suit, const Stake *stake)
{
    return rule_is_within_leaf(suit->rule) ? yields_within_leaf(suit, stake)
                                           : yields_to_queue(suit, stake);
}

const PreemptionRules CAPACITY_PREEMPTION = {
    .first = RULE_GUARANTEE,
    .last = RULE_APP_PRIORITY,
    .switch_setting = "yarn.resourcemanager.scheduler.monitor.enable",
    .begin_round = begin_round,
    .claims = claims,
    .yields = yields,
};
