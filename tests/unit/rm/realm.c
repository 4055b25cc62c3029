#include "realm.h"

#include "auth/credentials.h"
#include "fs/delegation.h"
#include "kdc.h"
#include "os/clock.h"
#include "proto/containers.pb-c.h"
#include "proto/namenode.pb-c.h"
#include "proto/writable.h"
#include "rm/journal/journal.h"

#include <string.h>

enum {
    HOUR_MS = 3600 * 1000,
    PULSE_MS = 10,
};

/* ---- The NameNode ---- */

Pb__Token *realm_token(Realm *realm, const char *renewer)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    int64_t now = clock_wall_ms();
    writable_put_vlong(out, 0);
    writable_put_text(out, "alice");
    writable_put_text(out, renewer);
    writable_put_text(out, "");
    writable_put_vlong(out, (uint64_t)now);
    writable_put_vlong(out, (uint64_t)(now + realm->max_life_ms));
    writable_put_vlong(out, (uint64_t)++realm->last_number);
    writable_put_vlong(out, 1);
    Pb__Token *token = proto_new(realm->arena, token);
    token->identifier = blob_copy(realm->arena, blob_of(out->data, out->len));
    token->password = blob_of("good", 4);
    token->kind = HDFS_TOKEN_KIND;
    token->service = realm->service;
    return token;
}

static bool take_token(RpcCall *call, const char *verb, DelegationClaims *claims, GError **error)
{
    Realm *realm = call->data;
    const Pb__Token *token = ((const Pb__DfsTokenRequest *)call->request)->token;
    g_assert_cmpstr(call->caller.principal, ==, "rm/localhost@" KDC_REALM);
    if (!delegation_read(call->arena, token->kind, token->identifier, claims, error)) {
        return false;
    }
    g_string_append_printf(realm->calls, "%s %d, ", verb, claims->number);
    return (token->password.len == 4 && memcmp(token->password.data, "good", 4) == 0) ||
           fail(error, ERROR_BAD_TOKEN, "token %d is not in the cache", claims->number);
}

static bool renew(RpcCall *call, GError **error)
{
    const Realm *realm = call->data;
    DelegationClaims claims;
    if (!take_token(call, "renew", &claims, error)) {
        return false;
    }
    ((Pb__DfsRenewalReply *)call->reply)->expiry_time =
        (uint64_t)MIN(clock_wall_ms() + realm->renewal_ms, claims.max_time);
    return g_str_equal(claims.renewer, "rm") || fail(error, ERROR_DENIED, "another is its renewer");
}

static bool cancel(RpcCall *call, GError **error)
{
    DelegationClaims claims;
    return take_token(call, "cancel", &claims, error);
}

static bool get(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    Realm *realm = call->data;
    g_assert_cmpstr(call->caller.real_user, ==, "rm");
    g_string_append_printf(realm->calls, "get %s, ", call->caller.user);
    ((Pb__DfsNewTokenReply *)call->reply)->token = realm_token(realm, "rm");
    return true;
}

static void *find_namenode(void *data, GError **error)
{
    Realm *realm = data;
    if (realm->is_away) {
        g_string_append(realm->calls, "away, ");
        g_set_error(error, WEFT_ERROR, ERROR_STANDBY, "it is a standby");
    }
    return realm->is_away ? NULL : realm;
}

static const ProxyUsers *proxy_users_of(void *realm)
{
    return ((const Realm *)realm)->proxies;
}

static RpcSecurity *security_of(const char *principal)
{
    g_autoptr(Conf) conf =
        conf_from_pairs(PAIRS("hadoop.security.authentication", "kerberos"), ROLE_COMMAND, NULL);
    g_autoptr(KerberosLogin) login = principal != NULL ? kdc_login(principal) : NULL;
    return rpc_security_new(conf, login, NULL);
}

