/* The walk that proto_decode() makes over a peer's bytes before protobuf-c sees them. */
#pragma once

#include "proto/codec.h"

/* Takes a varint off the start of `rest`. False if it is cut short or longer than 10 bytes. */
bool proto_take_varint(Blob *rest, uint64_t *value);

/* Takes `size` bytes off the start of `rest`, if it has as many. */
bool proto_take_bytes(Blob *rest, uint64_t size, Blob *taken);

/* Fails as proto_decode() does. It takes time linear in the size, and no memory. */
bool proto_check(const ProtobufCMessageDescriptor *type, Blob bytes, GError **error);
