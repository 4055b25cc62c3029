/* Nodes that are only described, by the --nodes of `weft check` and `weft simulate`. */
#pragma once

#include "conf/conf.h"

typedef struct {
    int count;
    Resource size;
} NodeBatch;

/*
 * A NodeBatch for each "COUNTxMEMORY[,VCORES][,TYPE=AMOUNT]...". What one leaves out is what `conf`
 * gives a node. Fails with USAGE_ERROR.
 */
GArray *node_batches_parse(const GPtrArray *descriptions, const Conf *conf, GError **error);
