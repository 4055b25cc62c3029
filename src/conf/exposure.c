#include "conf/exposure.h"

#include "conf/web.h"

#include <arpa/inet.h>

static const Setting RM_RPC_PORTS[] = {SETTING_RM_ADDRESS, SETTING_RM_ADMIN_ADDRESS,
                                       SETTING_RM_TRACKER_ADDRESS};

static bool is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1) {
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    return inet_pton(AF_INET6, host, &v6) == 1 ? IN6_IS_ADDR_LOOPBACK(&v6)
                                               : g_ascii_strcasecmp(host, "localhost") == 0;
}

/* With high availability, that of any ResourceManager counts. */
static bool is_exposed(const Conf *conf, Role role, Setting port, HostPort *address)
{
    if (role == ROLE_NODEMANAGER) {
        *address = conf_listen_address(conf, port);
        return !is_loopback(address->host);
    }
    for (size_t i = 0; i < conf_rm_count(conf); i++) {
        *address = conf_rm_listen_address(conf, i, port);
        if (!is_loopback(address->host)) {
            return true;
        }
    }
    return false;
}

static bool asks_for_kerberos(const Conf *conf, Setting setting)
{
    return g_ascii_strcasecmp(conf_text(conf, setting), "kerberos") == 0;
}

static bool is_rpc_open(const Conf *conf, Role role, HostPort *address)
{
    if (asks_for_kerberos(conf, SETTING_AUTHENTICATION)) {
        return false;
    }
    if (role == ROLE_NODEMANAGER) {
        return is_exposed(conf, role, SETTING_NM_ADDRESS, address);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(RM_RPC_PORTS); i++) {
        if (is_exposed(conf, role, RM_RPC_PORTS[i], address)) {
            return true;
        }
    }
    return false;
}

static bool is_http_open(const Conf *conf, Role role, HostPort *address)
{
    Setting port = role == ROLE_NODEMANAGER ? conf_nm_web(conf) : conf_rm_web(conf);
    return !asks_for_kerberos(conf, SETTING_HTTP_AUTHENTICATION) &&
           is_exposed(conf, role, port, address);
}

static const char *consequence(const Conf *conf, Role role, bool is_rpc)
{
    if (is_rpc) {
        return role == ROLE_NODEMANAGER
                   ? "anyone who reaches it, and its ResourceManager, can run commands on it"
                   : "anyone who reaches it can run commands on every node, as any user";
    }
    if (asks_for_kerberos(conf, SETTING_AUTHENTICATION)) {
        return "anyone who reaches it can read all that hadoop.http.staticuser.user may";
    }
    if (role == ROLE_NODEMANAGER) {
        return "anyone who reaches it can read containers' logs, as any user";
    }
    return conf_bool(conf, SETTING_REST_SUBMISSIONS)
               ? "anyone who reaches it can run commands on every node, as any user"
               : "anyone who reaches it can read logs and kill applications, as any user";
}

/* `remedy` is the setting that would close it. */
static char *describe(const Conf *conf, Role role, Setting *remedy)
{
    HostPort address;
    bool is_rpc = is_rpc_open(conf, role, &address);
    if (!is_rpc && !is_http_open(conf, role, &address)) {
        return NULL;
    }
    *remedy = is_rpc ? SETTING_AUTHENTICATION : SETTING_HTTP_AUTHENTICATION;
    return g_strdup_printf("%s serves %s at %s without authentication: %s",
                           role == ROLE_NODEMANAGER ? "NodeManager" : "ResourceManager",
                           is_rpc ? "RPC" : "HTTP", host_port_text(&address).text,
                           consequence(conf, role, is_rpc));
}

char *exposure_describe(const Conf *conf, Role role)
{
    Setting remedy;
    g_autofree char *text = describe(conf, role, &remedy);
    return text != NULL ? g_strdup_printf("This %s.", text) : NULL;
}

void exposure_check(const Conf *conf, Role roles, Findings *findings)
{
    static const Role DAEMONS[] = {ROLE_RESOURCEMANAGER, ROLE_NODEMANAGER};
    for (size_t i = 0; i < G_N_ELEMENTS(DAEMONS); i++) {
        Setting remedy;
        g_autofree char *text = roles & DAEMONS[i] ? describe(conf, DAEMONS[i], &remedy) : NULL;
        if (text != NULL) {
            conf_report(conf, remedy, findings, FINDING_WARNING, "the %s", text);
        }
    }
}
