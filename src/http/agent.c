#include "http/agent.h"

#include "conf/web.h"
#include "http/guard_parts.h"

struct HttpAgent {
    Conf *conf;
    Tls *tls;
    KerberosLogin *login;
    bool uses_ticket_cache;
};

static bool prepare_tls(HttpAgent *agent, GError **error)
{
    return agent->tls != NULL || !conf_is_https(agent->conf) ||
           (agent->tls = tls_for_client(agent->conf, error)) != NULL;
}

HttpAgent *http_agent_for_daemon(const HttpGuard *guard, KerberosLogin *login, GError **error)
{
    login = login != NULL ? login : guard->login;
    HttpAgent *agent = g_new(HttpAgent, 1);
    *agent = (HttpAgent){
        .conf = conf_ref(guard->conf),
        .login = login != NULL ? kerberos_login_ref(login) : NULL,
    };
    if (!prepare_tls(agent, error)) {
        g_clear_pointer(&agent, http_agent_free);
    }
    return agent;
}

HttpAgent *http_agent_for_command(Conf *conf)
{
    HttpAgent *agent = g_new(HttpAgent, 1);
    *agent = (HttpAgent){.conf = conf_ref(conf), .uses_ticket_cache = true};
    return agent;
}

void http_agent_free(HttpAgent *agent)
{
    if (agent != NULL) {
        kerberos_login_unref(agent->login);
        tls_free(agent->tls);
        conf_unref(agent->conf);
        g_free(agent);
    }
}

const char *http_agent_scheme(const HttpAgent *agent)
{
    return agent != NULL ? conf_web_scheme(agent->conf) : "http";
}

bool http_agent_connect(HttpAgent *agent, const char *host, SSL **session, GError **error)
{
    if (!prepare_tls(agent, error)) {
        return false;
    }
    *session = agent->tls != NULL ? tls_connect(agent->tls, host) : NULL;
    return true;
}

KerberosContext *http_agent_negotiate(HttpAgent *agent, const char *host, GError **error)
{
    if (agent->login == NULL && agent->uses_ticket_cache) {
        agent->login = kerberos_login_from_cache(error);
    } else if (agent->login == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED, "this daemon has no Kerberos login");
    }
    g_autofree char *name = g_ascii_strdown(host, -1);
    g_autofree char *server = g_strconcat("HTTP/", name, NULL);
    return agent->login != NULL ? kerberos_context_initiator(agent->login, KERBEROS_SPNEGO, server)
                                : NULL;
}
