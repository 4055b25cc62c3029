/*
 * Protobuf's encoding, a field at a time: for check.c, and for the hand-written codecs of hot.h.
 * It is inline because those run several times for every container.
 */
#pragma once

#include "proto/codec.h"

#include <string.h>

enum {
    WIRE_MAX_VARINT_SIZE = 10,
    WIRE_MAX_FIELD_NUMBER = (1 << 29) - 1,
};

/* ---- Reading ---- */

/* What is left of a message. A read that fails breaks it, which puts it at its end, and gives 0 or
 * no bytes. So a caller need look at `is_broken` only once, after its loop. */
typedef struct {
    const uint8_t *next;
    const uint8_t *end;
    bool is_broken;
} WireReader;

/* A reader stays in registers only if its address is passed to no function. */
#define WIRE_INLINE __attribute__((always_inline)) static inline

WIRE_INLINE WireReader wire_reader(Blob message)
{
    return (WireReader){message.data, message.len > 0 ? message.data + message.len : message.data,
                        false};
}

WIRE_INLINE bool wire_has_more(const WireReader *in)
{
    return in->next != in->end;
}

WIRE_INLINE Blob wire_rest(const WireReader *in)
{
    return blob_of(in->next, (size_t)(in->end - in->next));
}

/* Breaks the reader unless the condition holds. */
WIRE_INLINE void wire_require(WireReader *in, bool holds)
{
    if (G_UNLIKELY(!holds)) {
        *in = (WireReader){in->end, in->end, true};
    }
}

WIRE_INLINE uint64_t wire_read_varint(WireReader *in)
{
    if (G_LIKELY(wire_has_more(in) && *in->next < 0x80)) {
        return *in->next++;
    }
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && wire_has_more(in); shift += 7) {
        uint8_t byte = *in->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    wire_require(in, false);
    return 0;
}

WIRE_INLINE Blob wire_read_raw(WireReader *in, uint64_t size)
{
    wire_require(in, size <= wire_rest(in).len);
    Blob taken = blob_of(in->next, in->is_broken ? 0 : size);
    in->next += taken.len;
    return taken;
}

/* Bytes that have their length in front. */
WIRE_INLINE Blob wire_read_bytes(WireReader *in)
{
    return wire_read_raw(in, wire_read_varint(in));
}

/* A field begins with a key, a varint that has its number above the three bits of its type. */
WIRE_INLINE bool wire_is_key(uint64_t key)
{
    return key >> 3 != 0 && key >> 3 <= WIRE_MAX_FIELD_NUMBER;
}

typedef struct {
    unsigned number;
    ProtobufCWireType type;
    uint64_t value; /* of a varint */
    Blob bytes;     /* of anything else */
} WireField;

/* Reads the value that follows `key`, whose number is not checked. */
WIRE_INLINE WireField wire_read_field(WireReader *in, uint64_t key)
{
    WireField field = {.number = key >> 3, .type = key & 7};
    if (field.type == PROTOBUF_C_WIRE_TYPE_VARINT) {
        field.value = wire_read_varint(in);
    } else if (field.type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        field.bytes = wire_read_bytes(in);
    } else {
        bool is_short = field.type == PROTOBUF_C_WIRE_TYPE_32BIT;
        wire_require(in, is_short || field.type == PROTOBUF_C_WIRE_TYPE_64BIT);
        field.bytes = wire_read_raw(in, is_short ? 4 : 8);
    }
    return field;
}

/* ---- Writing. In the order of their numbers, fields come out as from generated code. ---- */

/* Bytes that grow in an arena, `Wire wire = {.arena = arena};`, or without one on the heap. */
typedef struct {
    Arena *arena;
    uint8_t *data;
    size_t size;
    size_t capacity;
} Wire;

static inline Blob wire_bytes(const Wire *wire)
{
    return blob_of(wire->data, wire->size);
}

/* Ends one that has no arena. */
GBytes *wire_finish(Wire *wire);

void wire_grow(Wire *wire, size_t more);

/* Where the next `more` bytes go. */
static inline uint8_t *wire_reserve(Wire *wire, size_t more)
{
    if (G_UNLIKELY(wire->capacity - wire->size <= more)) {
        wire_grow(wire, more);
    }
    return wire->data + wire->size;
}

static inline uint8_t *wire_store_varint(uint8_t *next, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *next++ = (uint8_t)(value | 0x80);
    }
    *next = (uint8_t)value;
    return next + 1;
}

/* A key, and the varint that is its value or its length. */
static inline void wire_put_head(Wire *wire, unsigned number, ProtobufCWireType type,
                                 uint64_t value)
{
    uint8_t *next = wire_reserve(wire, (size_t)2 * WIRE_MAX_VARINT_SIZE);
    wire->size = wire_store_varint(wire_store_varint(next, number << 3 | type), value) - wire->data;
}

/* An int32, int64, bool or enum. */
static inline void wire_put_int(Wire *wire, unsigned number, int64_t value)
{
    wire_put_head(wire, number, PROTOBUF_C_WIRE_TYPE_VARINT, (uint64_t)value);
}

/* Bytes that are encoded already. */
static inline void wire_put_raw(Wire *wire, Blob bytes)
{
    if (bytes.len > 0) {
        memcpy(wire_reserve(wire, bytes.len), bytes.data, bytes.len);
        wire->size += bytes.len;
    }
}

static inline void wire_put_bytes(Wire *wire, unsigned number, Blob bytes)
{
    wire_put_head(wire, number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, bytes.len);
    wire_put_raw(wire, bytes);
}

/* NULL leaves the field out. */
static inline void wire_put_text(Wire *wire, unsigned number, const char *text)
{
    if (text != NULL) {
        wire_put_bytes(wire, number, blob_of(text, strlen(text)));
    }
}

/* Begins a nested message. The result is for wire_end(). */
static inline size_t wire_begin(Wire *wire, unsigned number)
{
    wire_put_head(wire, number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, 0);
    return wire->size;
}

/* Where `left` bytes before `start` were left for the length, and it needs another number. */
void wire_refit_length(Wire *wire, size_t start, size_t left);

static inline void wire_end(Wire *wire, size_t start)
{
    if (wire->size - start < 0x80) {
        wire->data[start - 1] = (uint8_t)(wire->size - start);
    } else {
        wire_refit_length(wire, start, 1);
    }
}

/* The same pair for a message that is likely to have from 128 to 16,383 bytes. */
static inline size_t wire_begin_long(Wire *wire, unsigned number)
{
    wire_put_head(wire, number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, 0x80);
    return wire->size;
}

static inline void wire_end_long(Wire *wire, size_t start)
{
    size_t length = wire->size - start;
    if (length >= 0x80 && length < 0x4000) {
        wire_store_varint(wire->data + start - 2, length);
    } else {
        wire_refit_length(wire, start, 2);
    }
}

/* Adds the fields of a generated struct. A reader takes fields in any order, whoever wrote them. */
void wire_put_fields(Wire *wire, const void *message);
