#include "rm/bounds.h"

#include <string.h>

bool check_length(const char *what, const char *text, size_t max_bytes, GError **error)
{
    return text == NULL || strlen(text) <= max_bytes ||
           fail(error, ERROR_LIMIT, "%s is longer than %zu bytes", what, max_bytes);
}

static bool continues_a_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

const char *text_tail(const char *text, size_t max_bytes)
{
    size_t length = text != NULL ? strlen(text) : 0;
    if (length <= max_bytes) {
        return text;
    }
    const char *tail = text + length - max_bytes;
    while (continues_a_character(*tail)) {
        tail++;
    }
    return tail;
}
