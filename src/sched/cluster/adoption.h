/*
 * The containers of an earlier ResourceManager become this one's when their node first registers.
 * One that is not adopted then is unknown, and its node is told to stop it.
 */
#pragma once

#include "sched/cluster/state.h"

/* Adopts all as running: the node's report, which is read next, ends those that have ended. */
void adoption_take_node(Cluster *cluster, Node *node, const NodeRegistration *registration);

/* Follows the node's report. Gives up the masters that were to run there, and were not listed. */
void adoption_miss_masters(Cluster *cluster, Node *node);

/* A recovered attempt's master is expected on its node, until the attempt ends. */
void adoption_expect_master(Cluster *cluster, Attempt *attempt);
void adoption_forget_master(Cluster *cluster, Attempt *attempt);

/* Whether the id is one that an earlier ResourceManager gave out. */
bool adoption_may_come(const Cluster *cluster, ContainerId id);

/* Its master has given it back before its node has registered. */
void adoption_note_release(App *app, ContainerId id);
