/* The Fair Scheduler's settings and allocation file, made into a plan. */
#pragma once

#include "conf/conf.h"
#include "sched/queue_spec.h"

/* Always gives a plan, which is fit for use only if `findings` has no error afterwards. */
QueuePlan *fair_plan_read(Conf *conf, Findings *findings);
