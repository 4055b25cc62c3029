#include "fs/hdfs/ipc.h"

#include "auth/random.h"
#include "os/clock.h"
#include "rpc/client.h"
#include "rpc/errors.h"
#include "rpc/wrap.h"

#include <string.h>

void ipc_client_init(IpcClient *client, const RpcProtocol *protocol, const RpcSecurity *security,
                     const char *user)
{
    *client = (IpcClient){
        .protocol = protocol,
        .login = {.protocol = protocol->name, .security = security, .user = g_strdup(user)},
        .unwrapped = g_byte_array_new(),
    };
    random_fill(client->login.client_id, sizeof client->login.client_id);
}

void ipc_client_clear(IpcClient *client)
{
    conduit_close(&client->conduit);
    client_login_clear(&client->login);
    g_clear_pointer(&client->unwrapped, g_byte_array_unref);
}

/* These are not in the table of rpc/errors.c, since no server of Weft's may send them. */
static GError *error_of(const Pb__IpcReply *header)
{
    static const struct {
        const char *end_of_class;
        ErrorCode code;
    } CLASSES[] = {
        {".FileNotFoundException", ERROR_NOT_FOUND},
        {".ReplicaNotFoundException", ERROR_NOT_FOUND},
        {".ObserverRetryOnActiveException", ERROR_STANDBY},
        {".RetriableException", ERROR_NODE_NOT_READY},
        {".NotReplicatedYetException", ERROR_NODE_NOT_READY},
        {".SafeModeException", ERROR_NODE_NOT_READY},
    };
    GError *error = rpc_error_new(header->java_class, header->message);
    for (size_t i = 0; header->java_class != NULL && i < G_N_ELEMENTS(CLASSES); i++) {
        if (g_str_has_suffix(header->java_class, CLASSES[i].end_of_class)) {
            error->code = (int)CLASSES[i].code;
        }
    }
    return error;
}

static bool read_size(const uint8_t *bytes, uint32_t *size, GError **error)
{
    memcpy(size, bytes, sizeof *size);
    *size = GUINT32_FROM_BE(*size);
    return *size <= RPC_MAX_REPLY_SIZE || /* text, such as a web server's, reads as a huge length */
           fail(error, ERROR_LIMIT,
                "the port may not be one for Hadoop IPC: it announces a reply of %u bytes", *size);
}

static bool receive_frame(Conduit *conduit, Arena *arena, Blob *frame, GError **error)
{
    uint8_t length[IPC_LENGTH_SIZE];
    uint32_t size;
    if (!conduit_receive(conduit, length, sizeof length, error) ||
        !read_size(length, &size, error)) {
        return false;
    }
    *frame = blob_of(arena_alloc(arena, size), size);
    return conduit_receive(conduit, frame->data, size, error);
}

/* Until `size` bytes are at hand. The time-out is for all of them. */
static bool unwrap_until(IpcClient *client, size_t size, GError **error)
{
    int64_t end = clock_boot_ms() + client->conduit.timeout_ms;
    while (client->unwrapped->len < size) {
        g_autoptr(Arena) arena = arena_new();
        Blob frame;
        if (clock_boot_ms() > end) {
            return fail(error, ERROR_UNREACHABLE, "its reply takes too long");
        }
        if (!receive_frame(&client->conduit, arena, &frame, error) ||
            !wrap_take(client->login.layer, WRAP_FROM_SERVER, frame, client->unwrapped, error)) {
            return false;
        }
    }
    return true;
}

static bool receive_wrapped_frame(IpcClient *client, Arena *arena, Blob *frame, GError **error)
{
    uint32_t size;
    if (!unwrap_until(client, IPC_LENGTH_SIZE, error) ||
        !read_size(client->unwrapped->data, &size, error) ||
        !unwrap_until(client, IPC_LENGTH_SIZE + size, error)) {
        return false;
    }
    *frame = blob_copy(arena, blob_of(client->unwrapped->data + IPC_LENGTH_SIZE, size));
    g_byte_array_remove_range(client->unwrapped, 0, IPC_LENGTH_SIZE + size);
    return true;
}

static bool exchange_wrapped(IpcClient *client, Blob plain, Arena *arena, Blob *frame,
                             GError **error)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    return wrap_put(client->login.layer, WRAP_FROM_CLIENT, plain, out, error) &&
           conduit_send(&client->conduit, out->data, out->len, error) &&
           receive_wrapped_frame(client, arena, frame, error);
}

/* Sends `out`, and gives the header of the frame that comes back, with the rest in *body. */
static Pb__IpcReply *exchange(IpcClient *client, const GByteArray *out, Arena *arena, Blob *body,
                              GError **error)
{
    bool answered = client->login.is_complete && client->login.layer != NULL
                        ? exchange_wrapped(client, blob_of(out->data, out->len), arena, body, error)
                        : conduit_send(&client->conduit, out->data, out->len, error) &&
                              receive_frame(&client->conduit, arena, body, error);
    return answered ? frame_take(arena, ipc_reply, body, error) : NULL;
}

bool ipc_log_in(IpcClient *client, const Pb__Token *token, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_byte_array_set_size(client->unwrapped, 0);
    client_login_set_token(&client->login, token);
    client_login_begin(&client->login, out);
    bool ok = true;
    while (ok && !client->login.is_complete) {
        Blob body;
        const Pb__IpcReply *header = exchange(client, out, arena, &body, error);
        g_byte_array_set_size(out, 0);
        ok = header != NULL && header->status == PB__IPC_REPLY__STATUS__SUCCESS;
        if (header != NULL && !ok) {
            g_propagate_error(error, error_of(header));
        }
        ok = ok && client_login_continue(&client->login, arena, body, out, error);
    }
    if (!ok || !conduit_send(&client->conduit, out->data, out->len, error)) {
        conduit_close(&client->conduit);
        return false;
    }
    return true;
}

void *ipc_call(IpcClient *client, int32_t call_id, const char *method, const void *request,
               Arena *arena, GError **error)
{
    const ProtobufCMethodDescriptor *descriptor = rpc_protocol_method(client->protocol, method);
    g_autoptr(GByteArray) out = g_byte_array_new();
    client_login_put_call(&client->login, call_id, descriptor, request, out);
    Blob body;
    const Pb__IpcReply *header = exchange(client, out, arena, &body, error);
    bool is_ours = header != NULL && header->call_id == (uint32_t)call_id;
    if (!is_ours || header->status == PB__IPC_REPLY__STATUS__FATAL) {
        conduit_close(&client->conduit);
    }
    if (header != NULL && header->status != PB__IPC_REPLY__STATUS__SUCCESS) {
        g_propagate_error(error, error_of(header));
        return NULL;
    }
    if (header != NULL && !is_ours) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "it answered a call that was not made");
    }
    return is_ours ? frame_take_as(arena, descriptor->output, &body, error) : NULL;
}
