/*
 * `weft check` asks each part of the daemons what it would say of a configuration.
 *
 *   check             those questions
 *   ha, labels, web   what no daemon's start would find, or not all at once
 *   forecast          what each queue would get of the nodes in --nodes
 */
#pragma once

#include "conf/conf.h"
#include "sched/queue_spec.h"

/* How each remark begins that is about a return to Hadoop. */
#define GOING_BACK "before going back to Hadoop, "

/* Adds all that it finds. Returns the queues, if `roles` have any and they are sound. It blocks. */
QueuePlan *check_configuration(Conf *conf, Role roles, Findings *findings);
