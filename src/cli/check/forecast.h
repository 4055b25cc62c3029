/* What each queue would get of a cluster that is only described, worked out by the real engine. */
#pragma once

#include "conf/conf.h"
#include "sched/queue_spec.h"

typedef struct {
    int count;
    Resource size;
} NodeBatch;

/*
 * A NodeBatch for each "COUNTxMEMORY[,VCORES][,TYPE=AMOUNT]...". What one leaves out is what `conf`
 * gives a node. Fails with USAGE_ERROR.
 */
GArray *forecast_parse_nodes(const GPtrArray *descriptions, const Conf *conf, GError **error);

/* Takes the plan. */
bool forecast_print(const Conf *conf, QueuePlan *plan, const GArray *batches, GError **error);
