#include "http/writer.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

typedef enum {
    LEVEL_OBJECT,
    LEVEL_LIST,
    LEVEL_UNWRITTEN_LIST, /* its opening waits for the first item */
    LEVEL_WRAPPER,        /* the braces around a named JSON root */
} LevelKind;

typedef struct {
    LevelKind kind;
    const char *name;
    bool has_members;
} Level;

struct Writer {
    Format format;
    GString *output;
    GArray *levels; /* of Level, outermost first */
};

Writer *writer_new(Format format)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){format, g_string_new(NULL), g_array_new(false, false, sizeof(Level))};
    return writer;
}

void writer_free(Writer *writer)
{
    g_string_free(writer->output, true);
    g_array_unref(writer->levels);
    g_free(writer);
}

GString *writer_output(Writer *writer)
{
    return writer->output;
}

static void put(Writer *writer, const char *text)
{
    g_string_append(writer->output, text);
}

static void put_between(Writer *writer, const char *before, const char *text, const char *after)
{
    put(writer, before);
    put(writer, text);
    put(writer, after);
}

/* Text */

static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '&' &&
           byte != '<' && byte != '>';
}

static void put_json_character(Writer *writer, gunichar character)
{
    if (character == '"' || character == '\\') {
        g_string_append_printf(writer->output, "\\%c", (char)character);
    } else if (character == '\n') {
        put(writer, "\\n");
    } else if (g_unichar_iscntrl(character)) {
        g_string_append_printf(writer->output, "\\u%04x", character);
    } else {
        g_string_append_unichar(writer->output, character);
    }
}

static void put_xml_character(Writer *writer, gunichar character)
{
    bool is_space = character == '\t' || character == '\n' || character == '\r';
    if ((character < ' ' && !is_space) || character == 0xfffe || character == 0xffff) {
        put(writer, REPLACEMENT_CHARACTER);
    } else if (character == '&') {
        put(writer, "&amp;");
    } else if (character == '<') {
        put(writer, "&lt;");
    } else if (character == '>') {
        put(writer, "&gt;");
    } else if (character != '\n' && g_unichar_iscntrl(character)) {
        g_string_append_printf(writer->output, "&#%u;", character);
    } else {
        g_string_append_unichar(writer->output, character);
    }
}

/* Writes the character that starts at `text`, and returns what follows it. */
static const char *put_character(Writer *writer, const char *text)
{
    gunichar character = g_utf8_get_char_validated(text, -1);
    if (!g_unichar_validate(character)) {
        put(writer, REPLACEMENT_CHARACTER);
        return text + 1;
    }
    if (writer->format == FORMAT_JSON) {
        put_json_character(writer, character);
    } else {
        put_xml_character(writer, character);
    }
    return g_utf8_next_char(text);
}

static void put_escaped(Writer *writer, const char *text)
{
    while (*text != '\0') {
        gssize plain = 0;
        while (is_plain(text[plain])) {
            plain++;
        }
        g_string_append_len(writer->output, text, plain);
        text = plain > 0 ? text + plain : put_character(writer, text);
    }
}

/* Structure */

static Level *level_at(Writer *writer, guint steps_out)
{
    g_assert(steps_out < writer->levels->len);
    return &g_array_index(writer->levels, Level, writer->levels->len - 1 - steps_out);
}

static void push(Writer *writer, LevelKind kind, const char *name)
{
    Level level = {.kind = kind, .name = name};
    g_array_append_val(writer->levels, level);
}

static void put_json_key(Writer *writer, Level *parent, const char *name)
{
    if (parent->has_members) {
        put(writer, ",");
    }
    parent->has_members = true;
    if (name != NULL) {
        put_between(writer, "\"", name, "\":");
    }
}

static void write_list_opening(Writer *writer)
{
    Level *list = level_at(writer, 0);
    list->kind = LEVEL_LIST;
    if (writer->format == FORMAT_JSON) {
        put_json_key(writer, level_at(writer, 1), list->name);
        put(writer, "[");
    }
}

