/* A restart: a second cluster takes over from the first, which is left as it was. */
#pragma once

#include "sched/rig.h"

/* It has the old one's labels and applications, as a store would, and waits for the nodes.
 * `changes` are settings, as for rig_refresh(). */
Rig *rig_restart(const Rig *old, const char *changes);

/* One of the old cluster's nodes registers, with all that it has. */
Node *rig_return(Rig *rig, const Rig *old, const Node *node);

/* What has become of one of the old cluster's applications. */
App *rig_recovered(const Rig *rig, const App *app);
