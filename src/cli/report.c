#include "cli/report.h"

#include <glib.h>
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

const char *report_final_status(const Pb__AppReport *report)
{
    return value_name(&pb__final_status__descriptor, report->final_status);
}

const char *report_node_state(const Pb__NodeReport *report)
{
    return value_name(&pb__node_state__descriptor, report->state);
}

const char *report_app_outcome(const Pb__AppReport *report)
{
    bool is_judged = report->state == PB__APP_STATE__APP_FINISHED &&
                     report->final_status != PB__FINAL_STATUS__FINAL_UNDEFINED;
    return is_judged ? report_final_status(report) : report_app_state(report);
}

bool report_app_is_over(const Pb__AppReport *report)
{
    return report->state == PB__APP_STATE__APP_FINISHED ||
           report->state == PB__APP_STATE__APP_FAILED || report->state == PB__APP_STATE__APP_KILLED;
}

const char *report_diagnostics(const Pb__AppReport *report)
{
    return g_str_equal(report->diagnostics, "N/A") ? "" : report->diagnostics;
}

Resource report_resource(const Pb__Resource *resource)
{
    return resource != NULL ? resource_of(MAX(resource->memory_mb, 0), MAX(resource->vcores, 0))
                            : resource_of(0, 0);
}
