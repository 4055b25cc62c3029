/* Which queues come first, as claimants, and last, as victims. */
#pragma once

#include "sched/policy.h"

/* The queue just below the root that the leaf is in, which may be the leaf. */
const Share *precedence_branch(const Share *leaf);

/* The topmost priority on the way to the leaf that is set, under a parent that heeds it; or 0. */
double precedence_priority(const Share *leaf);

/* Its outlook as a multiple of its guarantee. With no guarantee it is more than any with one. */
double precedence_use(const Share *share);
