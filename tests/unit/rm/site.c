#include "site.h"

#include "conf/writer.h"
#include "fs/tree.h"
#include "os/log.h"

static const struct {
    Setting address;
    const RpcProtocol *protocol;
} PORTS[PORT_COUNT] = {
    [PORT_CLIENT] = {SETTING_RM_ADDRESS, &RPC_CLIENT_PROTOCOL},
    [PORT_MASTER] = {SETTING_RM_SCHEDULER_ADDRESS, &RPC_MASTER_PROTOCOL},
    [PORT_TRACKER] = {SETTING_RM_TRACKER_ADDRESS, &RPC_TRACKER_PROTOCOL},
    [PORT_ADMIN] = {SETTING_RM_ADMIN_ADDRESS, &RPC_ADMIN_PROTOCOL},
    [PORT_WEB] = {SETTING_RM_WEBAPP_ADDRESS, NULL},
};

Site *site_new(void)
{
    log_set_level(LOG_LEVEL_ERROR);
    Site *site = g_new(Site, 1);
    *site = (Site){
        .loop = loop_new(),
        .arena = arena_new(),
        .directory = g_dir_make_tmp("weft-rm-XXXXXX", NULL),
        .user = "alice",
    };
    site->resolver = resolver_new(site->loop);
    const char *pairs[2 * PORT_COUNT + 1] = {0};
    for (size_t port = 0; port < PORT_COUNT; port++) {
        pairs[2 * port] = setting_name(PORTS[port].address);
        pairs[2 * port + 1] = "127.0.0.1:0";
    }
    site_configure(site, "core-site.xml", pairs);
    return site;
}

void site_stop(Site *site)
{
    g_clear_error(&site->error);
    if (site->rm != NULL) {
        cluster_audit(site->rm->cluster, &site->error);
        g_assert_no_error(site->error);
    }
    g_clear_pointer(&site->daemon, rm_daemon_free);
    site->rm = NULL;
}

void site_free(Site *site)
{
    site_stop(site);
    resolver_free(site->resolver);
    loop_free(site->loop);
    arena_free(site->arena);
    g_autofree char *name = g_path_get_basename(site->directory);
    g_assert_true(tree_remove(g_get_tmp_dir(), name, NULL));
    g_free(site->directory);
    g_free(site);
}

const char *site_write(Site *site, const char *name, const char *text)
{
    const char *path = arena_printf(site->arena, "%s/%s", site->directory, name);
    g_assert_true(g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0700,
        NULL));
    return path;
}

const char *site_configure(Site *site, const char *name, const char *const *pairs)
{
    g_autofree char *text = conf_file_text(pairs);
    return site_write(site, name, text);
}

void site_start(Site *site, const char *const *pairs)
{
    if (pairs != NULL) {
        site_configure(site, "yarn-site.xml", pairs);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Conf) conf = conf_load(site->directory, ROLE_RESOURCEMANAGER, &error);
    g_assert_no_error(error);
    site->daemon = rm_daemon_new(site->loop, conf, &error);
    g_assert_no_error(error);
    while (!site->daemon->is_serving) {
        loop_step(site->loop);
        g_assert_no_error(site->daemon->failure);
    }
    site->rm = site->daemon->rm;
}

void site_start_with_store(Site *site, const char *const *pairs)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    const char *const *parts[] = {
        PAIRS(setting_name(SETTING_RM_RECOVERY), "true", "hadoop.tmp.dir", site->directory), pairs};
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
        for (size_t i = 0; parts[part] != NULL && parts[part][i] != NULL; i++) {
            g_strv_builder_add(all, parts[part][i]);
        }
    }
    g_auto(GStrv) settings = g_strv_builder_end(all);
    site_start(site, (const char *const *)settings);
}

static RpcClient *client_of(Site *site, Port port, const RpcProtocol *protocol,
                            const Pb__Token *token)
{
    const RpcClientOptions options = {
        .address = site->daemon->addresses[port],
        .protocol = protocol,
        .user = site->user,
        .real_user = site->real_user,
        .token = token,
        .security = site->security,
        .server_principal = "rm/localhost",
    };
    return rpc_client_new(site->loop, site->resolver, &options);
}

RpcClient *site_client(Site *site, Port port, const Pb__Token *token)
{
    return client_of(site, port, PORTS[port].protocol, token);
}

typedef struct {
    Site *site;
    void *reply;
} Answer;

