/*
 * Whatever a connection carries, the server ends up holding nothing of it, and no call gets past a
 * port that takes tokens. The first byte picks the kind of port.
 */
#include "fuzz.h"
#include "os/log.h"
#include "rpc/server_parts.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    DAY_MS = 24 * 3600 * 1000
};

static bool handle(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    g_assert_null(call->data); /* the keys, if there are any */
    g_assert_cmpint(call->caller.login, ==, RPC_LOGIN_SIMPLE);
    return true;
}

static bool find_delegation(Arena *arena G_GNUC_UNUSED, Blob identifier G_GNUC_UNUSED,
                            RpcDelegation *found, void *data G_GNUC_UNUSED,
                            GError **error G_GNUC_UNUSED)
{
    *found = (RpcDelegation){.owner = "alice", .password = blob_of("secret", 6)};
    return true;
}

static void converse(RpcServer *server, const uint8_t *data, size_t size)
{
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), ==, 0);
    connection_open(server, ends[0], &(SocketAddress){.v4.sin_family = AF_INET});
    send(ends[1], data, size, 0);
    shutdown(ends[1], SHUT_WR);
    while (server->connection_count > 0) {
        char replies[64 * 1024];
        while (recv(ends[1], replies, sizeof replies, 0) > 0) {
        }
        loop_step(server->loop);
    }
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const RpcMethod METHODS[] = {{"allocate", RPC_ANYONE, handle}, {0}};
    if (size == 0) {
        return 0;
    }
    log_set_level(LOG_LEVEL_ERROR);
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(KeyRing) keys = data[0] % 2 != 0 ? key_ring_new_issuer(loop, DAY_MS, 0) : NULL;
    const RpcSecurity security = {.protections = {{PROTECTION_AUTHENTICATION, PROTECTION_PRIVACY}}};
    RpcServerOptions options = {
        .security = &security,
        .token_keys = keys,
        .find_delegation = data[0] % 4 == 2 ? find_delegation : NULL,
    };
    g_autoptr(RpcServer) server =
        rpc_server_new(loop, &(HostPort){.host = "127.0.0.1"}, &options, NULL);
    rpc_server_add(
        server, &(RpcService){.protocol = &RPC_MASTER_PROTOCOL, .methods = METHODS, .data = keys});
    converse(server, data + 1, size - 1);
    g_assert_cmpuint(crowd_bytes(server->crowd), ==, 0);
    return 0;
}
