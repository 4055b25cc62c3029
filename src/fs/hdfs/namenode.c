#include "fs/hdfs/namenode.h"

#include "fs/delegation.h"
#include "fs/hdfs/ipc.h"
#include "fs/settings.h"
#include "fs/wait.h"
#include "os/clock.h"
#include "os/log.h"

enum {
    DEFAULT_PORT = 8020,
    IDLE_MS = 10 * 1000, /* after which the server may have dropped the connection */
    FIRST_CONNECT_MS = 500,
};

static const RpcProtocol PROTOCOL = {
    "org.apache.hadoop.hdfs.protocol.ClientProtocol",
    &pb__name_node_protocol__descriptor,
};

struct NameNode {
    const FileSystem *fs;
    const Conf *conf;
    char *service;     /* NULL without high availability */
    GArray *addresses; /* of HostPort */
    guint current;
    RpcSecurity security; /* with the FileSystem's login */
    IpcClient client;
    RpcLogin logged_in_as; /* at the last success */
    int32_t next_call_id;
    int64_t last_used;
};

static bool add_address(NameNode *namenode, const char *text, GError **error)
{
    HostPort address;
    if (!host_port_parse(text, DEFAULT_PORT, &address, error)) {
        return false;
    }
    g_array_append_val(namenode->addresses, address);
    return true;
}

static bool add_member(NameNode *namenode, const char *id, GError **error)
{
    g_autofree char *name = g_strconcat(NAMENODE_ADDRESS_PREFIX, namenode->service, ".", id, NULL);
    g_autofree char *text = conf_lookup(namenode->conf, name);
    g_autoptr(GError) cause = NULL;
    return (text != NULL && add_address(namenode, text, &cause)) ||
           fail(error, ERROR_CONFIG, "%s: %s", name, text != NULL ? cause->message : "is not set");
}

static bool find_addresses(NameNode *namenode, const char *authority, GError **error)
{
    if (*authority == '\0') {
        return fail(error, ERROR_INVALID, "it names no NameNode, and neither does %s",
                    setting_name(SETTING_FS_DEFAULT));
    }
    /* Hadoop's FileContext adds the default port to a name service too, so jobs' URLs have it. */
    HostPort named;
    if (!host_port_parse(authority, DEFAULT_PORT, &named, error)) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *members =
        conf_lookup(namenode->conf, arena_printf(arena, NAMENODES_PREFIX "%s", named.host));
    const char *const *id = value_split(members != NULL ? members : "", ",\n", arena);
    if (*id == NULL) {
        return add_address(namenode, authority, error);
    }
    if (named.port != DEFAULT_PORT) {
        return fail(error, ERROR_INVALID, "%s is a name service, which has no port", named.host);
    }
    namenode->service = g_strdup(named.host);
    while (*id != NULL && add_member(namenode, *id, error)) {
        id++;
    }
    return *id == NULL;
}

static bool prepare_login(NameNode *namenode, GError **error)
{
    const FsAccess *access = &namenode->fs->access;
    const Conf *conf = namenode->conf;
    namenode->security = (RpcSecurity){
        .is_secure = kerberos_is_enabled(conf),
        .allows_simple = conf_bool(conf, SETTING_RPC_SIMPLE_FALLBACK),
        .login = access->login,
    };
    ipc_client_init(&namenode->client, &PROTOCOL, &namenode->security, access->user);
    ClientLogin *login = &namenode->client.login;
    login->server_principal = conf_text(conf, SETTING_DFS_PRINCIPAL);
    login->server_pattern = conf_text(conf, SETTING_DFS_PRINCIPAL_PATTERN);
    if (access->is_proxy && access->login != NULL) {
        login->real_user = g_strdup(kerberos_login_principal(access->login));
    }
    return fs_settings_protections(conf, SETTING_RPC_PROTECTION, &namenode->security.protections,
                                   error);
}

NameNode *namenode_new(const FileSystem *fs, const char *authority, GError **error)
{
    NameNode *namenode = g_new(NameNode, 1);
    *namenode = (NameNode){
        .fs = fs,
        .conf = fs->access.conf,
        .addresses = g_array_new(FALSE, FALSE, sizeof(HostPort)),
    };
    if (!prepare_login(namenode, error) || !find_addresses(namenode, authority, error)) {
        g_clear_pointer(&namenode, namenode_free);
    }
    return namenode;
}

