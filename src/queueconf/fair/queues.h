/* Queues' specs, from what the allocation file declares, its defaults, and inheritance. */
#pragma once

#include "queueconf/fair/allocations.h"

/* The whole tree. As in Hadoop, a queue whose policy cannot be had is left out, with a warning. */
QueueSpec *fair_queues_build(const Allocations *allocations, Findings *findings);

/* A QueuePlan's `derive`. */
QueueSpec *fair_queues_derive(const QueuePlan *plan, const QueueSpec *parent, const char *name,
                              bool is_leaf, GError **error);
