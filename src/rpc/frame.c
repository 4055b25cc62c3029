#include "rpc/frame.h"

#include <string.h>

void frame_put(GByteArray *out, const void *const *messages, const Blob *encoded)
{
    guint start = out->len;
    g_byte_array_set_size(out, start + IPC_LENGTH_SIZE);
    for (; *messages != NULL; messages++) {
        proto_put_delimited(out, *messages);
    }
    if (encoded != NULL) {
        proto_put_delimited_bytes(out, *encoded);
    }
    uint32_t length = GUINT32_TO_BE(out->len - start - IPC_LENGTH_SIZE);
    memcpy(out->data + start, &length, IPC_LENGTH_SIZE);
}

void *frame_take_as(Arena *arena, const ProtobufCMessageDescriptor *type, Blob *frame,
                    GError **error)
{
    Blob bytes;
    if (!proto_take_delimited(frame, &bytes, error)) {
        g_prefix_error(error, "%s: ", type->short_name);
        return NULL;
    }
    return proto_decode_as(arena, type, bytes, error);
}
