#include "rm/ports.h"

#include "conf/web.h"
#include "rm/audit.h"
#include "rm/journal/journal.h"
#include "rm/rest/rest.h"
#include "rm/role.h"
#include "rm/services.h"
#include "rm/tokens/service.h"

static const struct {
    Setting address;
    const RpcProtocol *protocol;
    const RpcMethod *methods;
} PORTS[PORT_WEB] = {
    [PORT_CLIENT] = {SETTING_RM_ADDRESS, &RPC_CLIENT_PROTOCOL, CLIENT_METHODS},
    [PORT_MASTER] = {SETTING_RM_SCHEDULER_ADDRESS, &RPC_MASTER_PROTOCOL, MASTER_METHODS},
    [PORT_TRACKER] = {SETTING_RM_TRACKER_ADDRESS, &RPC_TRACKER_PROTOCOL, TRACKER_METHODS},
    [PORT_ADMIN] = {SETTING_RM_ADMIN_ADDRESS, &RPC_ADMIN_PROTOCOL, ADMIN_METHODS},
};

static bool admit_master(const LoginClaims *claims, void *daemon, GError **error)
{
    ResourceManager *rm = role_active(daemon, error);
    return rm != NULL && master_service_admit(claims, rm, error);
}

static void *find_active(void *daemon, GError **error)
{
    return role_active(daemon, error);
}

static bool serve_rpc(RmDaemon *daemon, Port port, HostPort *address, GError **error)
{
    RpcServerOptions options = {
        .groups = daemon->groups,
        .security = daemon->security,
        .policy = daemon->policy,
        .proxy_users = access_proxy_users,
        .find_delegation = port == PORT_CLIENT ? tokens_find_login : NULL,
        .observe = rm_audit_observer(port),
        .admit_data = daemon,
        .serves_nodes = port == PORT_TRACKER,
        .serves_in_batches = port == PORT_TRACKER,
        .limits.request_size = (size_t)conf_int(daemon->conf, SETTING_IPC_MAX_DATA_LENGTH),
        .limits.connections = (size_t)conf_int(daemon->conf, SETTING_IPC_MAX_CONNECTIONS),
    };
    if (port == PORT_TRACKER) {
        options.client_principal = conf_text(daemon->conf, SETTING_NM_PRINCIPAL);
        options.checks_client_host = daemon->policy != NULL; /* only then does Hadoop need DNS */
    }
    if (port == PORT_MASTER) {
        options.token_keys = daemon->rm->master_keys;
        options.token_kind = LOGIN_TOKEN_MASTER;
        options.admit_token = admit_master;
    }
    RpcServer *server = rpc_server_new(daemon->loop, address, &options, error);
    if (server == NULL) {
        return false;
    }
    rpc_server_add(server,
                   &(RpcService){.protocol = PORTS[port].protocol,
                                 .methods = PORTS[port].methods,
                                 .data = daemon,
                                 .is_admin = admin_service_is_admin,
                                 .find_data = find_active,
                                 .postpone = port == PORT_CLIENT ? journal_postpone : NULL});
    if (port == PORT_ADMIN && conf_bool(daemon->conf, SETTING_HA_ENABLED)) {
        rpc_server_add(server, &(RpcService){.protocol = &RPC_HA_PROTOCOL,
                                             .methods = HA_METHODS,
                                             .data = daemon,
                                             .is_admin = admin_service_is_admin});
    }
    daemon->rpc_servers[port] = server;
    return true;
}

static bool serve_http(RmDaemon *daemon, HostPort *address, GError **error)
{
    daemon->web_server = rest_server_new(daemon, address, error);
    return daemon->web_server != NULL;
}

static Setting address_setting(const RmDaemon *daemon, Port port)
{
    return port == PORT_WEB ? conf_rm_web(daemon->conf) : PORTS[port].address;
}

static HostPort listen_address(const RmDaemon *daemon, Port port)
{
    return conf_rm_listen_address(daemon->conf, daemon->self, address_setting(daemon, port));
}

static bool blame_setting(const RmDaemon *daemon, Port port, GError **error)
{
    const char *id = conf_rm_id(daemon->conf, daemon->self);
    g_prefix_error(error, "%s%s%s: ", setting_name(address_setting(daemon, port)),
                   *id != '\0' ? "." : "", id);
    return false;
}

bool ports_prepare(RmDaemon *daemon, GError **error)
{
    g_autofree char *own_name = NULL;
    for (Port port = 0; port < PORT_COUNT; port++) {
        HostPort bound = listen_address(daemon, port);
        if (!net_check_listen(&bound, error)) {
            return blame_setting(daemon, port, error);
        }
        HostPort *told = &daemon->addresses[port];
        *told = conf_rm_address(daemon->conf, daemon->self, address_setting(daemon, port));
        if (host_port_is_wildcard(told)) {
            own_name = own_name != NULL ? own_name : net_local_hostname();
            g_strlcpy(told->host, own_name, sizeof told->host);
        }
    }
    return true;
}

static bool is_open(const RmDaemon *daemon, Port port)
{
    return port == PORT_WEB ? daemon->web_server != NULL : daemon->rpc_servers[port] != NULL;
}

bool ports_open(RmDaemon *daemon, unsigned ports, GError **error)
{
    for (Port port = 0; port < PORT_COUNT; port++) {
        if (!(ports & 1U << port) || is_open(daemon, port)) {
            continue;
        }
        HostPort bound = listen_address(daemon, port);
        if (port == PORT_WEB ? !serve_http(daemon, &bound, error)
                             : !serve_rpc(daemon, port, &bound, error)) {
            return blame_setting(daemon, port, error);
        }
        daemon->addresses[port].port = bound.port;
    }
    return true;
}

void ports_close(RmDaemon *daemon, unsigned ports)
{
    if (ports & 1U << PORT_WEB) {
        g_clear_pointer(&daemon->web_server, http_server_free);
    } else if (daemon->web_server != NULL) {
        http_server_cut_slices(daemon->web_server);
    }
    for (Port port = 0; port < PORT_WEB; port++) {
        if (ports & 1U << port) {
            g_clear_pointer(&daemon->rpc_servers[port], rpc_server_free);
        }
    }
}
