#include "cli/print.h"

#include "os/log.h"
#include "sched/labels/expression.h"

#include <stdio.h>

void line_append(GString *line, Tone tone, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    log_append_escaped(safe, text);
    terminal_append(line, tone, safe->str);
}

void print_line(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GString) line = g_string_new(NULL);
    line_append(line, TONE_PLAIN, text);
    puts(line->str);
}

/* A word that is wider than a line is left whole, so that it can be copied. */
static void print_wrapped(const char *indent, const char *text, int width)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = printf("%s", indent);
    for (char **word = words; *word != NULL; word++) {
        int length = text_width(*word);
        if (word != words) {
            column =
                column + 1 + length > width ? printf("\n%s", indent) - 1 : column + printf(" ");
        }
        fputs(*word, stdout);
        column += length;
    }
    putchar('\n');
}

void print_lines(const char *indent, const char *text)
{
    int width = terminal_is_output() ? terminal_size().columns : G_MAXINT;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        if (*g_strchomp(*line) != '\0') {
            g_autoptr(GString) safe = g_string_new(NULL);
            log_append_escaped(safe, *line);
            print_wrapped(indent, safe->str, width);
        }
    }
}

void print_json(const json_t *json)
{
    size_t flags = JSON_ONE_LINE | JSON_ENSURE_ASCII;
    json_dumpf(json, stdout,
               terminal_is_output() ? (flags & ~(size_t)JSON_COMPACT) | JSON_INDENT(2) : flags);
    putchar('\n');
}

void print_json_text(const char *text)
{
    json_auto_t *json = terminal_is_output() ? json_loads(text, 0, NULL) : NULL;
    if (json != NULL) {
        print_json(json);
    } else {
        puts(text);
    }
}

const char *partition_title(const char *name)
{
    return *name != '\0' ? name : DEFAULT_PARTITION_NAME;
}

json_t *json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text != NULL ? text : "", -1);
    return json_string(valid);
}
