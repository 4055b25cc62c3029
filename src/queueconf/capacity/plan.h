/* The Capacity Scheduler's settings, made into a plan. */
#pragma once

#include "conf/conf.h"
#include "sched/queue_spec.h"

/* Always gives a plan, which is fit for use only if `findings` has no error afterwards. */
QueuePlan *capacity_plan_read(Conf *conf, Findings *findings);
