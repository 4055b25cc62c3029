#include "queueconf/fair/elements.h"

#include "conf/spelling.h"

#include <string.h>

const SettingRow FAIR_ELEMENTS[ELEMENT_COUNT] = {
#define ELEMENT(id, name_, type_, default_, ...)  \
    [ELEMENT_##id] = {.name = (name_),            \
                      .type = TYPE_##type_,       \
                      .default_text = (default_), \
                      .refresh = true,            \
                      .help = __VA_ARGS__},
#define AMOUNTS(id, name_, help_) ELEMENT(id, name_, TEXT, "", help_)
#include "queueconf/fair/elements.def"
#undef AMOUNTS
#undef ELEMENT
};

static const bool HOLDS_AMOUNTS[ELEMENT_COUNT] = {
#define ELEMENT(...)
#define AMOUNTS(id, ...) [ELEMENT_##id] = true,
#include "queueconf/fair/elements.def"
#undef AMOUNTS
#undef ELEMENT
};

void element_report(const FileReader *reader, Severity severity, const XmlElement *element,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    findings_add(reader->findings, severity, element->origin, "<%.200s>: %s", element->name, cause);
}

void fields_init(Field *fields, Scope scope, Arena *arena)
{
    for (Element id = scope.first; id < scope.end; id++) {
        fields[id] = (Field){0};
        value_parse(&FAIR_ELEMENTS[id], FAIR_ELEMENTS[id].default_text, arena, &fields[id].value,
                    NULL);
    }
}

static bool parse_text(Field *field, Element id, const char *text, const FileReader *reader,
                       GError **error)
{
    const SettingRow *row = &FAIR_ELEMENTS[id];
    if (row->type == TYPE_ACL && *text == '\0') {
        return fail(error, ERROR_INVALID, "is empty; one space stands for nobody");
    }
    bool may_be_blank =
        row->type == TYPE_ACL || id == ELEMENT_LABELS || id == ELEMENT_DEFAULT_LABEL;
    if (!may_be_blank && text[strspn(text, " \t\r\n")] == '\0') {
        return fail(error, ERROR_INVALID, "is empty");
    }
    if (HOLDS_AMOUNTS[id]) {
        Amounts *amounts = arena_array(reader->arena, Amounts, 1);
        field->amounts = amounts;
        return fair_amounts_parse(text, reader->types,
                                  id == ELEMENT_MINIMUM ? 0 : RESOURCE_MAX_AMOUNT, amounts, error);
    }
    return value_parse(row, text, reader->arena, &field->value, error);
}

bool field_parse(Field *field, Element id, const XmlElement *element, const FileReader *reader)
{
    Field parsed = {.given = true, .origin = element->origin};
    g_autoptr(GError) error = NULL;
    if (!parse_text(&parsed, id, element->text, reader, &error)) {
        element_report(reader, FINDING_ERROR, element, "%s", error->message);
        return false;
    }
    if (parsed.amounts != NULL && parsed.amounts->is_percent &&
        (id == ELEMENT_MINIMUM || id == ELEMENT_LARGEST)) {
        element_report(reader, FINDING_WARNING, element, "ignored, because it takes no percentage");
        return false;
    }
    if (field->given) {
        element_report(reader, FINDING_ADVICE, element, "replaces another on line %d",
                       field->origin.line);
    }
    *field = parsed;
    return true;
}

/* `scope.end` if there is none. */
static Element find_element(Scope scope, const char *name)
{
    Element id = scope.first;
    while (id < scope.end && strcmp(FAIR_ELEMENTS[id].name, name) != 0 &&
           g_strcmp0(FAIR_ELEMENTS[id].old_name, name) != 0) {
        id++;
    }
    return id;
}

static void report_stray(Scope scope, const XmlElement *element, const FileReader *reader)
{
    static const char *const OF_FILE[] = {"user", "queuePlacementPolicy", NULL};
    static const char *const OF_RESERVATIONS[] = {"reservation-planner",
                                                  "reservation-agent",
                                                  "reservation-policy",
                                                  "aclAdministerReservations",
                                                  "aclListReservations",
                                                  "aclSubmitReservations",
                                                  NULL};
    bool in_queue = scope.first == ELEMENT_FIRST_OF_QUEUE;
    Scope other = in_queue ? SCOPE_FILE : SCOPE_QUEUE;
    Spelling spelling = {.typed = element->name};
    spelling_offer(&spelling, "queue");
    spelling_offer(&spelling, in_queue ? "reservation" : "queuePlacementPolicy");
    for (Element id = scope.first; id < scope.end; id++) {
        spelling_offer(&spelling, FAIR_ELEMENTS[id].name);
    }
    if (find_element(other, element->name) != other.end ||
        g_strv_contains(OF_FILE, element->name)) {
        element_report(reader, FINDING_WARNING, element, "ignored here, because it belongs %s",
                       in_queue ? "directly in <allocations>" : "in a <queue>");
    } else if (g_strv_contains(OF_RESERVATIONS, element->name)) {
        element_report(reader, FINDING_ADVICE, element, "ignored: Weft has no reservation system");
    } else if (spelling.nearest != NULL) {
        element_report(reader, FINDING_WARNING, element, "no such element; did you mean <%s>?",
                       spelling.nearest);
    } else {
        element_report(reader, FINDING_WARNING, element,
                       "ignored, because there is no such element");
    }
}

void fields_read(Field *fields, Scope scope, const XmlElement *element, const FileReader *reader)
{
    Element id = find_element(scope, element->name);
    if (id == scope.end) {
        report_stray(scope, element, reader);
    } else {
        field_parse(&fields[id], id, element, reader);
    }
}
