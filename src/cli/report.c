#include "cli/report.h"

#include "cli/print.h"
#include "cli/units.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <math.h>
#include <string.h>

/* Our .proto files spell each value as Hadoop does, after a prefix such as "APP_". */
static const char *value_name(const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *found = protobuf_c_enum_descriptor_get_value(type, value);
    return found != NULL ? strchr(found->name, '_') + 1 : "UNKNOWN";
}

const char *report_app_state(const Pb__AppReport *report)
{
    return value_name(&pb__app_state__descriptor, report->state);
}

static const char *final_status(const Pb__AppReport *report)
{
    return value_name(&pb__final_status__descriptor, report->final_status);
}

const char *report_attempt_state(const Pb__AttemptReport *report)
{
    return value_name(&pb__attempt_state__descriptor, report->state);
}

const char *report_node_state(const Pb__NodeReport *report)
{
    return value_name(&pb__node_state__descriptor, report->state);
}

const char *report_app_outcome(const Pb__AppReport *report)
{
    bool is_judged = report->state == PB__APP_STATE__APP_FINISHED &&
                     report->final_status != PB__FINAL_STATUS__FINAL_UNDEFINED;
    return is_judged ? final_status(report) : report_app_state(report);
}

bool report_app_is_over(const Pb__AppReport *report)
{
    return report->state == PB__APP_STATE__APP_FINISHED ||
           report->state == PB__APP_STATE__APP_FAILED || report->state == PB__APP_STATE__APP_KILLED;
}

bool report_app_is_waiting(const Pb__AppReport *report)
{
    return report->state < PB__APP_STATE__APP_RUNNING;
}

bool report_app_is_hidden(const Pb__AppReport *report)
{
    return report_attempt_number(report->attempt) == 0 && g_str_equal(report->diagnostics, "N/A") &&
           *report_known(report->tracking_url) == '\0';
}

AppId report_app_id(const Pb__AppReport *report)
{
    AppId id;
    return app_id_from_proto(report->id, &id, NULL) ? id : (AppId){0};
}

int report_app_priority(const Pb__AppReport *report)
{
    return priority_from_proto(report->priority);
}

double report_app_percent(const Pb__AppReport *report)
{
    float percent = 100 * report->progress;
    return isfinite(percent) ? percent : 0;
}

int64_t report_app_elapsed_ms(const Pb__AppReport *report)
{
    return span_ms(report->start_time, report->finish_time);
}

int report_app_containers(const Pb__AppReport *report)
{
    return report->usage != NULL ? MAX(report->usage->used_containers, 0) : 0;
}

Resource report_app_use(const Pb__AppReport *report)
{
    return report_resource(report->usage != NULL ? report->usage->used : NULL);
}

Resource report_app_seconds(const Pb__AppReport *report)
{
    const Pb__AppUsage *usage = report->usage;
    return usage != NULL ? resource_of(MAX(usage->memory_seconds, 0), MAX(usage->vcore_seconds, 0))
                         : resource_of(0, 0);
}

int report_attempt_number(const Pb__AttemptId *id)
{
    AttemptId attempt;
    return attempt_id_from_proto(id, &attempt, NULL) ? attempt.number : 0;
}

const char *report_known(const char *field)
{
    return field == NULL || g_str_equal(field, "N/A") ? "" : field;
}

const char *report_diagnostics(const Pb__AppReport *report)
{
    return report_known(report->diagnostics);
}

IdText report_attempt_text(const Pb__AttemptId *id)
{
    AttemptId attempt;
    return attempt_id_from_proto(id, &attempt, NULL) ? attempt_id_text(attempt) : (IdText){0};
}

IdText report_container_text(const Pb__ContainerId *id)
{
    ContainerId container;
    return container_id_from_proto(id, &container, NULL) ? container_id_text(container)
                                                         : (IdText){0};
}

char *report_node_name(const Pb__NodeId *id)
{
    return id != NULL ? g_strdup_printf("%s:%d", proto_text(id->host), id->port) : g_strdup("");
}

Resource report_resource(const Pb__Resource *resource)
{
    return resource != NULL ? resource_of(MAX(resource->memory_mb, 0), MAX(resource->vcores, 0))
                            : resource_of(0, 0);
}

json_t *report_app_json(const Pb__AppReport *report)
{
    Resource use = report_app_use(report);
    return json_pack(
        "{ss so so so so ss ss sf si sI sI sI sI so so}", "id",
        app_id_text(report_app_id(report)).text, "name", json_text(report->name), "applicationType",
        json_text(report->type), "user", json_text(report->user), "queue", json_text(report->queue),
        "state", report_app_state(report), "finalStatus", final_status(report), "progress",
        report_app_percent(report), "runningContainers", report_app_containers(report),
        "allocatedMB", (json_int_t)use.amount[RESOURCE_MEMORY], "allocatedVCores",
        (json_int_t)use.amount[RESOURCE_VCORES], "startedTime", (json_int_t)report->start_time,
        "finishedTime", (json_int_t)report->finish_time, "trackingUrl",
        json_text(report->tracking_url), "diagnostics", json_text(report_diagnostics(report)));
}

json_t *report_apps_json(Pb__AppReport *const *reports, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, report_app_json(reports[i]));
    }
    return list;
}
