/* Reading the reports of a ResourceManager, which may leave out any field. */
#pragma once

#include "core/ids.h"
#include "core/resource.h"
#include "proto/reports.pb-c.h"

#include <jansson.h>

/* Hadoop's names, such as "RUNNING". */
const char *report_app_state(const Pb__AppReport *report);
const char *report_attempt_state(const Pb__AttemptReport *report);
const char *report_node_state(const Pb__NodeReport *report);

/* The state; but the final status in place of FINISHED, which would hide whether it succeeded. */
const char *report_app_outcome(const Pb__AppReport *report);

bool report_app_is_waiting(const Pb__AppReport *report); /* for its master to register */
bool report_app_is_over(const Pb__AppReport *report);

/* Whether the caller may not view it, so that it has no amounts, diagnostics or links. */
bool report_app_is_hidden(const Pb__AppReport *report);

/* Each is 0 where the report says nothing. */
AppId report_app_id(const Pb__AppReport *report);
int report_app_priority(const Pb__AppReport *report);
double report_app_percent(const Pb__AppReport *report);
int64_t report_app_elapsed_ms(const Pb__AppReport *report);
int report_app_containers(const Pb__AppReport *report);
Resource report_app_use(const Pb__AppReport *report);
Resource report_app_seconds(const Pb__AppReport *report); /* MB-seconds and vcore-seconds */
int report_attempt_number(const Pb__AttemptId *id);

/* "" where the report says nothing. */
const char *report_diagnostics(const Pb__AppReport *report);
const char *report_known(const char *field);
IdText report_attempt_text(const Pb__AttemptId *id);
IdText report_container_text(const Pb__ContainerId *id);

/* "host:port". The caller frees it. */
char *report_node_name(const Pb__NodeId *id);

/* Memory and vcores; 0 where they are absent, or negative as in a report that may not be read. */
Resource report_resource(const Pb__Resource *resource);

/* A new object whose members are named as in Hadoop's REST API, and an array of them. */
json_t *report_app_json(const Pb__AppReport *report);
json_t *report_apps_json(Pb__AppReport *const *reports, size_t count);
