#include "fs/hdfs/datanode.h"

#include "fs/hdfs/handshake.h"
#include "fs/hdfs/ipc.h"
#include "fs/settings.h"
#include "os/clock.h"
#include "proto/build.h"

enum {
    TRANSFER_VERSION = 28,
};

static const RpcProtocol PROTOCOL = {
    "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol",
    &pb__data_node_protocol__descriptor,
};

char *datanode_name(const Pb__DataNode *node)
{
    return g_strdup_printf("%s:%u", node->id->ip, node->id->data_port);
}

int64_t datanode_timeout_ms(const Hdfs *hdfs)
{
    return conf_positive(hdfs->base.access.conf, SETTING_DFS_SOCKET_TIMEOUT_MS);
}

static bool connect_to(const Hdfs *hdfs, const Pb__DataNode *node, uint32_t port, Conduit *conduit,
                       int64_t timeout_ms, GError **error)
{
    bool by_name = conf_bool(hdfs->base.access.conf, SETTING_DFS_USE_HOSTNAME);
    HostPort address;
    SocketAddress resolved;
    return host_port_set(&address, by_name ? node->id->host : node->id->ip, (int)port, error) &&
           socket_address_resolve(&address, &resolved, error) &&
           conduit_open(conduit, &hdfs->base, &resolved, timeout_ms, error);
}

Pb__BlockAccess *datanode_access(const Hdfs *hdfs, Pb__Block *block, Pb__Token *token, Arena *arena)
{
    Pb__BlockAccess *access = proto_new(arena, block_access);
    access->client = hdfs->client;
    access->target = proto_new_as(arena, &pb__block_access__target__descriptor);
    access->target->block = block;
    access->target->token = token;
    return access;
}

static bool ensure_key(Hdfs *hdfs, GError **error)
{
    if (hdfs->key != NULL && hdfs->key->expiry_time > (uint64_t)clock_wall_ms()) {
        return true;
    }
    hdfs->key = NULL;
    arena_reset(hdfs->key_arena);
    const Pb__DfsKeyReply *reply =
        namenode_call(hdfs->namenode, "getDataEncryptionKey", NULL, hdfs->key_arena, error);
    hdfs->key = reply != NULL ? reply->key : NULL;
    return reply != NULL &&
           (reply->key != NULL ||
            fail(error, ERROR_FAILED, "the NameNode asks for encryption, but gives no key"));
}

static bool use_key(Hdfs *hdfs, Arena *arena, Handshake *handshake, GError **error)
{
    if (!ensure_key(hdfs, error)) {
        return false;
    }
    const Pb__TransferKey *key = hdfs->key;
    g_autofree char *nonce = g_base64_encode(key->nonce.data, key->nonce.len);
    handshake->user_name = arena_printf(arena, "%d %s %s", (int32_t)key->id, key->pool, nonce);
    handshake->password = key->secret;
    handshake->protections = (Protections){{PROTECTION_PRIVACY}};
    return true;
}

static bool use_token(const Conf *conf, const Pb__Token *token, Arena *arena, Handshake *handshake,
                      GError **error)
{
    g_autofree char *name = g_base64_encode(token->identifier.data, token->identifier.len);
    handshake->user_name = arena_strdup(arena, name);
    handshake->password = token->password;
    return fs_settings_protections(conf, SETTING_DFS_PROTECTION, &handshake->protections, error);
}

/* As in Hadoop, a DataNode that has a privileged port has proved itself by that. */
static bool must_prove_itself(const Hdfs *hdfs, const Pb__DataNode *node)
{
    return namenode_is_secure(hdfs->namenode) && node->id->data_port >= IPPORT_RESERVED;
}

/* Leaves the user's name NULL where there is no login. */
static bool plan_login(Hdfs *hdfs, const Pb__DataNode *node, const Pb__Token *token, Arena *arena,
                       Handshake *handshake, GError **error)
{
    const Conf *conf = hdfs->base.access.conf;
    if (hdfs->defaults->encrypts_transfer) {
        return use_key(hdfs, arena, handshake, error) &&
               fs_settings_cipher_suite(conf, &handshake->suite, error);
    }
    return !must_prove_itself(hdfs, node) || *conf_list(conf, SETTING_DFS_PROTECTION) == NULL ||
           (use_token(conf, token, arena, handshake, error) &&
            fs_settings_cipher_suite(conf, &handshake->suite, error));
}

