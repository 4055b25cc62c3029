#include "proto/writable.h"

#include <string.h>

/*
 * From -112 on, a negative VLong is one byte. Else it is 0x88 - N, and N bytes of its complement.
 */
enum {
    NEGATIVE_LENGTH_BASE = 0x88,
};

void writable_put_vlong(GByteArray *out, uint64_t value)
{
    int size = 1;
    for (uint64_t rest = value >> 8; rest != 0; rest >>= 8) {
        size++;
    }
    if (value > VLONG_LARGEST_BYTE) {
        g_byte_array_append(out, &(uint8_t){VLONG_LENGTH_BASE - size}, 1);
    }
    for (int i = size - 1; i >= 0; i--) {
        g_byte_array_append(out, &(uint8_t){value >> (8 * i)}, 1);
    }
}

void writable_put_bytes(GByteArray *out, Blob bytes)
{
    writable_put_vlong(out, bytes.len);
    g_byte_array_append(out, bytes.data, bytes.len);
}

void writable_put_text(GByteArray *out, const char *text)
{
    writable_put_bytes(out, blob_of(text, strlen(text)));
}

bool writable_take_vlong(Blob *rest, int64_t *value)
{
    Blob bytes;
    if (!blob_take(rest, 1, &bytes)) {
        return false;
    }
    int first = bytes.data[0];
    if (first <= VLONG_LARGEST_BYTE || first >= VLONG_LENGTH_BASE) {
        *value = first <= VLONG_LARGEST_BYTE ? first : first - 0x100;
        return true;
    }
    bool is_negative = first < NEGATIVE_LENGTH_BASE;
    int size = (is_negative ? NEGATIVE_LENGTH_BASE : VLONG_LENGTH_BASE) - first;
    if (!blob_take(rest, (uint64_t)size, &bytes)) {
        return false;
    }
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        bits = bits << 8 | bytes.data[i];
    }
    *value = (int64_t)(is_negative ? ~bits : bits);
    return true;
}

bool writable_take_bytes(Blob *rest, Blob *bytes)
{
    int64_t size = 0;
    return writable_take_vlong(rest, &size) && size >= 0 && blob_take(rest, (uint64_t)size, bytes);
}

bool writable_take_text(Arena *arena, Blob *rest, const char **text)
{
    Blob bytes;
    if (!writable_take_bytes(rest, &bytes)) {
        return false;
    }
    *text = arena_strndup(arena, bytes.data, bytes.len);
    return strlen(*text) == bytes.len;
}
