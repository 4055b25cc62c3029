/* How much a node offers to containers. */
#pragma once

#include "conf/conf.h"
#include "nm/machine.h"

/* What is configured, and for memory or vcores that is left to detection, Hadoop's share of it. */
bool capacity_of(const Conf *conf, Hardware hardware, Resource *capacity, GError **error);
