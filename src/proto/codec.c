#include "proto/codec.h"

#include "proto/check.h"
#include "proto/wire.h"

/* What one call of the decoder may still take from its arena. */
typedef struct {
    Arena *arena;
    size_t limit; /* on arena_used() */
    bool exceeded;
} Allowance;

static void *allowance_take(void *data, size_t size)
{
    Allowance *allowance = data;
    if (size > PROTO_MAX_MEMORY || arena_used(allowance->arena) + size > allowance->limit) {
        allowance->exceeded = true;
        return NULL;
    }
    return arena_alloc(allowance->arena, size);
}

static void leave_to_arena(void *data G_GNUC_UNUSED, void *pointer G_GNUC_UNUSED)
{
}

Blob blob_of_bytes(GBytes *bytes)
{
    return bytes == NULL ? blob_of(NULL, 0)
                         : blob_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void *proto_decode_as(Arena *arena, const ProtobufCMessageDescriptor *type, Blob bytes,
                      GError **error)
{
    if (!proto_check(type, bytes, error)) {
        return NULL;
    }
    Allowance allowance = {.arena = arena, .limit = arena_used(arena) + PROTO_MAX_MEMORY};
    ProtobufCAllocator allocator = {allowance_take, leave_to_arena, &allowance};
    void *message = protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
    if (message == NULL && allowance.exceeded) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "%s: needs more than %d MiB of memory",
                    type->short_name, PROTO_MAX_MEMORY >> 20);
    } else if (message == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "%s: is malformed", type->short_name);
    }
    return message;
}

Blob proto_encode(Arena *arena, const void *message)
{
    uint8_t *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return blob_of(bytes, protobuf_c_message_pack(message, bytes));
}

GBytes *proto_encode_bytes(const void *message)
{
    uint8_t *bytes = g_malloc(protobuf_c_message_get_packed_size(message));
    return g_bytes_new_take(bytes, protobuf_c_message_pack(message, bytes));
}

bool proto_take_delimited(Blob *rest, Blob *message, GError **error)
{
    WireReader in = wire_reader(*rest);
    Blob taken = wire_read_bytes(&in);
    if (in.is_broken) {
        return fail(error, ERROR_INVALID, "a message is cut short");
    }
    *message = taken;
    *rest = wire_rest(&in);
    return true;
}

static void put_varint(GByteArray *out, size_t value)
{
    uint8_t bytes[WIRE_MAX_VARINT_SIZE];
    g_byte_array_append(out, bytes, wire_store_varint(bytes, value) - bytes);
}

void proto_put_delimited(GByteArray *out, const void *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    put_varint(out, size);
    guint start = out->len;
    g_assert(size <= G_MAXUINT - start);
    g_byte_array_set_size(out, start + size);
    protobuf_c_message_pack(message, out->data + start);
}

void proto_put_delimited_bytes(GByteArray *out, Blob message)
{
    put_varint(out, message.len);
    g_byte_array_append(out, message.data, message.len);
}
