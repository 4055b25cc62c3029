#include "cli/check/web.h"

#include "conf/web.h"
#include "ha/identity.h"
#include "http/guard.h"
#include "http/tls.h"

static HostPort manager_web(const Conf *conf)
{
    size_t self = 0;
    return identity_find(conf, &self, NULL) ? conf_rm_address(conf, self, conf_rm_web(conf))
                                            : conf_address(conf, conf_rm_web(conf));
}

static bool check_port(Conf *conf, Role role, GError **error)
{
    bool is_manager = role == ROLE_RESOURCEMANAGER;
    HostPort web = is_manager ? manager_web(conf) : conf_address(conf, conf_nm_web(conf));
    g_autoptr(HttpGuard) guard = http_guard_new(conf, role, web.host, error);
    if (guard == NULL || !is_manager || !conf_is_https(conf)) {
        return guard != NULL;
    }
    g_autoptr(Tls) client = tls_for_client(conf, error);
    return client != NULL;
}

static bool check_shuffle(const Conf *conf, GError **error)
{
    if (!conf_bool(conf, SETTING_SHUFFLE_TLS)) {
        return true;
    }
    g_autoptr(Tls) tls = tls_for_server(conf, SETTING_TLS_CLIENT_CERTIFICATES, error);
    return tls != NULL;
}

void check_web(Conf *conf, Role roles, Findings *findings)
{
    http_guard_check(conf, findings);
    g_autoptr(GError) error = NULL;
    bool is_sound =
        (!(roles & ROLE_RESOURCEMANAGER) || check_port(conf, ROLE_RESOURCEMANAGER, &error)) &&
        (!(roles & ROLE_NODEMANAGER) ||
         (check_port(conf, ROLE_NODEMANAGER, &error) && check_shuffle(conf, &error)));
    if (!is_sound) {
        findings_add(findings, FINDING_ERROR, (Origin){0}, "%s", error->message);
    }
}
