/* A queue's members in the Fair Scheduler's report, all but its children. */
#pragma once

#include "http/writer.h"
#include "sched/report.h"

void write_fair_queue(Writer *writer, const Cluster *cluster, const Queue *queue, int64_t now);
