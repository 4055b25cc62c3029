/* The search of a round's nodes for the one where a suit costs least. It can pause at any node. */
#pragma once

#include "sched/preempt/victims.h"

/* The nodes as they were when the round first needed them. One search begins where the last ended,
 * which spreads the kills, and keeps a round from looking at the same barren nodes again and again.
 */
typedef struct {
    GPtrArray *nodes; /* of Node, each with a reference */
    guint next;
} Circuit;

typedef struct {
    Harm tolerated; /* a worse node is taken only when all have been seen */
    guint seen;
    int found;
    Node *best;
    Cost best_cost;
} Search;

void circuit_init(Circuit *circuit, const Engine *engine);
void circuit_clear(Circuit *circuit);

/*
 * Goes on until it is over, and then returns true, with `best` NULL if no node will do; or until it
 * has used up *work, which counts the containers that it looks at.
 */
bool search_go_on(Search *search, Circuit *circuit, const Suit *suit, int64_t *work);

/* Whether an eviction for the suit may be made on the node at all. */
bool search_may_use(const Suit *suit, const SchedNode *node);
