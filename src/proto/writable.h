/*
 * Hadoop's own encoding of numbers and text, that of WritableUtils, which is older than protobuf.
 */
#pragma once

#include "proto/codec.h"

/* A VLong up to 127 is one byte. A larger one is 0x90 - N, and then N bytes, big-endian. */
enum {
    VLONG_LARGEST_BYTE = 0x7f,
    VLONG_LENGTH_BASE = 0x90,
};

/* For a number that is not negative. A VInt is written alike. */
void writable_put_vlong(GByteArray *out, uint64_t value);

/* The length, and then the bytes. */
void writable_put_bytes(GByteArray *out, Blob bytes);
void writable_put_text(GByteArray *out, const char *text);

/* These take one item off the start of `rest`, and are false if it is cut short or malformed. */
bool writable_take_vlong(Blob *rest, int64_t *value);
bool writable_take_bytes(Blob *rest, Blob *bytes);                    /* they stay in `rest` */
bool writable_take_text(Arena *arena, Blob *rest, const char **text); /* without a NUL */
