/*
 * Reads capacity-scheduler.xml.
 *
 *   plan                      the whole, and the settings of the cluster
 *   source, settings          the properties, indexed; the table of a queue's settings
 *   tree, templates           the queues that are listed; those that are made on demand
 *   draft, queue_reader       where one queue's settings are looked for; reading them, with:
 *   shares, portions            its guarantee and maximum, and their notations
 *   queue_limits, access        its limits; its access lists and labels
 *   preemption                  its protection, and the cluster's monitors
 *   siblings                  whether the guarantees of a parent's children fit together
 *   rules, rules_json         mapping rules
 *   placement, target         applying them; which leaf a rule's path stands for
 *   strays, surprises         settings that have no effect; limits that mislead
 *   written                   see queueconf/written.h
 */
#pragma once

#include "conf/conf.h"
#include "queueconf/placement.h"
#include "sched/queue_spec.h"

/* Always gives a plan, which is fit for use only if `findings` has no error afterwards. */
QueuePlan *capacity_plan_read(Conf *conf, Findings *findings);

/* Its side of queueconf/placement.h, which has the contracts. */
char *capacity_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error);
bool capacity_workflow_priority(const QueuePlan *plan, const Queue *queue, const char *const *tags,
                                int32_t *priority);
