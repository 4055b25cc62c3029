#include "conf/reader.h"

#include <string.h>

void reader_report(const Reader *reader, Severity severity, const Property *property,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    findings_add(reader->findings, severity, property->origin, "%.400s: %s", property->name, cause);
}

/* Whether a value of nothing but spaces says something, as an empty list or an ACL does. */
static bool blank_is_a_value(ValueType type)
{
    return type == TYPE_TEXT || type == TYPE_ACL || type == TYPE_LIST;
}

static bool says_nothing(const SettingRow *row, const char *text)
{
    return text[strspn(text, " \t\r\n")] == '\0' && !blank_is_a_value(row->type);
}

/* A default may be made of other settings. One that is blank or bad counts with its own default. */
static Value default_value(const Reader *reader, const SettingRow *row)
{
    Value value;
    g_autofree char *text = properties_expand(reader->properties, row->default_text, NULL);
    if (text == NULL || says_nothing(row, text) ||
        !value_parse(row, text, reader->arena, &value, NULL)) {
        g_autofree char *plain =
            properties_expand(properties_base(reader->properties), row->default_text, NULL);
        value_parse(row, plain != NULL ? plain : "", reader->arena, &value, NULL);
    }
    return value;
}

static bool parse_property(const Reader *reader, const SettingRow *row, const Property *property,
                           Value *value)
{
    if (arena_used(reader->arena) > READER_MAX_BYTES) {
        findings_add(reader->findings, FINDING_ERROR, (Origin){property->origin.file, 0},
                     "the values come to more than %zu bytes", READER_MAX_BYTES);
        return false;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *text = properties_expand(reader->properties, property->text, &error);
    if (text == NULL) {
        reader_report(reader, FINDING_ERROR, property, "%s", error->message);
        return false;
    }
    if (says_nothing(row, text)) {
        return false;
    }
    const char *variable = strstr(text, "${");
    if (value_parse(row, text, reader->arena, value, &error)) {
        if (variable != NULL) {
            reader_report(reader, FINDING_WARNING, property,
                          "%.*s} is not defined, and stays as written", (int)strcspn(variable, "}"),
                          variable);
        }
        return true;
    }
    if (row->type == TYPE_BOOL) {
        /* Hadoop runs on, too. */
        reader_report(reader, FINDING_WARNING, property, "%s, so the default holds",
                      error->message);
    } else {
        reader_report(reader, FINDING_ERROR, property, "%s%s", error->message,
                      variable != NULL ? " (a variable is not defined)" : "");
    }
    return false;
}

Reading reader_parse(const Reader *reader, const SettingRow *row, const Property *property)
{
    Value value;
    if (property != NULL && parse_property(reader, row, property, &value)) {
        return (Reading){value, property};
    }
    return (Reading){default_value(reader, row), NULL};
}

Reading reader_read(const Reader *reader, const SettingRow *row, const char *name)
{
    const Property *property = properties_find(reader->properties, name);
    bool from_file = property != NULL && property->origin.file != NULL;
    return reader_parse(reader, row, from_file ? property : NULL);
}
