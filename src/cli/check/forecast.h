/* What each queue would get of a cluster that is only described, worked out by the real engine. */
#pragma once

#include "cli/node_batches.h"
#include "sched/cluster.h"

#include <jansson.h>

/* A cluster of these NodeBatches. Takes the plan. */
Cluster *forecast_new(const Conf *conf, QueuePlan *plan, const GArray *batches, GError **error);

/* Its queues, as a table after a blank line, or as a new array. */
void forecast_print(Cluster *cluster);
json_t *forecast_json(Cluster *cluster);
