/* What the Capacity Scheduler's limits have in common. */
#pragma once

#include "sched/policy.h"

/* The most that the leaf could hold, given its own maximum, its ancestors', and what others hold.
 */
Resource capacity_reach(const Share *leaf);

/* The limit of a user of this weight. */
Resource capacity_user_limit(const Share *leaf, double weight);

/* What the limit of a user of weight 1 comes to when nobody else asks. */
Resource capacity_user_ceiling(const Share *leaf);

/* The largest fraction of the share's partition that `amount` is in any type that counts. */
double capacity_fraction(const Share *share, const Resource *amount);
