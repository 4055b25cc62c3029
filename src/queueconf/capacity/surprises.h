/* Advice on limits that are valid, and do not do what their author is likely to think. */
#pragma once

#include "queueconf/capacity/source.h"
#include "sched/queue_spec.h"

void surprises_report(const Pass *pass, const QueuePlan *plan);
