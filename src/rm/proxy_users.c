#include "rm/proxy_users.h"

#include "core/hash.h"
#include "os/log.h"
#include "proto/build.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    IPV4_BITS = 32,
};

struct ProxyUsers {
    Arena *arena;
    GHashTable *lists; /* "NAME.users" and the like, to their items; a host is numeric */
};

/* As in Hadoop, a range such as 10.0.0.0/8 is of IPv4 addresses. */
static bool parse_range(const char *text, uint32_t *network, uint32_t *mask)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    struct in_addr address;
    guint64 bits = 0;
    if (g_strv_length(parts) != 2 || inet_pton(AF_INET, parts[0], &address) != 1 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, IPV4_BITS, &bits, NULL)) {
        return false;
    }
    *mask = (uint32_t)(UINT64_MAX << (IPV4_BITS - bits));
    *network = ntohl(address.s_addr) & *mask;
    return true;
}

static const char *numeric_host(Arena *arena, const char *host, const Property *property)
{
    if (g_str_equal(host, "*") || parse_range(host, &(uint32_t){0}, &(uint32_t){0})) {
        return host;
    }
    HostPort named = {0};
    SocketAddress resolved;
    g_strlcpy(named.host, host, sizeof named.host);
    if (strchr(host, '/') != NULL || !socket_address_resolve(&named, &resolved, NULL)) {
        log_warn("%s:%d: %s: %s is no known host and no range of addresses, so it admits nobody",
                 property->origin.file, property->origin.line, property->name, host);
        return "";
    }
    HostPort numeric = socket_address_numeric(&resolved);
    return arena_strdup(arena, numeric.host);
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

ProxyUsers *proxy_users_load(const Conf *conf)
{
    ProxyUsers *proxies = g_new(ProxyUsers, 1);
    *proxies = (ProxyUsers){arena_new(), string_table_new(g_free, NULL)};
    load_under(proxies, conf, PROXY_USER_PREFIX);
    load_under(proxies, conf, RM_PROXY_USER_PREFIX);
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

static bool is_in_range(const char *ip, const char *range)
{
    struct in_addr address;
    uint32_t network;
    uint32_t mask;
    return inet_pton(AF_INET, ip, &address) == 1 && parse_range(range, &network, &mask) &&
           (ntohl(address.s_addr) & mask) == network;
}

static bool has_host(const char *const *hosts, const char *ip)
{
    for (const char *const *host = hosts; *host != NULL; host++) {
        if (g_str_equal(*host, ip) || is_in_range(ip, *host)) {
            return true;
        }
    }
    return is_everyone(hosts);
}

/* Operators search for Hadoop's words in these two messages. */
bool proxy_users_check(const ProxyUsers *proxies, const RpcCaller *caller, GError **error)
{
    const char *proxy = caller->real_user;
    if (!may_act_for(proxies, caller)) {
        return fail(error, ERROR_DENIED,
                    "User: %s is not allowed to impersonate %s: see " PROXY_USER_PREFIX
                    "%s.users and .groups",
                    proxy, caller->user, proxy);
    }
    HostPort peer = socket_address_numeric(&caller->address);
    return has_host(list_of(proxies, proxy, "hosts"), peer.host) ||
           fail(error, ERROR_DENIED,
                "Unauthorized connection for super-user: %s from IP %s: see " PROXY_USER_PREFIX
                "%s.hosts",
                proxy, peer.host, proxy);
}
