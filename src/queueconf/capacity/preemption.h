/* The Capacity Scheduler's monitors, and what it is told of preemption. */
#pragma once

#include "queueconf/capacity/draft.h"

/* The settings for the whole cluster. A monitor policy that is not known is an error. */
PreemptionPlan preemption_read_plan(const Pass *pass);

/* Fills in whether the queue is safe from each kind of preemption, and by which setting. */
void preemption_read_protection(const Draft *draft);

/* Whether QueueConfigurationAutoRefreshPolicy is to run. */
bool monitors_refresh_queues(const Conf *conf);