/* Writes what comes before a value, but for the end of XML's tag. Returns the element's name. */
static const char *begin_member(Writer *writer, const char *name)
{
    Level *parent = level_at(writer, 0);
    if (parent->kind == LEVEL_UNWRITTEN_LIST) {
        write_list_opening(writer);
    }
    g_assert((name == NULL) == (parent->kind == LEVEL_LIST));
    const char *element = name != NULL ? name : parent->name;
    if (writer->format == FORMAT_JSON) {
        put_json_key(writer, parent, name);
    } else {
        put_between(writer, "<", element, "");
    }
    return element;
}

void writer_bare_document(Writer *writer, const char *xml_name)
{
    g_assert(writer->levels->len == 0);
    if (writer->format == FORMAT_JSON) {
        put(writer, "{");
    } else {
        put(writer, "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>");
        put_between(writer, "<", xml_name, ">");
    }
    push(writer, LEVEL_OBJECT, xml_name);
}

void writer_document(Writer *writer, const char *name)
{
    writer_bare_document(writer, name);
    if (writer->format == FORMAT_JSON) {
        level_at(writer, 0)->kind = LEVEL_WRAPPER;
        writer_object(writer, name);
    }
}

void writer_object(Writer *writer, const char *name)
{
    push(writer, LEVEL_OBJECT, begin_member(writer, name));
    put(writer, writer->format == FORMAT_JSON ? "{" : ">");
}

void writer_typed_object(Writer *writer, const char *name, const char *type)
{
    if (writer->format == FORMAT_JSON) {
        writer_object(writer, name);
        writer_string(writer, "type", type);
        return;
    }
    push(writer, LEVEL_OBJECT, begin_member(writer, name));
    put(writer, " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\"");
    put_between(writer, " xsi:type=\"", type, "\">");
}

void writer_list(Writer *writer, const char *name)
{
    g_assert(level_at(writer, 0)->kind == LEVEL_OBJECT);
    push(writer, LEVEL_UNWRITTEN_LIST, name);
}

void writer_array(Writer *writer, const char *name)
{
    writer_list(writer, name);
    write_list_opening(writer);
}

void writer_end(Writer *writer)
{
    Level level = *level_at(writer, 0);
    g_array_set_size(writer->levels, writer->levels->len - 1);
    if (writer->format == FORMAT_XML) {
        if (level.kind == LEVEL_OBJECT) {
            put_between(writer, "</", level.name, ">");
        }
    } else if (level.kind != LEVEL_UNWRITTEN_LIST) {
        put(writer, level.kind == LEVEL_LIST ? "]" : "}");
    }
}

void writer_finish(Writer *writer)
{
    while (writer->levels->len > 0) {
        writer_end(writer);
    }
}

/* Values */

static void write_value(Writer *writer, const char *name, const char *text, const char *json_quote)
{
    const char *element = begin_member(writer, name);
    put(writer, writer->format == FORMAT_JSON ? json_quote : ">");
    put_escaped(writer, text);
    if (writer->format == FORMAT_JSON) {
        put(writer, json_quote);
    } else {
        put_between(writer, "</", element, ">");
    }
}

void writer_string(Writer *writer, const char *name, const char *text)
{
    if (text != NULL) {
        write_value(writer, name, text, "\"");
    }
}

void writer_printf(Writer *writer, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    writer_string(writer, name, text);
}

void writer_int(Writer *writer, const char *name, int64_t value)
{
    char text[sizeof "-9223372036854775808"];
    g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, value);
    write_value(writer, name, text, "");
}

void writer_bool(Writer *writer, const char *name, bool value)
{
    write_value(writer, name, value ? "true" : "false", "");
}

void writer_float(Writer *writer, const char *name, double value)
{
    static const char *const formats[] = {"%.6g", "%.7g", "%.8g", "%.9g"};
    float rounded = fabs(value) <= FLT_MAX ? (float)value : 0;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    /* The fewest digits that read back as the same float. Nine always do. */
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(text, sizeof text, formats[i], rounded);
        if ((float)g_ascii_strtod(text, NULL) == rounded) {
            break;
        }
    }
    if (strpbrk(text, ".e") == NULL) {
        g_strlcat(text, ".0", sizeof text);
    }
    write_value(writer, name, text, "");
}
