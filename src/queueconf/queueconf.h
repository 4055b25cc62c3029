/*
 * Either scheduler's settings, made into the plan that the engine takes. This is the one validator
 * of a start, a refresh and `weft check`.
 *
 *   capacity/, fair/   the readers of the two schedulers' files
 *   labels, names      what both read alike
 *   placement          which queue a submission goes to
 *   rights             what the queues' access lists allow
 *   written            Capacity's settings as they were written, for reports
 */
#pragma once

#include "conf/conf.h"
#include "sched/cluster.h"

/*
 * Builds the plan from `conf`, which was loaded for ROLE_RESOURCEMANAGER; the plan keeps a
 * reference to it. With no capacity-scheduler.xml there is one queue, root.default. It blocks: it
 * reads the Fair Scheduler's allocation file, or mapping rules that are in a file of their own.
 *
 * `findings`, unless NULL, is given every error and warning, those of `conf` first. If there is an
 * error, this fails with ERROR_CONFIG and a line "FILE:LINE: SETTING: cause" for each.
 */
QueuePlan *queueconf_load(Conf *conf, Findings *findings, GError **error);

/* What a ResourceManager on `conf` gives its cluster beside the plan. */
ClusterConfig queueconf_cluster_config(const Conf *conf);

/* What a plan was built from. It lives as long as the plan. */
typedef struct {
    Conf *conf;
    const char *stamp; /* of the queues' file, as it was read; NULL if there was none */
    bool follows_file; /* the queues are to be loaded again whenever that file changes */
} PlanOrigin;

PlanOrigin queueconf_origin(const QueuePlan *plan);

/* A text that changes when the queues' file does; NULL if there is none. It blocks. The caller
 * frees it. */
char *queueconf_stamp(const Conf *conf);
