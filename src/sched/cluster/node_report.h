/*
 * Reconciles what a node says that it has with what the cluster has granted there.
 *
 * A node lists a container until it is told to forget it. So its orders follow from the list alone,
 * and a reply that is lost does no harm: what runs and should not is to be stopped, and what has
 * ended and is known to its master may be forgotten.
 */
#pragma once

#include "sched/cluster/state.h"

void node_report_heartbeat(Cluster *cluster, Node *node, const NodeStatus *status);
void node_report_registration(Cluster *cluster, Node *node, const NodeRegistration *registration);
