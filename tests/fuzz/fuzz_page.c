/*
 * The input is three lines: a tracking URL, the rest of a request's target, and a Location.
 * Whatever they hold, a request stays below the registered page, and a redirect below the proxy's
 * path.
 */
#include "fuzz.h"
#include "rm/proxy/page.h"

#include <string.h>

#define BASE "/proxy/application_1_0001"

static void check_target(const char *target)
{
    g_assert(target[0] == '/');
    for (const char *c = target; *c != '\0'; c++) {
        g_assert(g_ascii_isgraph(*c) && *c != '\\');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_auto(GStrv) lines = g_strsplit(arena_strndup(arena, data, size), "\n", 3);
    if (g_strv_length(lines) < 3) {
        return 0;
    }
    g_autofree char *rest = /* as http_target() gives it */
        g_uri_escape_string(lines[1], G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "?%", false);
    Page home;
    Page asked;
    if (!page_parse(lines[0], "http", arena, &home) ||
        !page_below(&home, rest, arena, &asked, NULL)) {
        return 0;
    }
    check_target(page_target(&asked, arena));
    g_assert(g_str_has_prefix(asked.path, home.path));
    const char *location = page_map_location(&home, &asked, lines[2], BASE, arena);
    if (location != NULL) {
        check_target(location);
        const char *path = arena_strndup(arena, location, strcspn(location, "?#"));
        g_assert(g_str_has_prefix(path, BASE "/") && strstr(path, "/../") == NULL &&
                 !g_str_has_suffix(path, "/.."));
    }
    return 0;
}
