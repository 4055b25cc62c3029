/* Whatever replies a NodeManager sends, the cursor hands on only bytes that were in them. */
#include "cli/log_cursor.h"
#include "fuzz.h"

#include <string.h>

/* In the input, a form feed ends each reply. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(LogCursor) cursor = {0};
    const char *end = (const char *)data + size;
    for (const char *reply = (const char *)data; reply < end;) {
        const char *next = memchr(reply, '\f', (size_t)(end - reply));
        next = next != NULL ? next + 1 : end;
        const char *bytes = reply;
        size_t count = (size_t)(next - reply);
        log_cursor_begin(&cursor);
        if (log_cursor_take(&cursor, &bytes, &count, NULL)) {
            g_assert_true(bytes >= reply && count <= (size_t)(next - bytes));
            g_assert_cmpint(cursor.offset, <=, cursor.length);
        }
        reply = next;
    }
    return 0;
}
