/* The nodes' life cycle: registration, health, liveness, draining and leaving. */
#pragma once

#include "sched/cluster/state.h"

void nodes_init(Cluster *cluster);

/* Every application must have been forgotten. */
void nodes_clear(Cluster *cluster);

/* When nodes_check() next has something to do, or TIME_NEVER. */
int64_t nodes_next_check(const Cluster *cluster);

/* Closes the nodes that have fallen silent, expires those that have stayed so, and forgets the
 * inactive ones that are beyond the limit. */
void nodes_check(Cluster *cluster);
