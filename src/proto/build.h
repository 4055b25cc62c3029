/*
 * Filling in generated structs. A string or message field is simply assigned, and is not copied.
 *
 *     Pb__NodesReply *reply = proto_new(arena, nodes_reply);
 *     Pb__NodeReport *node = proto_new(arena, node_report);
 *     node->rack = "/default-rack";
 *     proto_set(node, containers, 0);
 *     proto_append(arena, reply, nodes, node);
 */
#pragma once

#include "proto/codec.h"

/* A message in `arena`, with every field absent. */
#define proto_new(arena, name) \
    ((proto_type(name) *)proto_new_as((arena), &pb__##name##__descriptor))
void *proto_new_as(Arena *arena, const ProtobufCMessageDescriptor *type);

/* Sets an optional number, enum, bool or Blob, and marks it present. */
#define proto_set(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* Adds to a repeated field that nothing but this macro has filled. */
#define proto_append(arena, message, field, value)                                              \
    ((message)->field =                                                                         \
         proto_grow((arena), (message)->field, (message)->n_##field, sizeof *(message)->field), \
     (message)->field[(message)->n_##field] = (value), (void)(message)->n_##field++)
void *proto_grow(Arena *arena, void *items, size_t count, size_t item_size);

/* An optional string that was received, with "" for an absent one. */
static inline const char *proto_text(const char *field)
{
    return field != NULL ? field : "";
}
