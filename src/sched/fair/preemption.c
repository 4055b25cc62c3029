/* Whom the Fair Scheduler lets take room from whom: a leaf up to its minimum, and an application up
 * to a part of its fair share, each after it has been starved for a while. */
#include "sched/amounts.h"
#include "sched/engine/ledger.h"
#include "sched/fair/fair.h"
#include "sched/preempt/rules.h"

static const Hindrance NOTHING_HINDERS = {.kind = HINDRANCE_NONE};
static const Hindrance NO_RIGHT = {.kind = HINDRANCE_NO_RIGHT};

/* In every type that the leaf's policy compares and that `target` has; it must have one. */
static bool stays_within(const Share *leaf, const Resource *held, const Resource *more,
                         const Resource *target)
{
    bool has_any = false;
    for (int type = 0; type < fair_compared_types(leaf); type++) {
        if (target->amount[type] > 0 && more->amount[type] > 0) {
            if (held->amount[type] + more->amount[type] > target->amount[type]) {
                return false;
            }
            has_any = true;
        }
    }
    return has_any;
}

static Resource threshold_of(const Claim *claim)
{
    const Share *leaf = claim->user->share;
    Resource share = fair_share_of_app(claim);
    return amounts_scale_down(fair_compared_types(leaf), &share,
                              leaf->queue->spec->fair->fair_share_threshold);
}

static void note_hunger(Hunger *hunger, bool is_starved, uint64_t round, int64_t now)
{
    if (!is_starved || hunger->round + 1 != round || hunger->since == TIME_NEVER) {
        hunger->since = is_starved ? now : TIME_NEVER;
    }
    hunger->round = round;
}

static bool is_watched(const Claim *claim)
{
    return claim->member->asking && claim->member->stage == STAGE_ACTIVE && claim->in_headroom;
}

static void watch_leaf(Share *leaf, uint64_t round)
{
    int64_t now = leaf->partition->engine->now;
    bool any_asks = false;
    list_for_each (&leaf->queue->apps, SchedApp, in_queue, member) {
        list_for_each (&member->claims, Claim, in_member, claim) {
            if (claim->partition == leaf->partition && is_watched(claim)) {
                Resource threshold = threshold_of(claim);
                note_hunger(&claim->hunger, fair_is_below(leaf, &claim->used, &threshold), round,
                            now);
                any_asks = true;
            }
        }
    }
    Resource running = share_allocated(leaf);
    note_hunger(&leaf->hunger,
                any_asks && fair_is_below(leaf, &running, &leaf->queue->spec->fair->minimum), round,
                now);
}

static void begin_round(Partition *partition, uint64_t round)
{
    for (const Queue *queue = partition->root->queue; queue != NULL; queue = queue_next(queue)) {
        if (!list_is_empty(&queue->apps)) {
            watch_leaf(queue_share(queue, partition->index), round);
        }
    }
}

static bool is_busy(const Partition *partition)
{
    Resource running = share_allocated(partition->root);
    return amounts_dominant_share(RESOURCE_FIRST_CUSTOM, &running, &partition->capacity) >
           partition->engine->plan->preemption.utilization_threshold;
}

static int64_t ripens_at(const Hunger *hunger, int64_t timeout_ms, int64_t now)
{
    return time_after(hunger->round > 0 ? MIN(hunger->since, now) : now, timeout_ms);
}

static bool is_ripe(const Claim *claim)
{
    const FairQueueSpec *spec = claim->member->queue->spec->fair;
    int64_t now = claim->member->engine->now;
    return now >= ripens_at(&claim->user->share->hunger, spec->min_share_timeout_ms, now) ||
           now >= ripens_at(&claim->hunger, spec->fair_share_timeout_ms, now);
}

static int64_t timeout_from(const Hunger *hunger, int64_t timeout_ms, int64_t from)
{
    int64_t ripe = hunger->round > 0 ? time_after(hunger->since, timeout_ms) : TIME_NEVER;
    return ripe >= from ? ripe : TIME_NEVER;
}

