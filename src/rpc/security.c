#include "rpc/security.h"

#include "auth/acl.h"
#include "auth/user_name.h"

#include <string.h>

static bool read_protections(const Conf *conf, Protections *protections, GError **error)
{
    return protections_parse(conf_list(conf, SETTING_RPC_PROTECTION), protections, error);
}

RpcSecurity *rpc_security_new(const Conf *conf, KerberosLogin *login, GError **error)
{
    g_autoptr(RpcSecurity) security = g_new(RpcSecurity, 1);
    *security = (RpcSecurity){
        .is_secure = kerberos_is_enabled(conf),
        .allows_simple = conf_bool(conf, SETTING_RPC_SIMPLE_FALLBACK),
    };
    if (!read_protections(conf, &security->protections, error)) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_RPC_PROTECTION));
        return NULL;
    }
    if (security->is_secure && (security->names = name_rules_from_conf(conf, error)) == NULL) {
        return NULL;
    }
    if (security->is_secure && login != NULL) {
        security->login = kerberos_login_ref(login);
        g_autoptr(GError) cause = NULL;
        security->user = name_rules_apply(security->names, kerberos_login_principal(login), &cause);
        if (security->user == NULL) {
            g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "cannot log in: %s", cause->message);
            return NULL;
        }
    }
    return g_steal_pointer(&security);
}

static KerberosLogin *log_in(const Conf *conf, Role role, const char *host, GError **error)
{
    if (role == ROLE_COMMAND) {
        return kerberos_login_from_cache(error);
    }
    bool is_node = role == ROLE_NODEMANAGER;
    return kerberos_login_from_settings(conf, is_node ? SETTING_NM_PRINCIPAL : SETTING_RM_PRINCIPAL,
                                        is_node ? SETTING_NM_KEYTAB : SETTING_RM_KEYTAB, host,
                                        error);
}

RpcSecurity *rpc_security_log_in(const Conf *conf, Role role, const char *host, GError **error)
{
    if (!kerberos_is_enabled(conf)) {
        return rpc_security_new(conf, NULL, error);
    }
    bool is_optional = role == ROLE_COMMAND && conf_bool(conf, SETTING_RPC_SIMPLE_FALLBACK);
    g_autoptr(KerberosLogin) login = log_in(conf, role, host, is_optional ? NULL : error);
    return login != NULL || is_optional ? rpc_security_new(conf, login, error) : NULL;
}

void rpc_security_free(RpcSecurity *security)
{
    if (security != NULL) {
        kerberos_login_unref(security->login);
        name_rules_free(security->names);
        g_free(security->user);
        g_free(security);
    }
}

const RpcSecurity *rpc_security_or_open(const RpcSecurity *security)
{
    static const RpcSecurity OPEN = {0};
    return security != NULL ? security : &OPEN;
}

char *rpc_security_shorten(const RpcSecurity *security, const char *name, GError **error)
{
    const NameRules *names = rpc_security_or_open(security)->names;
    return names != NULL ? name_rules_apply(names, name, error)
                         : user_name_shorten(name, "a user's name", ERROR_DENIED, error);
}

static void check_protections(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    Protections protections;
    if (!read_protections(conf, &protections, &error)) {
        conf_report(conf, SETTING_RPC_PROTECTION, findings, FINDING_ERROR, "%s", error->message);
    } else if (!kerberos_is_enabled(conf) &&
               (protections_bits(protections) & PROTECTION_AUTHENTICATION) == 0) {
        conf_report(conf, SETTING_RPC_PROTECTION, findings, FINDING_WARNING,
                    "without Kerberos it protects only connections that log in with a token; the "
                    "keys of tokens, and the tokens themselves, travel in the clear");
    }
}

static void check_principals(const Conf *conf, Role roles, Findings *findings)
{
    const char *own = conf_text(conf, SETTING_RM_PRINCIPAL);
    bool has_pattern = *conf_text(conf, SETTING_RM_PRINCIPAL_PATTERN) != '\0';
    if (strchr(own, '/') == NULL && (roles & ROLE_RESOURCEMANAGER || !has_pattern)) {
        conf_report(conf, SETTING_RM_PRINCIPAL, findings, FINDING_ERROR,
                    "Kerberos needs it, in the form service/host@REALM");
    }
    /* Whoever may register as a node is given the keys that sign every container's token. */
    if (*conf_text(conf, SETTING_NM_PRINCIPAL) == '\0') {
        conf_report(conf, SETTING_NM_PRINCIPAL, findings, FINDING_ERROR,
                    "Kerberos needs it, since only that principal may register as a node");
    }
}

static void check_acls(const Conf *conf, Findings *findings)
{
    bool is_enabled = conf_bool(conf, SETTING_ACL_ENABLE);
    if (!is_enabled || acl_allows(conf_text(conf, SETTING_ADMIN_ACL),
                                  (AclSubject){"", (const char *const[]){NULL}, NULL})) {
        conf_report(conf, is_enabled ? SETTING_ADMIN_ACL : SETTING_ACL_ENABLE, findings,
                    FINDING_WARNING, "as it is, anyone with a ticket may kill any application");
    }
}

/* Another flag that is neither true nor false only earns a warning. */
static void check_authorization(const Conf *conf, Findings *findings)
{
    g_autofree char *text = conf_lookup(conf, setting_name(SETTING_AUTHORIZATION));
    if (!conf_is_set(conf, SETTING_AUTHORIZATION) && text != NULL && *g_strstrip(text) != '\0' &&
        !g_str_equal(text, setting_row(SETTING_AUTHORIZATION)->default_text)) {
        conf_report(conf, SETTING_AUTHORIZATION, findings, FINDING_ERROR,
                    "it must be true or false, lest the policy be ignored by mistake");
    }
}

void rpc_security_check(const Conf *conf, Role roles, Findings *findings)
{
    check_authorization(conf, findings);
    check_protections(conf, findings);
    if (!kerberos_is_enabled(conf)) {
        return;
    }
    check_principals(conf, roles, findings);
    g_autoptr(GError) error = NULL;
    g_autoptr(NameRules) names = name_rules_from_conf(conf, &error);
    if (names == NULL) {
        const Property *property = conf_property(conf, SETTING_NAME_RULES);
        findings_add(findings, FINDING_ERROR, property != NULL ? property->origin : (Origin){0},
                     "%s", error->message);
    }
    if (roles & ROLE_RESOURCEMANAGER) {
        check_acls(conf, findings);
    }
}
