/*
 * Either scheduler's settings, made into the plan that the engine takes. This is the one
 * validator of a start, a refresh and `weft check`.
 */
#pragma once

#include "conf/conf.h"
#include "sched/queue_spec.h"

/*
 * Builds the plan from `conf`, which was loaded for ROLE_RESOURCEMANAGER; the plan keeps a
 * reference to it. With no capacity-scheduler.xml there is one queue, root.default. It blocks: it
 * reads the Fair Scheduler's allocation file, or mapping rules that are in a file of their own.
 *
 * `findings`, unless NULL, is given every error and warning, those of `conf` first. If there is an
 * error, this fails with ERROR_CONFIG and a line "FILE:LINE: SETTING: cause" for each.
 */
QueuePlan *queueconf_load(Conf *conf, Findings *findings, GError **error);
