#include "answer.h"

#include <stdio.h>
#include <stdlib.h>

void answer(json_t *json)
{
    json_dumpf(json, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
    json_decref(json);
}

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *text = g_utf8_make_valid(raw, -1);
    answer(json_pack("{ss}", "error", text));
    _Exit(EXIT_FAILURE);
}

void give_up_on(const GError *error, const char *what)
{
    if (error != NULL) {
        give_up("%s: %s", what, error->message);
    }
}
