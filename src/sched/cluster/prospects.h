/* What preemption will do for an ask that waits, in words. */
#pragma once

#include "sched/cluster/state.h"

/* When room will come for the bid, or what prevents that; NULL if it has no right to any. */
const char *prospects_explain(const Cluster *cluster, Bid *bid, Arena *arena);
