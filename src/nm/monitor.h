/*
 * Polls /proc on a worker: measures the machine and its containers, and ends a container that is
 * over its memory limit.
 */
#pragma once

#include "nm/daemon.h"

Monitor *monitor_new(NodeManager *nm);
void monitor_free(Monitor *monitor);

typedef struct {
    double physical_mb;
    double virtual_mb;
    double processors; /* that were kept busy, on average, since the poll before */
} Load;

/* As of the last poll; zero before the first, and so if polling is turned off. */
Load monitor_containers_load(const Monitor *monitor);
Load monitor_machine_load(const Monitor *monitor);
