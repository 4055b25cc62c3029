/* Reading the reports of a ResourceManager, which may leave out any field. */
#pragma once

#include "core/resource.h"
#include "proto/reports.pb-c.h"

/* Hadoop's names, such as "RUNNING". */
const char *report_app_state(const Pb__AppReport *report);
const char *report_final_status(const Pb__AppReport *report);
const char *report_node_state(const Pb__NodeReport *report);

/* The state; but the final status in place of FINISHED, which would hide whether it succeeded. */
const char *report_app_outcome(const Pb__AppReport *report);

bool report_app_is_over(const Pb__AppReport *report);

/* "" where the report says nothing. */
const char *report_diagnostics(const Pb__AppReport *report);

/* Memory and vcores; 0 where they are absent, or negative as in a report that may not be read. */
Resource report_resource(const Pb__Resource *resource);
