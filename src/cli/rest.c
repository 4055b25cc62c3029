#include "cli/rest.h"

#include "conf/web.h"
#include "http/download.h"

#include <string.h>

/* A wildcard is what the default gives when only the RPC address is configured. */
static GArray *web_addresses(const Conf *conf)
{
    g_autoptr(GArray) rpc = retry_addresses(conf, SETTING_RM_ADDRESS);
    GArray *web = retry_addresses(conf, conf_rm_web(conf));
    for (guint i = 0; i < web->len; i++) {
        HostPort *address = &g_array_index(web, HostPort, i);
        if (host_port_is_wildcard(address)) {
            g_strlcpy(address->host, g_array_index(rpc, HostPort, i).host, sizeof address->host);
        }
    }
    return web;
}

HostPort rest_address(const Remote *remote)
{
    g_autoptr(GArray) addresses = web_addresses(remote->conf);
    return g_array_index(addresses, HostPort, client_peer(remote->client));
}

/* A standby's redirect is not followed: it could lead only to one that is tried anyway. */
static json_t *get_from_active(Remote *remote, const char *target, GError **error)
{
    g_autoptr(GArray) addresses = web_addresses(remote->conf);
    Retry retry = {.patience = patience_of_command(remote->conf),
                   .peer_count = addresses->len,
                   .start_time = loop_now(remote->loop),
                   .setting = setting_name(conf_rm_web(remote->conf))};
    for (int64_t pause_ms = 0; pause_ms >= 0;) {
        g_usleep((gulong)pause_ms * 1000);
        g_clear_error(error);
        HttpGet get = {.server = g_array_index(addresses, HostPort, client_peer(remote->client)),
                       .target = target,
                       .idle_ms = (int)retry_timeout_ms(&retry, loop_now(remote->loop)),
                       .agent = remote->web};
        json_t *json = http_get_json(&get, error);
        if (json != NULL || !retry_applies(*error)) {
            return json;
        }
        client_move_on(remote->client);
        pause_ms = retry_next(&retry, *error, loop_now(remote->loop));
    }
    return NULL;
}

json_t *rest_get(Remote *remote, const char *path, GError **error)
{
    g_autofree char *user = g_uri_escape_string(client_user(), NULL, false);
    g_autofree char *target =
        g_strdup_printf("/ws/v1/%s%cuser.name=%s", path, strchr(path, '?') ? '&' : '?', user);
    g_autoptr(GError) cause = NULL;
    json_t *json = get_from_active(remote, target, &cause);
    if (json == NULL && retry_applies(cause)) {
        remote_explain_silence(remote, conf_rm_web(remote->conf), cause, error);
    } else if (json == NULL) {
        remote_advise(cause);
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return json;
}