static void start_namenode(Realm *realm)
{
    static const RpcProtocol PROTOCOL = {.name = "org.apache.hadoop.hdfs.protocol.ClientProtocol",
                                         .service = &pb__name_node_protocol__descriptor};
    static const RpcMethod METHODS[] = {
        {"getDelegationToken", RPC_ANYONE, get},
        {"renewDelegationToken", RPC_ANYONE, renew},
        {"cancelDelegationToken", RPC_ANYONE, cancel},
        {0},
    };
    Loop *loop = realm->site->loop;
    HostPort address = {.host = "127.0.0.1"};
    realm->security = security_of("nn/localhost");
    realm->groups = groups_new(loop, "alice=;rm=", HOUR_MS, NULL);
    g_autoptr(Conf) conf =
        conf_from_pairs(PAIRS("hadoop.proxyuser.rm.users", "*", "hadoop.proxyuser.rm.hosts", "*"),
                        ROLE_RESOURCEMANAGER, NULL);
    realm->proxies = proxy_users_load(conf, ROLE_RESOURCEMANAGER);
    RpcServerOptions options = {.groups = realm->groups,
                                .security = realm->security,
                                .proxy_users = proxy_users_of,
                                .admit_data = realm};
    realm->namenode = rpc_server_new(loop, &address, &options, NULL);
    rpc_server_add(realm->namenode, &(RpcService){.protocol = &PROTOCOL,
                                                  .methods = METHODS,
                                                  .data = realm,
                                                  .find_data = find_namenode});
    realm->service = arena_strdup(realm->arena, host_port_text(&address).text);
}

int realm_count(const Realm *realm, const char *call)
{
    int count = 0;
    for (const char *rest = realm->calls->str; (rest = strstr(rest, call)) != NULL; rest++) {
        count++;
    }
    return count;
}

/* ---- The node ---- */

static bool start_containers(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    Realm *realm = call->data;
    realm->launches++;
    return true;
}

Pb__HeartbeatReply *realm_heartbeat(Realm *realm, Pb__HeartbeatRequest *request)
{
    request->status =
        request->status != NULL ? request->status : proto_new(realm->arena, node_status);
    request->status->node = node_id_to_proto(realm->arena, "127.0.0.1", realm->node_port);
    proto_set(request->status, response_id, realm->response_id++);
    realm_become(realm, "nm/localhost");
    Pb__HeartbeatReply *reply = site_call(realm->site, PORT_TRACKER, "nodeHeartbeat", request);
    g_assert_no_error(realm->site->error);
    realm_become(realm, "alice");
    return reply;
}

void realm_add_node(Realm *realm)
{
    static const RpcMethod METHODS[] = {{"startContainers", RPC_TOKEN_HOLDERS, start_containers},
                                        {0}};
    Site *site = realm->site;
    HostPort address = {.host = "127.0.0.1"};
    RpcServerOptions options = {.security = realm->security,
                                .token_keys = site->rm->node_keys,
                                .token_kind = LOGIN_TOKEN_NODE};
    realm->node = rpc_server_new(site->loop, &address, &options, NULL);
    rpc_server_add(
        realm->node,
        &(RpcService){.protocol = &RPC_CONTAINER_PROTOCOL, .methods = METHODS, .data = realm});
    realm->node_port = address.port;
    realm_become(realm, "nm/localhost");
    site_add_node(site, realm->node_port);
    realm->response_id = 1;
    realm_become(realm, "alice");
}

/* ---- The ResourceManager ---- */

void realm_become(Realm *realm, const char *principal)
{
    rpc_security_free(realm->caller);
    realm->site->security = realm->caller = security_of(principal);
}

static void beat(G_GNUC_UNUSED void *data)
{
}