static void on_answer(const void *reply, const GError *error, void *data)
{
    Answer *answer = data;
    Arena *arena = answer->site->arena;
    if (error != NULL) {
        answer->site->error = g_error_copy(error);
        return;
    }
    const ProtobufCMessage *message = reply;
    answer->reply = proto_decode_as(arena, message->descriptor, proto_encode(arena, reply), NULL);
}

void *site_call_by(Site *site, Port port, const RpcProtocol *protocol, const Pb__Token *token,
                   const char *method, const void *request)
{
    g_autoptr(RpcClient) client = client_of(site, port, protocol, token);
    Answer answer = {site, NULL};
    g_clear_error(&site->error);
    rpc_client_call(client, method, request, on_answer, &answer);
    while (answer.reply == NULL && site->error == NULL) {
        loop_step(site->loop);
    }
    return answer.reply;
}

void *site_call(Site *site, Port port, const char *method, const void *request)
{
    return site_call_by(site, port, PORTS[port].protocol, NULL, method, request);
}

void *site_call_as_master(Site *site, const Pb__Token *token, const char *method,
                          const void *request)
{
    return site_call_by(site, PORT_MASTER, &RPC_MASTER_PROTOCOL, token, method, request);
}

static Pb__Resource *amount(Site *site, int64_t memory_mb, int64_t vcores)
{
    Resource resource = resource_of(memory_mb, vcores);
    return resource_to_proto(site->arena, site->rm->types, &resource);
}

Pb__RegisterNodeReply *site_register_node(Site *site, int port)
{
    Pb__RegisterNodeRequest *request = proto_new(site->arena, register_node_request);
    request->node = node_id_to_proto(site->arena, "127.0.0.1", port);
    request->resource = amount(site, 8192, 8);
    return site_call(site, PORT_TRACKER, "registerNodeManager", request);
}

Pb__HeartbeatReply *site_heartbeat(Site *site, int port, int32_t response_id)
{
    Pb__HeartbeatRequest *request = proto_new(site->arena, heartbeat_request);
    request->status = proto_new(site->arena, node_status);
    request->status->node = node_id_to_proto(site->arena, "127.0.0.1", port);
    proto_set(request->status, response_id, response_id);
    return site_call(site, PORT_TRACKER, "nodeHeartbeat", request);
}

void site_add_node(Site *site, int port)
{
    g_assert_cmpint(site_register_node(site, port)->action, ==, PB__NODE_ACTION__ACTION_NORMAL);
    g_assert_cmpint(site_heartbeat(site, port, 0)->action, ==, PB__NODE_ACTION__ACTION_NORMAL);
}

Pb__AppSpec *site_new_spec(Site *site)
{
    const Pb__NewAppReply *reply = site_call(site, PORT_CLIENT, "getNewApplication", NULL);
    Pb__AppSpec *spec = proto_new(site->arena, app_spec);
    spec->app = reply->app;
    spec->master_launch = proto_new(site->arena, launch_spec);
    spec->master_resource = amount(site, 1024, 1);
    proto_set(spec, unmanaged, true);
    return spec;
}

bool site_submit(Site *site, const Pb__AppSpec *spec)
{
    Pb__SubmitRequest *request = proto_new(site->arena, submit_request);
    proto_set(request, spec, proto_encode(site->arena, spec));
    return site_call(site, PORT_CLIENT, "submitApplication", request) != NULL;
}

Pb__AppReport *site_report(Site *site, Pb__AppId *app)
{
    Pb__AppRequest *request = proto_new(site->arena, app_request);
    request->app = app;
    const Pb__AppReply *reply = site_call(site, PORT_CLIENT, "getApplicationReport", request);
    return reply != NULL ? reply->app : NULL;
}

Pb__Token *site_start_master(Site *site)
{
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    Pb__Token *token = site_report(site, spec->app)->master_token;
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    return token;
}

Pb__AllocateReply *site_allocate(Site *site, const Pb__Token *token, int32_t response_id, int count)
{
    Pb__AllocateRequest *request = proto_new(site->arena, allocate_request);
    Pb__Ask *ask = proto_new(site->arena, ask);
    ask->place = "*";
    ask->resource = amount(site, 1024, 1);
    proto_set(ask, count, count);
    proto_set(request, response_id, response_id);
    proto_append(site->arena, request, asks, ask);
    return site_call_as_master(site, token, "allocate", request);
}
