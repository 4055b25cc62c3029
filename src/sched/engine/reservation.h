/*
 * A node can be kept for one ask that does not fit on it yet, so that smaller asks do not take its
 * room piece by piece. It is charged like a container, and lasts only while the ask could still be
 * admitted there.
 */
#pragma once

#include "sched/engine/demand.h"

void reservation_make(Ask *ask, SchedNode *node);

/* Does nothing to a node that is not reserved. */
void reservation_cancel(SchedNode *node);

/* Cancels the ask's newest reservations, until it has at most `count`. */
void reservation_trim(Ask *ask, int32_t count);
void reservation_cancel_all(SchedApp *member);