static int64_t next_timeout(const Claim *claim, int64_t from)
{
    if (!is_watched(claim)) {
        return TIME_NEVER;
    }
    const FairQueueSpec *spec = claim->member->queue->spec->fair;
    int64_t of_leaf = timeout_from(&claim->user->share->hunger, spec->min_share_timeout_ms, from);
    int64_t of_app = timeout_from(&claim->hunger, spec->fair_share_timeout_ms, from);
    return MIN(of_leaf, of_app);
}

static Hindrance check_timing(const Suit *suit)
{
    const Claim *claim = suit->bid->claim;
    const Queue *leaf = claim->member->queue;
    bool for_minimum = suit->rule == RULE_MIN_SHARE;
    const char *setting = for_minimum ? "minSharePreemptionTimeout" : "fairSharePreemptionTimeout";
    int64_t timeout_ms = for_minimum ? leaf->spec->fair->min_share_timeout_ms
                                     : leaf->spec->fair->fair_share_timeout_ms;
    if (timeout_ms == TIME_NEVER) {
        return (Hindrance){HINDRANCE_NEVER, leaf, setting, 0};
    }
    if (!is_busy(claim->partition)) {
        return (Hindrance){HINDRANCE_IDLE, NULL,
                           "yarn.scheduler.fair.preemption.cluster-utilization-threshold", 0};
    }
    const Hunger *hunger = for_minimum ? &claim->user->share->hunger : &claim->hunger;
    int64_t now = claim->member->engine->now;
    int64_t ripe = ripens_at(hunger, timeout_ms, now);
    return now < ripe ? (Hindrance){HINDRANCE_TOO_SOON, leaf, setting, ripe} : NOTHING_HINDERS;
}

static Hindrance claims(const Suit *suit)
{
    const Claim *claim = suit->bid->claim;
    const Share *leaf = claim->user->share;
    bool for_minimum = suit->rule == RULE_MIN_SHARE;
    Resource held = for_minimum ? ledger_outlook_of_share(leaf) : ledger_outlook_of_claim(claim);
    Resource target = for_minimum ? leaf->queue->spec->fair->minimum : threshold_of(claim);
    if (stays_within(leaf, &held, suit->bid->ask->size, &target)) {
        return suit->is_due ? NOTHING_HINDERS : check_timing(suit);
    }
    Resource share = fair_share_of_app(claim);
    if (!for_minimum && stays_within(leaf, &held, suit->bid->ask->size, &share)) {
        return (Hindrance){HINDRANCE_OVERSHOOT, leaf->queue, "fairSharePreemptionThreshold", 0};
    }
    return NO_RIGHT;
}

/* A leaf's minimum is safe from other leaves, or they would take it from each other in turn. */
static bool can_spare(const Suit *suit, const Stake *stake)
{
    const Share *leaf = stake->claim->user->share;
    Resource left = ledger_outlook_of_claim(stake->claim);
    resource_subtract(&left, stake->size);
    Resource share = fair_share_of_app(stake->claim);
    if (fair_is_below(leaf, &left, &share)) {
        return false;
    }
    if (leaf == suit->bid->claim->user->share) {
        return suit->rule == RULE_FAIR_SHARE;
    }
    left = ledger_outlook_of_giver(leaf, suit->is_due);
    resource_subtract(&left, stake->size);
    return !fair_is_below(leaf, &left, &leaf->queue->spec->fair->minimum);
}

static Hindrance yields(const Suit *suit, const Stake *stake)
{
    const Queue *leaf = stake->claim->member->queue;
    if (!can_spare(suit, stake) || (stake->is_master && leaf->spec->fair->spares_masters)) {
        return NO_RIGHT;
    }
    if (leaf->spec->preemption_disabled) {
        return (Hindrance){HINDRANCE_PROTECTED, leaf, leaf->spec->protection_setting, 0};
    }
    return NOTHING_HINDERS;
}

const PreemptionRules FAIR_PREEMPTION = {
    .first = RULE_MIN_SHARE,
    .last = RULE_FAIR_SHARE,
    .switch_setting = "yarn.scheduler.fair.preemption",
    .begin_round = begin_round,
    .is_ripe = is_ripe,
    .next_timeout = next_timeout,
    .claims = claims,
    .yields = yields,
};
