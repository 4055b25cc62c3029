/* One queue, in the fields that Hadoop's Capacity Scheduler reports. */
#pragma once

#include "http/writer.h"
#include "sched/report.h"

/* Both write members of an object that the caller has opened, and neither writes the children. */
void write_queue_summary(Writer *writer, const Cluster *cluster, const Queue *queue);
void write_queue_details(Writer *writer, const Cluster *cluster, const Queue *queue, int64_t now);
