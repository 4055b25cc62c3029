/* A line from the JVM that looks up passwords and groups: it gives words of text, or a cause. */
#include "auth/hadoop_lookup.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *line = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = hadoop_lookup_parse(line, &error);
    g_assert_true((words == NULL) == (error != NULL));
    for (char **word = words; word != NULL && *word != NULL; word++) {
        g_assert_true(g_utf8_validate(*word, -1, NULL));
    }
    return 0;
}
