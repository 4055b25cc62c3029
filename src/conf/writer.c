#include "conf/writer.h"

#include <glib.h>

char *conf_file_text(const char *const *pairs)
{
    GString *text = g_string_new("<?xml version=\"1.0\"?>\n<configuration>\n");
    for (; pairs[0] != NULL; pairs += 2) {
        g_autofree char *line = g_markup_printf_escaped(
            "  <property><name>%s</name><value>%s</value></property>\n", pairs[0], pairs[1]);
        g_string_append(text, line);
    }
    return g_string_free(g_string_append(text, "</configuration>\n"), FALSE);
}
