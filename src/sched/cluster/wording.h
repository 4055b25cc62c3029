/* Puts a refusal into words. It adds no reasoning of its own. */
#pragma once

#include "sched/cluster/state.h"
#include "sched/engine/admission.h"

/* Fills in why a Wait waits; what waits must be there already. Its strings are in the arena. */
void wording_fill(const Cluster *cluster, const App *app, const Refusal *refusal, Arena *arena,
                  Wait *wait);