Realm *realm_new(const char *const *pairs)
{
    kdc_start();
    Site *site = site_new();
    Realm *realm = g_new(Realm, 1);
    *realm = (Realm){
        .site = site,
        .arena = site->arena,
        .pulse = timer_new(site->loop, beat, NULL),
        .renewal_ms = HOUR_MS,
        .max_life_ms = INT64_C(24) * HOUR_MS,
        .calls = g_string_new(NULL),
    };
    timer_repeat(realm->pulse, PULSE_MS);
    start_namenode(realm);
    const char *port = strchr(realm->service, ':');
    site_configure(
        site, "hdfs-site.xml",
        PAIRS("hadoop.security.authentication", "kerberos", "yarn.resourcemanager.principal",
              "rm/localhost", "yarn.resourcemanager.keytab", kdc_keytab(),
              "yarn.nodemanager.principal", "nm/localhost", "weft.store.start-empty", "true",
              "yarn.acl.enable", "true", "yarn.admin.acl", "rm", "hadoop.proxyuser.bob.users",
              "alice", "hadoop.proxyuser.bob.hosts", "*",
              "yarn.resourcemanager.delegation-token-renewer.thread-retry-interval", "20ms",
              "yarn.resourcemanager.delegation-token-renewer.thread-retry-max-attempts", "1000",
              "fs.defaultFS", arena_printf(site->arena, "hdfs://localhost%s", port)));
    site_start_with_store(site, pairs);
    realm_become(realm, "alice");
    return realm;
}

void realm_free(Realm *realm)
{
    g_clear_pointer(&realm->node, rpc_server_free);
    site_stop(realm->site);
    rpc_server_free(realm->namenode);
    groups_free(realm->groups);
    proxy_users_free(realm->proxies);
    timer_free(realm->pulse);
    site_free(realm->site);
    rpc_security_free(realm->security);
    rpc_security_free(realm->caller);
    g_string_free(realm->calls, true);
    g_free(realm);
}

void realm_restart(Realm *realm)
{
    Site *site = realm->site;
    realm_await(realm,
                journal_has_stored(site->rm->journal, journal_newest_batch(site->rm->journal)));
    g_clear_pointer(&realm->node, rpc_server_free);
    site_stop(site);
    site_start(site, NULL);
}

Pb__AppSpec *realm_spec(Realm *realm, ...)
{
    Pb__Credentials *credentials = proto_new(realm->arena, credentials);
    va_list tokens;
    va_start(tokens, realm);
    for (Pb__Token *token; (token = va_arg(tokens, Pb__Token *)) != NULL;) {
        Pb__Credentials__Entry *entry =
            proto_new_as(realm->arena, &pb__credentials__entry__descriptor);
        entry->alias = arena_printf(realm->arena, "%zu", credentials->n_tokens);
        entry->token = token;
        proto_append(realm->arena, credentials, tokens, entry);
    }
    va_end(tokens);
    Pb__AppSpec *spec = site_new_spec(realm->site);
    proto_set(spec->master_launch, credentials, credentials_encode(realm->arena, credentials));
    return spec;
}

App *realm_submit(Realm *realm, const Pb__AppSpec *spec)
{
    AppId id;
    site_submit(realm->site, spec);
    g_assert_no_error(realm->site->error);
    g_assert_true(app_id_from_proto(spec->app, &id, NULL));
    return cluster_find_app(realm->site->rm->cluster, id);
}

void realm_kill(Realm *realm, const Pb__AppSpec *spec)
{
    Pb__KillRequest *request = proto_new(realm->arena, kill_request);
    request->app = spec->app;
    g_assert_nonnull(site_call(realm->site, PORT_CLIENT, "forceKillApplication", request));
}

Pb__Token *realm_get_token(Realm *realm, const char *renewer)
{
    Pb__NewTokenRequest *request = proto_new(realm->arena, new_token_request);
    request->renewer = renewer;
    const Pb__NewTokenReply *reply =
        site_call(realm->site, PORT_CLIENT, "getDelegationToken", request);
    return reply != NULL ? reply->token : NULL;
}

void *realm_send_token(Realm *realm, const char *method, const Pb__Token *token)
{
    Pb__TokenRequest *request = proto_new(realm->arena, token_request);
    request->token = (Pb__Token *)token;
    return site_call(realm->site, PORT_CLIENT, method, request);
}
