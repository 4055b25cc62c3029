#include "rpc/proxy_users.h"

#include "auth/machine_list.h"
#include "core/hash.h"
#include "os/log.h"
#include "proto/build.h"

#include <string.h>

struct ProxyUsers {
    Arena *arena;
    GHashTable *lists; /* "NAME.users" and the like, to their items; a host is numeric */
};

static const char *numeric_host(Arena *arena, const char *host, const Property *property)
{
    const char *numeric = machine_list_resolve(arena, host);
    if (numeric == NULL) {
        log_warn("%s:%d: %s: %s is no known host and no range of addresses, so it admits nobody",
                 property->origin.file, property->origin.line, property->name, host);
    }
    return proto_text(numeric);
}

static void load_under(ProxyUsers *proxies, const Conf *conf, const char *prefix)
{
    g_autoptr(GPtrArray) properties = properties_list(conf_scheduler_properties(conf));
    for (guint i = 0; i < properties->len; i++) {
        const Property *property = properties->pdata[i];
        if (!g_str_has_prefix(property->name, prefix)) {
            continue;
        }
        g_autofree char *text = conf_lookup(conf, property->name);
        const char **items = (const char **)value_split(proto_text(text), ",\n", proxies->arena);
        for (size_t n = 0; g_str_has_suffix(property->name, ".hosts") && items[n] != NULL; n++) {
            items[n] = numeric_host(proxies->arena, items[n], property);
        }
        g_hash_table_insert(proxies->lists, g_strdup(property->name + strlen(prefix)), items);
    }
}

ProxyUsers *proxy_users_load(const Conf *conf, Role role)
{
    ProxyUsers *proxies = g_new(ProxyUsers, 1);
    *proxies = (ProxyUsers){arena_new(), string_table_new(g_free, NULL)};
    load_under(proxies, conf, PROXY_USER_PREFIX);
    if (role == ROLE_RESOURCEMANAGER) {
        load_under(proxies, conf, RM_PROXY_USER_PREFIX);
    }
    return proxies;
}

void proxy_users_free(ProxyUsers *proxies)
{
    if (proxies != NULL) {
        g_hash_table_unref(proxies->lists);
        arena_free(proxies->arena);
        g_free(proxies);
    }
}

static const char *const *list_of(const ProxyUsers *proxies, const char *user, const char *kind)
{
    static const char *const EMPTY[] = {NULL};
    g_autofree char *key = g_strconcat(user, ".", kind, NULL);
    const char *const *items = g_hash_table_lookup(proxies->lists, key);
    return items != NULL ? items : EMPTY;
}

/* A star counts only where it stands alone. */
static bool is_everyone(const char *const *items)
{
    return g_strv_equal(items, (const char *const[]){"*", NULL});
}

static bool may_act_for(const ProxyUsers *proxies, const RpcCaller *caller)
{
    const char *const *users = list_of(proxies, caller->real_user, "users");
    const char *const *groups = list_of(proxies, caller->real_user, "groups");
    for (const char *const *group = caller->groups; *group != NULL; group++) {
        if (g_strv_contains(groups, *group)) {
            return true;
        }
    }
    return is_everyone(users) || is_everyone(groups) || g_strv_contains(users, caller->user);
}

/* Operators search for Hadoop's words in these two messages. */
static bool check(const ProxyUsers *proxies, const RpcCaller *caller, bool may_act, GError **error)
{
    const char *proxy = caller->real_user;
    if (!may_act) {
        return fail(error, ERROR_DENIED,
                    "User: %s is not allowed to impersonate %s: see " PROXY_USER_PREFIX
                    "%s.users and .groups",
                    proxy, caller->user, proxy);
    }
    HostPort peer = socket_address_numeric(&caller->address);
    return machine_list_has(list_of(proxies, proxy, "hosts"), peer.host) ||
           fail(error, ERROR_DENIED,
                "Unauthorized connection for super-user: %s from IP %s: see " PROXY_USER_PREFIX
                "%s.hosts",
                proxy, peer.host, proxy);
}

bool proxy_users_check(const ProxyUsers *proxies, const RpcCaller *caller, GError **error)
{
    return check(proxies, caller, may_act_for(proxies, caller), error);
}

bool proxy_users_screen(const ProxyUsers *proxies, const RpcCaller *caller, GError **error)
{
    bool groups_may_help = *list_of(proxies, caller->real_user, "groups") != NULL;
    return check(proxies, caller, groups_may_help || may_act_for(proxies, caller), error);
}
