/* Whose containers a suit would take. Nothing here leaves a change behind. */
#pragma once

#include "sched/preempt/rules.h"

/* From the best to the worst. */
typedef enum {
    HARM_BORROWERS, /* only containers that had borrowed their room */
    HARM_TASKS,
    HARM_MASTERS,
} Harm;

/* How readily a container's owner is made to yield. */
typedef struct {
    HeapKey queue; /* the least yields first */
    HeapKey app;   /* the policy's rank, of which the greatest yields first */
} Standing;

typedef struct {
    Harm harm;
    HeapKey amounts;  /* of masters, of room that was not borrowed, and of all room */
    Standing dearest; /* of the victim that would yield last */
    double work;      /* that is lost */
} Cost;

bool cost_is_less(const Cost *a, const Cost *b);

/*
 * Fills `victims` with the cheapest containers of the node after whose end the suit's ask is
 * admissible and fits there, beside those of the node's evictions; or returns false. `among`,
 * unless NULL, holds the only ones that may be taken.
 */
bool victims_choose(const Suit *suit, SchedNode *node, const GPtrArray *among, GPtrArray *victims,
                    Cost *cost);

/* For an eviction that is due, and has been cancelled: whether its suit still holds, and which of
 * the warned must then go for the ask to be granted at once. */
bool victims_confirm(const Suit *suit, SchedNode *node, const GPtrArray *warned,
                     GPtrArray *victims);

/* Whether the limits that refuse the ask, if any, are ones that victims of the rule could lift. */
bool victims_could_admit(const Suit *suit);

/* Whether any application in the partition could lose even the smallest container to the suit, and
 * if none could, the most telling cause. It looks at each application once. */
Hindrance victims_survey(const Suit *suit);