void namenode_free(NameNode *namenode)
{
    if (namenode != NULL) {
        ipc_client_clear(&namenode->client);
        g_array_unref(namenode->addresses);
        g_free(namenode->service);
        g_free(namenode);
    }
}

static const HostPort *current_address(const NameNode *namenode)
{
    return &g_array_index(namenode->addresses, HostPort, namenode->current);
}

bool namenode_is_service(const NameNode *namenode)
{
    return namenode->service != NULL;
}

const RpcSecurity *namenode_security(const NameNode *namenode)
{
    return &namenode->security;
}

bool namenode_is_secure(const NameNode *namenode)
{
    return namenode->security.is_secure && namenode->logged_in_as != RPC_LOGIN_SIMPLE;
}

static const char *service_by_address(const NameNode *namenode, bool by_number, Arena *arena)
{
    HostPort address = by_number ? socket_address_numeric(&namenode->client.login.peer)
                                 : *current_address(namenode);
    g_autofree char *text = g_ascii_strdown(host_port_text(&address).text, -1);
    return arena_strdup(arena, text);
}

const char *namenode_token_service(const NameNode *namenode, Arena *arena)
{
    return namenode->service != NULL
               ? arena_printf(arena, LOGICAL_SERVICE_PREFIX "%s", namenode->service)
               : service_by_address(namenode,
                                    conf_bool(namenode->conf, SETTING_TOKEN_SERVICE_USE_IP), arena);
}

static const Pb__Token *token_under(const Pb__Credentials *credentials, const char *service)
{
    for (size_t i = 0; credentials != NULL && i < credentials->n_tokens; i++) {
        const Pb__Token *token = credentials->tokens[i]->token;
        if (token != NULL && g_str_equal(token->kind, HDFS_TOKEN_KIND) &&
            g_str_equal(token->service, service)) {
            return token;
        }
    }
    return NULL;
}

/* The client that got the token may have had other settings, and filed it in another way. */
static const Pb__Token *find_token(const NameNode *namenode)
{
    g_autoptr(Arena) arena = arena_new();
    const char *const services[] = {namenode_token_service(namenode, arena),
                                    service_by_address(namenode, true, arena),
                                    service_by_address(namenode, false, arena)};
    const Pb__Token *token = NULL;
    for (size_t i = 0; token == NULL && i < G_N_ELEMENTS(services); i++) {
        token = token_under(namenode->fs->access.credentials, services[i]);
    }
    return token;
}

static bool log_in(NameNode *namenode, const SocketAddress *peer, GError **error)
{
    ClientLogin *login = &namenode->client.login;
    login->host = current_address(namenode)->host;
    login->peer = *peer;
    const Pb__Token *token = find_token(namenode);
    const RpcSecurity *security = &namenode->security;
    if (token == NULL && security->is_secure && security->login == NULL &&
        !security->allows_simple) {
        g_autoptr(Arena) arena = arena_new();
        conduit_close(&namenode->client.conduit);
        return fail(error, ERROR_DENIED, "there is no " HDFS_TOKEN_KIND " for %s, and no ticket",
                    namenode_token_service(namenode, arena));
    }
    if (!ipc_log_in(&namenode->client, token, error)) {
        return false;
    }
    namenode->logged_in_as = login->way;
    return true;
}

/*
 * Each download is a process that knows nothing of the last, so all would wait for a machine that
 * is down. The first try of each NameNode is brief, if every one can still have a second.
 */
static int64_t connect_timeout_ms(const NameNode *namenode, int64_t retries)
{
    int64_t ms = conf_positive(namenode->conf, SETTING_DFS_CONNECT_TIMEOUT_MS);
    int64_t count = namenode->addresses->len;
    bool is_brief = count > 1 && retries < count &&
                    retries + count <= conf_int(namenode->conf, SETTING_DFS_FAILOVERS);
    return is_brief ? MIN(ms, FIRST_CONNECT_MS) : ms;
}

