/* Preemption as applications see it: warnings and kills. */
#pragma once

#include "sched/cluster/state.h"

/* When preemption_tick() next has something to do, or TIME_NEVER. */
int64_t preemption_next_tick(const Cluster *cluster);

/* Carries out evictions that are due, and goes on planning. */
void preemption_tick(Cluster *cluster);

/* Fills in the news of which containers are to be killed. */
void preemption_warn(const App *app, Arena *arena, MasterNews *news);
