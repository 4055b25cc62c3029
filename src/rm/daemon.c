#include "rm/context.h"

#include "conf/web.h"
#include "ha/identity.h"
#include "http/relay.h"
#include "monitoring/audit.h"
#include "os/clock.h"
#include "rm/audit.h"
#include "rm/ports.h"
#include "rm/proxy/proxy.h"
#include "rm/rest/redirect.h"
#include "rm/role.h"
#include "rm/tokens/errand.h"
#include "rpc/policy.h"
#include "rpc/proxy_users.h"

static bool secure(RmDaemon *daemon, GError **error)
{
    const Conf *conf = daemon->conf;
    HostPort address = conf_rm_address(conf, daemon->self, SETTING_RM_ADDRESS);
    bool needs_name = kerberos_is_enabled(conf) && !host_port_is_wildcard(&address);
    g_autofree char *host = needs_name ? net_name_of(address.host) : NULL;
    daemon->security = rpc_security_log_in(conf, ROLE_RESOURCEMANAGER, host, error);
    if (daemon->security == NULL || !conf_bool(conf, SETTING_AUTHORIZATION)) {
        return daemon->security != NULL;
    }
    daemon->policy = service_policy_load(conf, ROLE_RESOURCEMANAGER, error);
    return daemon->policy != NULL;
}

static bool secure_web(RmDaemon *daemon, GError **error)
{
    HostPort web = conf_rm_address(daemon->conf, daemon->self, conf_rm_web(daemon->conf));
    daemon->web_guard = http_guard_new(daemon->conf, ROLE_RESOURCEMANAGER, web.host, error);
    KerberosLogin *login = daemon->security->login;
    return daemon->web_guard != NULL &&
           (daemon->web_agent = http_agent_for_daemon(daemon->web_guard, login, error)) != NULL;
}

static bool start(RmDaemon *daemon, GError **error)
{
    const Conf *conf = daemon->conf;
    daemon->groups = groups_from_conf(daemon->loop, conf, error);
    if (daemon->groups == NULL || !identity_find(conf, &daemon->self, error) ||
        !secure(daemon, error)) {
        return false;
    }
    daemon->errands = token_errands_new(daemon);
    daemon->redirector = redirector_new(daemon);
    daemon->audit = audit_log_new(daemon->loop, conf, RM_AUDIT_LOGGER, error);
    if (daemon->audit == NULL || !secure_web(daemon, error) || !ports_prepare(daemon, error)) {
        return false;
    }
    daemon->web_proxy = web_proxy_new(daemon, error);
    return daemon->web_proxy != NULL && role_start(daemon, error);
}

RmDaemon *rm_daemon_new(Loop *loop, Conf *conf, GError **error)
{
    g_autoptr(RmDaemon) daemon = g_new(RmDaemon, 1);
    *daemon = (RmDaemon){
        .loop = loop,
        .conf = conf_ref(conf),
        .start_time = clock_wall_ms(),
        .resolver = resolver_new(loop),
        .log_relay = http_relay_new(loop),
        .admin_acl = g_strdup(conf_text(conf, SETTING_ADMIN_ACL)),
        .proxy_users = proxy_users_load(conf, ROLE_RESOURCEMANAGER),
    };
    return start(daemon, error) ? g_steal_pointer(&daemon) : NULL;
}

void rm_daemon_when_serving(RmDaemon *daemon, LoopFunc func, void *data)
{
    if (daemon->is_serving || conf_bool(daemon->conf, SETTING_HA_ENABLED)) {
        func(data);
    } else {
        daemon->on_serving = func;
        daemon->on_serving_data = data;
    }
}

void rm_daemon_free(RmDaemon *daemon)
{
    if (daemon == NULL) {
        return;
    }
    role_stop(daemon);
    redirector_free(daemon->redirector);
    ports_close(daemon, PORTS_LASTING);
    web_proxy_free(daemon->web_proxy);
    http_relay_free(daemon->log_relay);
    token_errands_free(daemon->errands);
    http_agent_free(daemon->web_agent);
    http_guard_free(daemon->web_guard);
    audit_log_free(daemon->audit);
    proxy_users_free(daemon->proxy_users);
    service_policy_free(daemon->policy);
    rpc_security_free(daemon->security);
    resolver_free(daemon->resolver);
    groups_free(daemon->groups);
    g_clear_error(&daemon->failure);
    g_free(daemon->admin_acl);
    conf_unref(daemon->conf);
    g_free(daemon);
}

bool rm_daemon_check(const RmDaemon *daemon, GError **error)
{
    if (daemon->failure != NULL) {
        g_propagate_error(error, g_error_copy(daemon->failure));
    }
    return daemon->failure == NULL;
}
