#include "cli/run/launch_line.h"

#include <string.h>

/*
 * A NodeManager replaces {{, }} and names such as <CPS> wherever they stand, lets one bash expand
 * the line between double quotes, and gives the result to a second. So each word is written for the
 * second as $'...', with a hexadecimal escape for each byte that means something at any stage, and
 * for those beyond ASCII, which Java might recode.
 */
static void append_word(GString *line, const char *word)
{
    g_string_append(line, " \\$'");
    for (const char *at = word; *at != '\0'; at++) {
        if (g_ascii_isprint(*at) && strchr("\"'`$\\{}<", *at) == NULL) {
            g_string_append_c(line, *at);
        } else {
            g_string_append_printf(line, "\\x%02x", (unsigned char)*at);
        }
    }
    g_string_append_c(line, '\'');
}

char *launch_line(const char *const *argv, GError **error)
{
    g_autoptr(GString) line = g_string_new("exec --");
    for (; *argv != NULL; argv++) {
        append_word(line, *argv);
    }
    /* Appending leaves no hole in a log that the command empties, as `echo >/dev/stderr` does. */
    g_string_append(line, " </dev/null 1>>'<LOG_DIR>/stdout' 2>>'<LOG_DIR>/stderr'");
    if (line->len > LAUNCH_LINE_MAX_BYTES) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT,
                    "the command takes %zu bytes when quoted, and a container's limit is %d; put "
                    "it in a script and send that with --file",
                    line->len, LAUNCH_LINE_MAX_BYTES);
        return NULL;
    }
    return g_string_free(g_steal_pointer(&line), false);
}
