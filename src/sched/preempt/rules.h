/*
 * What the planner asks of a policy: who may take room, and from whom. Both are judged by the
 * outlook, which is what each will hold when every eviction has been carried out. Nobody may claim
 * beyond their entitlement and nobody yields below it, so with steady demand the kills stop.
 */
#pragma once

#include "sched/policy.h"

/* One more container for a bid, by one rule. */
typedef struct {
    Bid *bid;
    PreemptionRule rule;
    bool is_due; /* its eviction is being carried out, so pace and delays no longer count */
} Suit;

/* A container, or the least that one could be, as something to take. */
typedef struct {
    const Claim *claim;
    const Resource *size;
    bool is_master;
    unsigned lacking; /* a bit for each type that the suit is short of */
} Stake;

/* What stands in the way. For an explanation, a later kind says more than an earlier one. */
typedef struct {
    enum {
        HINDRANCE_NONE,
        HINDRANCE_NO_RIGHT,  /* the claimant has its due, or the victim no more than its own */
        HINDRANCE_OVERSHOOT, /* the claimant lacks its due, but may not claim this much of it */
        HINDRANCE_NEVER,     /* no timeout is set */
        HINDRANCE_IDLE,      /* too little of the cluster or the queue is in use */
        HINDRANCE_TOO_SOON,
        HINDRANCE_PACE, /* as much is under way as may be at once */
        HINDRANCE_DEAD_ZONE,
        HINDRANCE_PROTECTED,
    } kind;
    const Queue *queue;
    const char *setting;
    int64_t until; /* for HINDRANCE_TOO_SOON */
} Hindrance;

struct PreemptionRules {
    PreemptionRule first; /* they are tried in the order of the enumeration */
    PreemptionRule last;
    const char *switch_setting;

    /*
     * Brings up to date what only rounds need. Rounds that follow each other have numbers that do.
     */
    void (*begin_round)(Partition *partition, uint64_t round);
    /* False if it is too soon for any suit of the claim. NULL is always true. */
    bool (*is_ripe)(const Claim *claim);
    /* See cluster_next_starvation_timeout(). NULL where there are none. */
    int64_t (*next_timeout)(const Claim *claim, int64_t from);

    Hindrance (*claims)(const Suit *suit);
    Hindrance (*yields)(const Suit *suit, const Stake *stake);
};

extern const PreemptionRules CAPACITY_PREEMPTION;
extern const PreemptionRules FAIR_PREEMPTION;

/* Whether a rule takes only from the claimant's own leaf. */
static inline bool rule_is_within_leaf(PreemptionRule rule)
{
    return rule == RULE_USER_LIMIT || rule == RULE_APP_PRIORITY;
}
