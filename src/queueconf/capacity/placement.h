/* The Capacity Scheduler's side of queueconf/placement.h, which has the contracts. */
#pragma once

#include "queueconf/placement.h"

char *capacity_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error);
bool capacity_workflow_priority(const QueuePlan *plan, const Queue *queue, const char *const *tags,
                                int32_t *priority);
