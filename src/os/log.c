#include "os/log.h"

#include "os/clock.h"

#include <stdio.h>
#include <time.h>

static const char *const LEVEL_NAMES[] = {
    [LOG_LEVEL_DEBUG] = "DEBUG",
    [LOG_LEVEL_INFO] = "INFO",
    [LOG_LEVEL_WARN] = "WARN",
    [LOG_LEVEL_ERROR] = "ERROR",
};

static LogLevel threshold = LOG_LEVEL_INFO;

void log_set_level(LogLevel level)
{
    threshold = level;
}

bool log_is_enabled(LogLevel level)
{
    return level >= threshold;
}

bool log_set_level_from_environment(GError **error)
{
    g_autofree char *name = g_strdup(g_getenv("WEFT_LOG_LEVEL"));
    if (name == NULL || *g_strstrip(name) == '\0') {
        return true;
    }
    for (LogLevel level = LOG_LEVEL_DEBUG; level <= LOG_LEVEL_ERROR; level++) {
        if (g_ascii_strcasecmp(name, LEVEL_NAMES[level]) == 0) {
            log_set_level(level);
            return true;
        }
    }
    return fail(error, ERROR_CONFIG, "WEFT_LOG_LEVEL is '%s', not debug, info, warn or error",
                name);
}

/* Controls, line and paragraph separators, and bidirectional embeddings and isolates. */
static bool disturbs_a_line(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static void append_escaped_byte(GString *line, char byte)
{
    switch (byte) {
    case '\n':
        g_string_append(line, "\\n");
        break;
    case '\r':
        g_string_append(line, "\\r");
        break;
    case '\t':
        g_string_append(line, "\\t");
        break;
    default:
        g_string_append_printf(line, "\\x%02x", (unsigned char)byte);
    }
}

void log_append_escaped(GString *line, const char *text)
{
    while (*text != '\0') {
        gunichar c = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(c) && !disturbs_a_line(c)) {
            g_string_append_unichar(line, c);
            text = g_utf8_next_char(text);
        } else {
            append_escaped_byte(line, *text++);
        }
    }
}

static void append_time(GString *line)
{
    int64_t now = clock_wall_ms();
    time_t seconds = now / 1000;
    struct tm fields;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &fields));
    g_string_append_printf(line, "%s.%03dZ", text, (int)(now % 1000));
}

GString *log_begin_line(LogLevel level)
{
    GString *line = g_string_new(NULL);
    append_time(line);
    g_string_append_printf(line, " %-5s ", LEVEL_NAMES[level]);
    return line;
}

void log_put_lines(const GString *lines)
{
    fwrite(lines->str, 1, lines->len, stderr);
}

void log_write(LogLevel level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) line = log_begin_line(level);
    log_append_escaped(line, message);
    g_string_append_c(line, '\n');
    log_put_lines(line);
}
