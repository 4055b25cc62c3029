/* Labels: which exist, and which nodes have them. */
#pragma once

#include "sched/cluster/state.h"

/* Gives the node those of the NULL-terminated labels that exist. NULL is none. */
void labels_put_on_node(Cluster *cluster, Node *node, const char *const *labels);

/* To be called when the plan's merges or tags may have changed. */
void labels_follow_catalogue(Cluster *cluster);
