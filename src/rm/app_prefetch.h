/*
 * For the makers of long lists. To describe an application is to miss the processor's cache a dozen
 * times, one after another, which takes longer than the rest of the work.
 */
#pragma once

#include "sched/report.h"

/*
 * Call it before the application at each `place` of `ids`, a GArray of AppId. It changes nothing.
 */
void app_prefetch(const Cluster *cluster, const GArray *ids, guint place);
