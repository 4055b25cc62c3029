#include "proto/wire.h"

enum {
    FIRST_CAPACITY = 192 /* a container token's identifier fits */
};

void wire_grow(Wire *wire, size_t more)
{
    wire->capacity = MAX(MAX(2 * wire->capacity, wire->size + more + 1), FIRST_CAPACITY);
    if (wire->arena == NULL) {
        wire->data = g_realloc(wire->data, wire->capacity);
        return;
    }
    uint8_t *data = arena_alloc(wire->arena, wire->capacity);
    wire->data = wire->size == 0 ? data : memcpy(data, wire->data, wire->size);
}

GBytes *wire_finish(Wire *wire)
{
    g_assert(wire->arena == NULL);
    return g_bytes_new_take(g_realloc(g_steal_pointer(&wire->data), wire->size), wire->size);
}

void wire_refit_length(Wire *wire, size_t start, size_t left)
{
    size_t length = wire->size - start;
    size_t needed = (g_bit_storage(length) + 6) / 7;
    wire_reserve(wire, needed);
    uint8_t *head = wire->data + start - left;
    memmove(head + needed, head + left, length);
    wire_store_varint(head, length);
    wire->size = start - left + needed + length;
}

void wire_put_fields(Wire *wire, const void *message)
{
    uint8_t *next = wire_reserve(wire, protobuf_c_message_get_packed_size(message));
    wire->size += protobuf_c_message_pack(message, next);
}
