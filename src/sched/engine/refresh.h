#pragma once

#include "sched/engine/engine.h"

/*
 * Puts a new plan in force, whole or not at all, and takes it either way. Queues keep what runs in
 * them. The caller then has the nodes follow the merges and tags: see relabel.h.
 */
bool engine_refresh(Engine *engine, QueuePlan *plan, GError **error);
