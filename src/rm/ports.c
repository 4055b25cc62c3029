#include "rm/ports.h"

#include "rm/proxy_users.h"
#include "rm/rest/rest.h"
#include "rm/services.h"

static const struct {
    Setting address;
    const RpcProtocol *protocol;
    const RpcMethod *methods;
} PORTS[PORT_COUNT] = {
    [PORT_CLIENT] = {SETTING_RM_ADDRESS, &RPC_CLIENT_PROTOCOL, CLIENT_METHODS},
    [PORT_MASTER] = {SETTING_RM_SCHEDULER_ADDRESS, &RPC_MASTER_PROTOCOL, MASTER_METHODS},
    [PORT_TRACKER] = {SETTING_RM_TRACKER_ADDRESS, &RPC_TRACKER_PROTOCOL, TRACKER_METHODS},
    [PORT_ADMIN] = {SETTING_RM_ADMIN_ADDRESS, &RPC_ADMIN_PROTOCOL, ADMIN_METHODS},
    [PORT_WEB] = {SETTING_RM_WEBAPP_ADDRESS, NULL, NULL},
};

static bool admit_proxy(const RpcCaller *caller, void *data, GError **error)
{
    const ResourceManager *rm = data;
    return proxy_users_check(rm->proxy_users, caller, error);
}

static bool serve_rpc(ResourceManager *rm, Port port, HostPort *address, GError **error)
{
    RpcServerOptions options = {
        .groups = rm->groups,
        .admit_proxy = admit_proxy,
        .admit_data = rm,
        .limits.request_size = (size_t)conf_int(rm->conf, SETTING_IPC_MAX_DATA_LENGTH),
        .limits.connections = (size_t)conf_int(rm->conf, SETTING_IPC_MAX_CONNECTIONS),
    };
    if (port == PORT_MASTER) {
        options.token_keys = rm->master_keys;
        options.token_kind = LOGIN_TOKEN_MASTER;
        options.admit_token = master_service_admit;
    }
    RpcServer *server = rpc_server_new(rm->loop, address, &options, error);
    if (server == NULL) {
        return false;
    }
    rpc_server_add(server, &(RpcService){PORTS[port].protocol, PORTS[port].methods, rm,
                                         admin_service_is_admin});
    rm->rpc_servers[port] = server;
    return true;
}

static bool serve_http(ResourceManager *rm, HostPort *address, GError **error)
{
    rm->web_server = rest_server_new(rm, address, error);
    return rm->web_server != NULL;
}

bool ports_open(ResourceManager *rm, GError **error)
{
    g_autofree char *own_name = NULL;
    for (Port port = 0; port < PORT_COUNT; port++) {
        HostPort bound = conf_listen_address(rm->conf, PORTS[port].address);
        if (port == PORT_WEB ? !serve_http(rm, &bound, error)
                             : !serve_rpc(rm, port, &bound, error)) {
            g_prefix_error(error, "%s: ", setting_name(PORTS[port].address));
            return false;
        }
        HostPort *told = &rm->addresses[port];
        *told = conf_address(rm->conf, PORTS[port].address);
        told->port = bound.port;
        if (host_port_is_wildcard(told)) {
            own_name = own_name != NULL ? own_name : net_local_hostname();
            g_strlcpy(told->host, own_name, sizeof told->host);
        }
    }
    return true;
}

void ports_close(ResourceManager *rm)
{
    admin_service_stop(rm);
    g_clear_pointer(&rm->web_server, http_server_free);
    for (Port port = 0; port < PORT_WEB; port++) {
        g_clear_pointer(&rm->rpc_servers[port], rpc_server_free);
    }
}

HostPort rm_address(const ResourceManager *rm, Setting address)
{
    Port port = 0;
    while (PORTS[port].address != address) {
        port++;
        g_assert(port < PORT_COUNT);
    }
    return rm->addresses[port];
}
