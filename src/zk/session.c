#include "zk/session.h"

#include "os/clock.h"
#include "os/log.h"
#include "zk/sasl.h"

#include <errno.h>
#include <netdb.h>
#include <stdatomic.h>
#include <string.h>

enum {
    QUIET_US = 10 * G_USEC_PER_SEC,
    NEVER_AGAIN = -1,
};

/* With no server to reach, the client complains several times a second. It gives its logger no
 * context, so the time of the last warning is the whole process's. */
static void log_for_client(const char *line)
{
    static _Atomic int64_t quiet_until_us;
    const char *source = strchr(line, '@'); /* TIME:PID:LEVEL@FUNCTION@LINE: TEXT */
    const char *text = source != NULL ? strstr(source, ": ") : NULL;
    int64_t now_us = clock_monotonic_us();
    LogLevel level = now_us >= quiet_until_us ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG;
    if (level == LOG_LEVEL_WARN) {
        quiet_until_us = now_us + QUIET_US;
    }
    g_autofree char *message = g_strchomp(g_strdup(text != NULL ? text + 2 : line));
    log_at(level, "ZooKeeper's client: %s", message);
}

static void *set_client_log_level(void *unused)
{
    zoo_set_debug_level(ZOO_LOG_LEVEL_WARN);
    return unused;
}

static void add_addresses(GString *list, const HostPort *server)
{
    struct addrinfo *found = NULL;
    int status =
        getaddrinfo(server->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        log_warn("Cannot look up the ZooKeeper server %s: %s", server->host, gai_strerror(status));
        return;
    }
    for (const struct addrinfo *one = found; one != NULL; one = one->ai_next) {
        char number[NI_MAXHOST];
        if (getnameinfo(one->ai_addr, one->ai_addrlen, number, sizeof number, NULL, 0,
                        NI_NUMERICHOST) == 0) {
            g_string_append_printf(list, "%s%s:%u", list->len > 0 ? "," : "", number, server->port);
        }
    }
    freeaddrinfo(found);
}

static zhandle_t *init_client(const ZkSettings *settings, const char *servers, watcher_fn watcher,
                              void *data)
{
    ZkOpening opening = {servers,       watcher, settings->timeout_ms, data, ZOO_NO_LOG_CLIENTENV,
                         log_for_client};
    return settings->sasl != NULL ? zk_sasl_open(settings->sasl, &opening)
                                  : zookeeper_init2(servers, watcher, opening.timeout_ms, NULL,
                                                    data, opening.flags, opening.log);
}

/* The client is given numbers. With names, one that is unknown would keep it from all servers. */
static zhandle_t *start_client(const ZkSettings *settings, watcher_fn watcher, void *data,
                               GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < settings->servers->len; i++) {
        add_addresses(list, &g_array_index(settings->servers, HostPort, i));
    }
    g_string_append(list, list->len > 0 ? settings->chroot : "");
    zhandle_t *handle = list->len == 0 ? NULL : init_client(settings, list->str, watcher, data);
    if (handle == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_UNREACHABLE, "ZooKeeper: cannot connect to %s: %s",
                    settings->address, list->len == 0 ? "no such host" : g_strerror(errno));
    }
    return handle;
}

zhandle_t *zk_session_open(const ZkSettings *settings, watcher_fn watcher, void *data,
                           GError **error)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, set_client_log_level, NULL);
    zhandle_t *handle = start_client(settings, watcher, data, error);
    if (handle == NULL) {
        return NULL;
    }
    zoo_set_servers_resolution_delay(handle, NEVER_AGAIN);
    /* The client sends these ahead of any call, on each connection. */
    for (guint i = 0; i < settings->credentials->len; i++) {
        const ZkIdentity *one = &g_array_index(settings->credentials, ZkIdentity, i);
        int result = zoo_add_auth(handle, one->scheme, one->id, (int)strlen(one->id), NULL, NULL);
        if (result != ZOK) {
            zookeeper_close(handle);
            zk_fail(error, result, "log in to", settings->address);
            return NULL;
        }
    }
    return handle;
}

struct ACL_vector *zk_acl_vector(Arena *arena, const GArray *acl)
{
    struct ACL_vector *vector = arena_array(arena, struct ACL_vector, 1);
    vector->count = (int32_t)acl->len;
    vector->data = arena_array(arena, struct ACL, acl->len);
    for (guint i = 0; i < acl->len; i++) {
        const ZkIdentity *entry = &g_array_index(acl, ZkIdentity, i);
        vector->data[i] = (struct ACL){
            .perms = entry->permissions,
            .id = {arena_strdup(arena, entry->scheme), arena_strdup(arena, entry->id)},
        };
    }
    return vector;
}

bool zk_is_unanswered(int result)
{
    switch (result) {
    case ZCONNECTIONLOSS:
    case ZOPERATIONTIMEOUT:
    case ZSESSIONEXPIRED:
    case ZSESSIONMOVED:
    case ZINVALIDSTATE:
    case ZMARSHALLINGERROR: /* also what the client says of a session that has just ended */
    case ZCLOSING:
    case ZNOTREADONLY:
    case ZTHROTTLEDOP:
        return true;
    default:
        return false;
    }
}

bool zk_fail(GError **error, int result, const char *action, const char *path)
{
    g_autoptr(GError) login = result == ZAUTHFAILED ? zk_sasl_recent_failure() : NULL;
    if (login != NULL) {
        return fail(error,
                    error_code(login) == ERROR_UNREACHABLE ? ERROR_UNREACHABLE : ERROR_CONFIG,
                    "ZooKeeper: cannot %s %s: %s", action, path, login->message);
    }
    if (result == ZNOAUTH || result == ZAUTHFAILED || result == ZINVALIDACL ||
        result == ZSESSIONCLOSEDREQUIRESASLAUTH) {
        return fail(error, ERROR_CONFIG, "ZooKeeper: cannot %s %s: %s; see %s, %s and %s", action,
                    path, zerror(result), setting_name(SETTING_ZK_AUTH),
                    setting_name(SETTING_ZK_PRINCIPAL), setting_name(SETTING_ZK_ACL));
    }
    return fail(error, zk_is_unanswered(result) ? ERROR_UNREACHABLE : ERROR_FAILED,
                "ZooKeeper: cannot %s %s: %s", action, path, zerror(result));
}
