/* Reading the reports of a ResourceManager, which may leave out any field. */
#pragma once

#include "core/resource.h"
#include "proto/reports.pb-c.h"

/* Hadoop's names, such as "RUNNING". */
const char *app_state_name(const Pb__AppReport *report);
const char *app_final_status_name(const Pb__AppReport *report);
const char *node_state_name(const Pb__NodeReport *report);

bool app_is_over(const Pb__AppReport *report);

/* "" where the report says nothing. */
const char *app_diagnostics(const Pb__AppReport *report);

/* Memory and vcores; 0 where they are absent, or negative as in a report that may not be read. */
Resource reported_resource(const Pb__Resource *resource);
