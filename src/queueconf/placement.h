/* What the operator's mappings make of a submission. These do no I/O, and change nothing. */
#pragma once

#include "conf/conf.h"
#include "sched/cluster.h"

typedef struct {
    const char *user;
    const char *const *groups; /* the primary one first, and NULL last */
    const char *name;          /* of the application */
    const char *queue;         /* that it asked for; NULL or "" for "default" */
} Applicant;

/*
 * The name to give cluster_submit(): what the first mapping rule that decides says, or else the
 * queue that was asked for. Fails with ERROR_DENIED if a rule rejects the application. The
 * cluster's plan is one of queueconf_load()'s. The caller frees the name.
 */
char *placement_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error);

/*
 * If workflow-priority-mappings gives a priority to an application with these NULL-terminated
 * `tags` in `queue`, sets *priority and returns true. The caller still caps it and checks the
 * right.
 */
bool placement_workflow_priority(const QueuePlan *plan, const Queue *queue, const char *const *tags,
                                 int32_t *priority);

/* A master's expression: its own, else the configured one, else its application's. Those that are
 * given, and the result, may be NULL. */
const char *placement_master_label(const Conf *conf, const char *own, const char *of_app);
