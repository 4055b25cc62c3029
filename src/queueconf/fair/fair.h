/*
 * Reads the Fair Scheduler's settings and allocation file.
 *
 *   plan                the whole, and the settings in yarn-site.xml
 *   allocations         what the file declares
 *   elements, amounts   the table of its elements; its notations of resources
 *   queues              their specs, with defaults and inheritance
 *   rules, placement    placement rules; applying them
 */
#pragma once

#include "conf/conf.h"
#include "queueconf/placement.h"
#include "sched/queue_spec.h"

/* Always gives a plan, which is fit for use only if `findings` has no error afterwards. */
QueuePlan *fair_plan_read(Conf *conf, Findings *findings);

/* Its side of queueconf/placement.h. It gives a full path. */
char *fair_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error);
