/* What the configuration says of preemption. Each queue's own settings are in its QueueSpec. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* By which right an ask takes room from others. */
typedef enum {
    /* Capacity's. */
    RULE_GUARANTEE,
    RULE_QUEUE_PRIORITY,
    RULE_PARENT_SHARE,
    RULE_BALANCE,
    RULE_USER_LIMIT,
    RULE_APP_PRIORITY,
    /* Fair's. */
    RULE_MIN_SHARE,
    RULE_FAIR_SHARE,
    RULE_COUNT,
} PreemptionRule;

/* Fractions are from 0 to 1, but for the dead zone, which may be more. */
typedef struct {
    bool enabled;
    bool observe_only;
    int64_t interval_ms; /* between rounds; positive */
    int64_t grace_ms;    /* from the warning to the kill */

    /* Capacity's. */
    double round_fraction;     /* total_preemption_per_round */
    double dead_zone;          /* max_ignored_over_capacity */
    double termination_factor; /* natural_termination_factor */
    bool conservative_drf;
    /*
     * Either setting on reserved containers: one that passes the guarantee may take smaller ones.
     */
    bool for_large_containers;
    bool balances; /* preemption-to-balance-queue-after-satisfied */
    int64_t balance_grace_ms;
    bool by_queue_priority; /* underutilized-preemption */
    int64_t queue_priority_delay_ms;
    bool within_queues; /* intra-queue-preemption.enabled, whose settings follow */
    bool priority_first;
    bool intra_conservative_drf;
    double intra_threshold; /* minimum-threshold */
    double intra_fraction;  /* max-allowable-limit */

    /* Fair's. */
    double utilization_threshold;
} PreemptionPlan;

/* A name for programs to match on, such as "fair-share". */
const char *preemption_rule_name(PreemptionRule rule);
