#include "test.h"

#include <string.h>

void test_assert_contains(const char *where, const char *text, const char *part)
{
    if (text == NULL || strstr(text, part) == NULL) {
        g_error("%s: \"%s\" is not in \"%s\"", where, part, text != NULL ? text : "(null)");
    }
}
