/* Puts a refusal into words. It adds no reasoning of its own. */
#pragma once

#include "sched/cluster/state.h"
#include "sched/engine/admission.h"

/*
 * Adds to a Wait why it waits in the claim's partition; what waits must be there already. The first
 * reason sets all its members, and any other only lengthens its text. The strings are in the arena.
 */
void wording_add(const Cluster *cluster, const Claim *claim, const Refusal *refusal, Arena *arena,
                 Wait *wait);
