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

/* ---- Reading. Each takes something off the start of `rest`, or returns false. ---- */

typedef struct {
    unsigned number;
    ProtobufCWireType type;
    uint64_t value; /* of a varint */
    Blob bytes;     /* of anything else */
} WireField;

static inline bool wire_take_varint(Blob *rest, uint64_t *value)
{
    if (G_LIKELY(rest->len > 0 && rest->data[0] < 0x80)) {
        *value = rest->data[0];
        *rest = blob_of(rest->data + 1, rest->len - 1);
        return true;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < MIN(rest->len, WIRE_MAX_VARINT_SIZE); i++) {
        sum |= (uint64_t)(rest->data[i] & 0x7f) << (7 * i);
        if (rest->data[i] < 0x80) {
            *rest = blob_of(rest->data + i + 1, rest->len - i - 1);
            *value = sum;
            return true;
        }
    }
    return false;
}

static inline bool wire_take_bytes(Blob *rest, uint64_t size, Blob *taken)
{
    if (size > rest->len) {
        return false;
    }
    *taken = blob_of(rest->data, size);
    *rest = blob_of(rest->data + size, rest->len - size);
    return true;
}

/* Sets the field's number and type, and clears the rest. */
static inline bool wire_take_key(Blob *rest, WireField *field)
{
    uint64_t key = 0;
    bool taken = wire_take_varint(rest, &key);
    *field = (WireField){.number = key >> 3, .type = key & 7};
    return taken && key >> 3 != 0 && key >> 3 <= WIRE_MAX_FIELD_NUMBER;
}

/* A value of the field's type. */
static inline bool wire_take_value(Blob *rest, WireField *field)
{
    uint64_t size = 0;
    switch (field->type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return wire_take_varint(rest, &field->value);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return wire_take_varint(rest, &size) && wire_take_bytes(rest, size, &field->bytes);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return wire_take_bytes(rest, 4, &field->bytes);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return wire_take_bytes(rest, 8, &field->bytes);
    default:
        return false;
    }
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
