#include "rpc/wrap.h"

#include "proto/build.h"
#include "rpc/frame.h"

static void put_frame(WrapSender sender, Blob wrapped, GByteArray *out)
{
    Pb__IpcRequest request = frame_request_header(IPC_ID_SASL, blob_of("", 0));
    Pb__IpcReply reply = frame_reply_header(IPC_ID_SASL, PB__IPC_REPLY__STATUS__SUCCESS);
    const void *header = sender == WRAP_FROM_CLIENT ? (const void *)&request : &reply;
    Pb__Sasl step = PB__SASL__INIT;
    step.state = PB__SASL__STATE__WRAP;
    proto_set(&step, token, wrapped);
    frame_put(out, (const void *[]){header, &step, NULL}, NULL);
}

bool wrap_put(SaslLayer *layer, WrapSender sender, Blob plain, GByteArray *out, GError **error)
{
    g_autoptr(GByteArray) wrapped = g_byte_array_new();
    for (size_t done = 0; done < plain.len; done += layer->max_plain) {
        Blob piece = blob_of(plain.data + done, MIN(plain.len - done, layer->max_plain));
        if (!layer->wrap(layer, piece, g_byte_array_set_size(wrapped, 0), error)) {
            return false;
        }
        put_frame(sender, blob_of(wrapped->data, wrapped->len), out);
    }
    return true;
}

static bool take_sasl_header(Arena *arena, WrapSender sender, Blob *frame)
{
    if (sender == WRAP_FROM_CLIENT) {
        const Pb__IpcRequest *request = frame_take(arena, ipc_request, frame, NULL);
        return request != NULL && request->call_id == IPC_ID_SASL;
    }
    const Pb__IpcReply *reply = frame_take(arena, ipc_reply, frame, NULL);
    return reply != NULL && reply->call_id == (uint32_t)IPC_ID_SASL;
}

bool wrap_take(SaslLayer *layer, WrapSender sender, Blob frame, GByteArray *plain, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__Sasl *step =
        take_sasl_header(arena, sender, &frame) ? frame_take(arena, sasl, &frame, NULL) : NULL;
    if (step == NULL || step->state != PB__SASL__STATE__WRAP) {
        return fail(error, ERROR_DENIED, "a frame lacks the protection that the login agreed on");
    }
    return layer->unwrap(layer, step->token, plain, error);
}
