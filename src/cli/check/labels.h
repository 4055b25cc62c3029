/* What `weft check` says of labels, beyond what reading the queues has found. */
#pragma once

#include "conf/conf.h"
#include "sched/queue_spec.h"

/* It reads the label store too, if that is on this machine, and changes nothing in it. */
void check_labels(const Conf *conf, const QueuePlan *plan, Findings *findings);
