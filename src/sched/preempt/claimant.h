/* An application's turn in a round, in one partition: each of its asks, under each rule. */
#pragma once

#include "sched/preempt/victims.h"

typedef struct {
    AppId app;
    char *partition;
    GArray *asks; /* their keys, the most urgent first; NULL until its first turn */
    guint ask;
    PreemptionRule rule;
    bool is_surveyed; /* it has been checked that the present ask and rule have any hope */
    Harm tolerated;
    HeapItem place;
} Claimant;

/* Puts in the heap one for each active application and partition where it has asked for more. */
void claimant_gather(const Engine *engine, Heap *claimants);
void claimant_free(Claimant *claimant);

/* Queues below their guarantee go first, by priority and then by how little of it they have. Within
 * a queue the order is the policy's. */
void claimant_enrol(Claimant *claimant, const Claim *claim, Heap *claimants);

/* Its present ask and rule. Returns false if it has none left. */
bool claimant_suit(Claimant *claimant, const Engine *engine, Suit *suit);

/* Goes on to the next rule, or after the last to the next ask. */
void claimant_try_next(Claimant *claimant, const Engine *engine);
