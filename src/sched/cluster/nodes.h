/* The nodes' life cycle: registration, health, liveness, draining and leaving. */
#pragma once

#include "sched/cluster/state.h"

void nodes_init(Cluster *cluster);

/* Every application must have been forgotten. */
void nodes_clear(Cluster *cluster);

/* When one of the next two has something to do, or TIME_NEVER. */
int64_t nodes_next_check(const Cluster *cluster);

/* Closes one node that has fallen silent, or else expires one that has stayed so. False if none. */
bool nodes_check_next(Cluster *cluster);

/* Forgets one inactive node, if there are more than the limit. */
bool nodes_trim_next(Cluster *cluster);