static bool enter(Hdfs *hdfs, const Pb__DataNode *node, const Pb__Token *token, Conduit *conduit,
                  int64_t timeout_ms, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Handshake handshake = {0};
    return plan_login(hdfs, node, token, arena, &handshake, error) &&
           connect_to(hdfs, node, node->id->data_port, conduit, timeout_ms, error) &&
           (handshake.user_name == NULL || handshake_run(conduit, &handshake, error));
}

/* A key may be outdated before it expires, as when the NameNode has restarted. */
static bool enter_with_fresh_key(Hdfs *hdfs, const Pb__DataNode *node, const Pb__Token *token,
                                 Conduit *conduit, int64_t timeout_ms, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (enter(hdfs, node, token, conduit, timeout_ms, &cause)) {
        return true;
    }
    if (error_code(cause) != ERROR_BAD_TOKEN || hdfs->key == NULL) {
        return fail(error, error_code(cause), "%s", cause->message);
    }
    hdfs->key = NULL;
    return enter(hdfs, node, token, conduit, timeout_ms, error);
}

Pb__BlockReply *datanode_ask(Hdfs *hdfs, const DataNodeRequest *request, Conduit *conduit,
                             Arena *arena, GError **error)
{
    if (!conduit_is_open(conduit) && !enter_with_fresh_key(hdfs, request->node, request->token,
                                                           conduit, request->timeout_ms, error)) {
        return NULL;
    }
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_byte_array_append(out, (const uint8_t[]){0, TRANSFER_VERSION, request->operation}, 3);
    proto_put_delimited(out, request->message);
    Pb__BlockReply *reply =
        conduit_send(conduit, out->data, out->len, error)
            ? conduit_receive_message(conduit, &pb__block_reply__descriptor, arena, error)
            : NULL;
    if (reply == NULL && must_prove_itself(hdfs, request->node) && !datanodes_want_login(hdfs)) {
        g_prefix_error(error, "with %s not set, ", setting_name(SETTING_DFS_PROTECTION));
    }
    return reply;
}

bool datanodes_want_login(const Hdfs *hdfs)
{
    return hdfs->defaults->encrypts_transfer ||
           (namenode_is_secure(hdfs->namenode) &&
            *conf_list(hdfs->base.access.conf, SETTING_DFS_PROTECTION) != NULL);
}

bool datanode_check(Pb__BlockStatus status, const char *message, GError **error)
{
    if (status == PB__BLOCK_STATUS__BLOCK_SUCCESS) {
        return true;
    }
    const char *name =
        protobuf_c_enum_descriptor_get_value(&pb__block_status__descriptor, (int)status)->name;
    return fail(error, ERROR_FAILED, "it reports %.500s",
                *proto_text(message) != '\0' ? message : name);
}

bool datanode_replica_size(const Hdfs *hdfs, const Pb__DataNode *node, const Pb__PlacedBlock *block,
                           uint64_t *size, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    RpcSecurity security = *namenode_security(hdfs->namenode);
    security.login = NULL; /* the block's token is all that a DataNode takes */
    g_auto(IpcClient) client = {0};
    ipc_client_init(&client, &PROTOCOL, &security, hdfs->base.access.user);
    Pb__ReplicaSizeRequest request = PB__REPLICA_SIZE_REQUEST__INIT;
    request.block = block->block;
    const Pb__ReplicaSizeReply *reply =
        connect_to(hdfs, node, node->id->ipc_port, &client.conduit, datanode_timeout_ms(hdfs),
                   error) &&
                ipc_log_in(&client, block->token->identifier.len > 0 ? block->token : NULL, error)
            ? ipc_call(&client, 0, "getReplicaVisibleLength", &request, arena, error)
            : NULL;
    *size = reply != NULL ? reply->size : 0;
    return reply != NULL;
}
