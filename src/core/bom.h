/* The byte order mark that some editors put before UTF-8. Every reader of text passes over it. */
#pragma once

#include <string.h>

#define BOM "\xef\xbb\xbf"

/* How many of the `size` bytes at `text` to skip. */
static inline size_t bom_size(const char *text, size_t size)
{
    return size >= strlen(BOM) && memcmp(text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
}

/* The same for a string. */
static inline size_t bom_length(const char *text)
{
    return bom_size(text, strnlen(text, strlen(BOM)));
}
