#include "rpc/frame.h"

#include "proto/build.h"

#include <string.h>

Pb__IpcRequest frame_request_header(int32_t call_id, Blob client_id)
{
    Pb__IpcRequest header = PB__IPC_REQUEST__INIT;
    proto_set(&header, kind, PB__IPC_REQUEST__KIND__PROTOCOL_BUFFER);
    proto_set(&header, operation, PB__IPC_REQUEST__OPERATION__FINAL_PACKET);
    header.call_id = call_id;
    header.client_id = client_id;
    return header;
}

Pb__IpcReply frame_reply_header(int32_t call_id, Pb__IpcReply__Status status)
{
    Pb__IpcReply header = PB__IPC_REPLY__INIT;
    header.call_id = (uint32_t)call_id;
    header.status = status;
    proto_set(&header, ipc_version, IPC_VERSION);
    return header;
}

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
