/* The steps of a NodeManager's start that concern its GPUs and cgroups. They block. */
#pragma once

#include "nm/daemon.h"

/*
 * Finds the GPUs and adds them to the capacity, opens the hierarchy, and tries a cgroup in it. It
 * comes before the daemon gives up root, and starts no thread.
 */
bool isolation_set_up(NodeManager *nm, GError **error);

/*
 * Empties and removes the cgroups of containers that the node does not have, unless another
 * NodeManager uses the hierarchy too. It comes after recovery.
 */
void isolation_sweep(NodeManager *nm);

/* After the containers. The set-up may have failed, or not have been tried. */
void isolation_release(NodeManager *nm);
