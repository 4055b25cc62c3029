/*
 * Between bytes and generated structs. All that a peer sends is decoded here: protobuf-c by itself
 * has no limit on depth or memory, and does not say why it fails.
 *
 * The macros name a message as its generated functions do: `app_spec` for Pb__AppSpec.
 */
#pragma once

#include "core/arena.h"
#include "core/error.h"

#include <protobuf-c/protobuf-c.h>

enum {
    PROTO_MAX_DEPTH = 100,
    PROTO_MAX_MEMORY = 256 * 1024 * 1024, /* for the structs of one message */
};

/* Bytes that belong to someone else: `.data` and `.len`. The type of a `bytes` field. */
typedef ProtobufCBinaryData Blob;

static inline Blob blob_of(const void *data, size_t size)
{
    return (Blob){.len = size, .data = (uint8_t *)data};
}

static inline Blob blob_copy(Arena *arena, Blob blob)
{
    return blob_of(arena_memdup(arena, blob.data, blob.len), blob.len);
}

/* Takes `size` bytes off the start of `rest`, or is false if it has fewer. */
static inline bool blob_take(Blob *rest, uint64_t size, Blob *taken)
{
    if (size > rest->len) {
        return false;
    }
    *taken = blob_of(rest->data, size);
    *rest = blob_of(rest->data + size, rest->len - size);
    return true;
}

/* NULL gives an empty one. */
Blob blob_of_bytes(GBytes *bytes);

/* The generated type for `name`. */
#define proto_type(name) __typeof__(*pb__##name##__unpack(NULL, 0, NULL))

/*
 * The message, wholly in `arena`, or NULL with ERROR_INVALID or ERROR_LIMIT and the field's path.
 *
 * Its required fields are present and its enums hold known values, but any optional message or
 * string may be NULL. A NUL in a string is refused, except in diagnostics and reports, which quote
 * what programs wrote and end at the first one. Strings need not be UTF-8.
 */
#define proto_decode(arena, name, bytes, error) \
    ((proto_type(name) *)proto_decode_as((arena), &pb__##name##__descriptor, (bytes), (error)))
void *proto_decode_as(Arena *arena, const ProtobufCMessageDescriptor *type, Blob bytes,
                      GError **error);

/* The bytes of any generated struct: in `arena`, or for the caller to keep and unref. */
Blob proto_encode(Arena *arena, const void *message);
GBytes *proto_encode_bytes(const void *message);

/* Takes a message that has its length in front of it, as a varint, off the start of `rest`. */
bool proto_take_delimited(Blob *rest, Blob *message, GError **error);

/* Appends a message, or its bytes, with the length in front. */
void proto_put_delimited(GByteArray *out, const void *message);
void proto_put_delimited_bytes(GByteArray *out, Blob message);
