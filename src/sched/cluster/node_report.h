/*
 * Reconciles what a node says that it has with what the cluster has granted there.
 *
 * A node lists every container that runs at each heartbeat, so which to stop follows from that list
 * alone. It lists an end once, and again only when it registers, until it is told that the master
 * has acknowledged it.
 */
#pragma once

#include "sched/cluster/state.h"

void node_report_heartbeat(Cluster *cluster, Node *node, const NodeStatus *status);
void node_report_registration(Cluster *cluster, Node *node, const NodeRegistration *registration);
