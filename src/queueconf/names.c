#include "queueconf/names.h"

#include <string.h>

bool queue_name_check(const char *name, GError **error)
{
    size_t length = strlen(name);
    if (length == 0 || length > QUEUE_MAX_NAME) {
        return fail(error, ERROR_INVALID, "a queue's name has from 1 to %d bytes", QUEUE_MAX_NAME);
    }
    bool printable = g_utf8_validate(name, -1, NULL) && !g_unichar_isspace(g_utf8_get_char(name)) &&
                     !g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(name + length)));
    for (const char *at = name; printable && *at != '\0'; at = g_utf8_next_char(at)) {
        printable = !g_unichar_iscntrl(g_utf8_get_char(at));
    }
    if (!printable) {
        return fail(
            error, ERROR_INVALID,
            "a queue's name is UTF-8, with no control character, and no space at either end");
    }
    return true;
}

const char *queue_name_from(const char *name, Arena *arena)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    g_autofree char *joined = g_strjoinv("_dot_", parts);
    return arena_strdup(arena, joined);
}

const char *queue_name_trim(const char *name, Arena *arena)
{
    if (!g_utf8_validate(name, -1, NULL)) {
        return name;
    }
    const char *end = name + strlen(name);
    while (name < end && g_unichar_isspace(g_utf8_get_char(name))) {
        name = g_utf8_next_char(name);
    }
    while (name < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end)))) {
        end = g_utf8_prev_char(end);
    }
    return arena_strndup(arena, name, (size_t)(end - name));
}
