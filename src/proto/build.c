#include "proto/build.h"

#include <string.h>

void *proto_new_as(Arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

/* The capacity is stored nowhere: it is the count, rounded up to a power of two. */
void *proto_grow(Arena *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0) {
        return arena_alloc(arena, item_size);
    }
    if ((count & (count - 1)) != 0) {
        return items;
    }
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
}
