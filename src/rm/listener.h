/* What the daemon does about the cluster's decisions: start masters, log, and drop its records. */
#pragma once

#include "rm/context.h"

ClusterListener listener_of(ResourceManager *rm);