static bool ensure_connection(NameNode *namenode, int64_t retries, GError **error)
{
    Conduit *conduit = &namenode->client.conduit;
    if (conduit_is_open(conduit) && clock_boot_ms() - namenode->last_used < IDLE_MS) {
        return true;
    }
    SocketAddress resolved;
    g_autoptr(GError) cause = NULL;
    if (!socket_address_resolve(current_address(namenode), &resolved, &cause)) {
        /* Alone, it is a mistake that waiting will not mend: often an unknown name service. */
        return fail(error, namenode->service != NULL ? ERROR_UNREACHABLE : ERROR_FAILED, "%s",
                    cause->message);
    }
    if (!conduit_open(conduit, namenode->fs, &resolved, connect_timeout_ms(namenode, retries),
                      error)) {
        return false;
    }
    conduit->timeout_ms = conf_positive(namenode->conf, SETTING_DFS_RPC_TIMEOUT_MS);
    return log_in(namenode, &resolved, error);
}

/* From a half to one and a half of it, so that a cluster's nodes do not all come back at once. */
static int64_t backoff_ms(const Conf *conf, int64_t doublings)
{
    int64_t ms = MIN(conf_int(conf, SETTING_DFS_FAILOVER_BASE_MS) << MIN(doublings, 30),
                     conf_int(conf, SETTING_DFS_FAILOVER_MAX_MS));
    return (int64_t)((double)ms * g_random_double_range(0.5, 1.5));
}

/* Chooses the NameNode for the next try, and is the pause before that; or -1 to give up. */
static int64_t plan_retry(NameNode *namenode, ErrorCode code, int64_t retries, int64_t spent_ms)
{
    const Conf *conf = namenode->conf;
    bool may_back_off = retries < conf_int(conf, SETTING_DFS_FAILOVERS);
    if (code == ERROR_NODE_NOT_READY) {
        return may_back_off ? backoff_ms(conf, retries) : -1;
    }
    if (namenode->service == NULL) {
        bool may_retry = code == ERROR_UNREACHABLE &&
                         retries < conf_int(conf, SETTING_DFS_CONNECT_RETRIES) &&
                         spent_ms < conf_positive(conf, SETTING_DFS_RPC_TIMEOUT_MS);
        return may_retry ? conf_int(conf, SETTING_DFS_CONNECT_PAUSE_MS) : -1;
    }
    if ((code != ERROR_UNREACHABLE && code != ERROR_STANDBY) || !may_back_off) {
        return -1;
    }
    guint count = namenode->addresses->len;
    conduit_close(&namenode->client.conduit);
    namenode->current = (namenode->current + 1) % count;
    return retries + 1 < count ? 0 : backoff_ms(conf, retries + 1 - count);
}

void *namenode_call(NameNode *namenode, const char *method, const void *request, Arena *arena,
                    GError **error)
{
    int32_t call_id = namenode->next_call_id;
    namenode->next_call_id = call_id < INT32_MAX ? call_id + 1 : 0;
    int64_t start = clock_boot_ms();
    for (int64_t retries = 0;; retries++) {
        g_autoptr(GError) failure = NULL;
        void *reply = ensure_connection(namenode, retries, &failure)
                          ? ipc_call(&namenode->client, call_id, method, request, arena, &failure)
                          : NULL;
        namenode->last_used = clock_boot_ms();
        if (reply != NULL) {
            return reply;
        }
        ErrorCode code = error_code(failure);
        if (code == ERROR_STANDBY || code == ERROR_NODE_NOT_READY || code == ERROR_UNREACHABLE) {
            failure->code = ERROR_UNREACHABLE;
            g_prefix_error(&failure,
                           "NameNode %s: ", host_port_text(current_address(namenode)).text);
        }
        int64_t pause_ms = plan_retry(namenode, code, retries, namenode->last_used - start);
        if (pause_ms < 0 || !fs_pause(namenode->fs, pause_ms, NULL)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        log_debug("%s is tried again: %s", method, failure->message);
    }
}

bool namenode_tell(NameNode *namenode, const char *method, const void *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    return namenode_call(namenode, method, request, arena, error) != NULL;
}
