#include "setup.h"

#include "proto/build.h"

RpcClient *setup_connect(const Setup *setup, int port, const RpcProtocol *protocol,
                         const Pb__Token *token)
{
    RpcClientOptions options = {
        .address = {.host = "127.0.0.1", .port = port},
        .protocol = protocol,
        .user = "load",
        .token = token,
        .timeout_ms = CALL_TIMEOUT_MS,
        .stays_connected = true, /* or all would come back at once after a long set-up */
    };
    return rpc_client_new(setup->loop, setup->resolver, &options);
}

typedef struct {
    Arena *arena;
    void *reply;
    GError **error;
    bool is_over;
} Wait;

static void keep_reply(const void *reply, const GError *error, void *data)
{
    Wait *wait = data;
    wait->is_over = true;
    if (error != NULL) {
        g_propagate_error(wait->error, g_error_copy(error));
        return;
    }
    const ProtobufCMessage *message = reply;
    wait->reply = proto_decode_as(wait->arena, message->descriptor,
                                  proto_encode(wait->arena, message), wait->error);
}

void *setup_call(const Setup *setup, RpcClient *client, const char *method, const void *request,
                 Arena *arena, GError **error)
{
    Wait wait = {.arena = arena, .error = error};
    rpc_client_call(client, method, request, keep_reply, &wait);
    while (!wait.is_over) {
        loop_step(setup->loop);
    }
    return wait.reply;
}

Pb__Resource size_of_containers(int count)
{
    Pb__Resource resource = PB__RESOURCE__INIT;
    proto_set(&resource, memory_mb, (int64_t)count * CONTAINER_MB);
    proto_set(&resource, vcores, count);
    return resource;
}
