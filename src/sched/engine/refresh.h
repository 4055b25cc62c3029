#pragma once

#include "sched/engine/engine.h"

/*
 * Puts a new plan in force, whole or not at all, and takes it either way. Queues keep what runs in
 * them. As in Hadoop, only a stopped queue may be removed or become a parent.
 */
bool engine_refresh(Engine *engine, QueuePlan *plan, GError **error);
