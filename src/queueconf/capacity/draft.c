#include "queueconf/capacity/draft.h"

const Property *draft_find(const Draft *draft, const char *label, QueueSetting setting)
{
    const SettingRow *row = &QUEUE_SETTINGS[setting];
    const Property *found = NULL;
    for (const char *const *prefix = draft->prefixes; *prefix != NULL; prefix++) {
        g_autofree char *name =
            *label == '\0' ? g_strconcat(*prefix, row->name, NULL)
                           : g_strconcat(*prefix, LABEL_INFIX, label, ".", row->name, NULL);
        const Property *property = properties_find(draft->pass->reader.properties, name);
        pass_use(draft->pass, property);
        found = found != NULL ? found : property;
    }
    return found;
}

Reading draft_read_for(const Draft *draft, const char *label, QueueSetting setting)
{
    return reader_parse(&draft->pass->reader, &QUEUE_SETTINGS[setting],
                        draft_find(draft, label, setting));
}

Reading draft_read(const Draft *draft, QueueSetting setting)
{
    return draft_read_for(draft, "", setting);
}

double draft_clamp(const Draft *draft, Reading reading, double least, double most)
{
    double clamped = CLAMP(reading.value.real, least, most);
    if (clamped != reading.value.real && reading.property != NULL) {
        draft_report(draft, FINDING_WARNING, reading.property,
                     "%g is out of range, and counts as %g", reading.value.real, clamped);
    }
    return clamped;
}

void draft_report(const Draft *draft, Severity severity, const Property *property,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    reader_report(&draft->pass->reader, severity, property != NULL ? property : draft->listed, "%s",
                  cause);
}
