#include "cli/message.h"

#include "os/log.h"

#include <stdio.h>

char *message_text(const char *format, va_list values)
{
    g_autofree char *text = g_strdup_vprintf(format, values);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *message = g_string_new(NULL);
    for (char **line = lines; *line != NULL; line++) {
        if (*g_strstrip(*line) != '\0') {
            g_string_append(message, message->len == 0 ? "weft: " : "      ");
            log_append_escaped(message, *line);
            g_string_append_c(message, '\n');
        }
    }
    return g_string_free(message, false);
}

void message_print(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = message_text(format, values);
    va_end(values);
    fputs(text, stderr);
}
