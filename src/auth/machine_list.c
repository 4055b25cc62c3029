#include "auth/machine_list.h"

#include "os/net.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    IPV4_BITS = 32,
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

const char *machine_list_resolve(Arena *arena, const char *item)
{
    if (g_str_equal(item, "*") || parse_range(item, &(uint32_t){0}, &(uint32_t){0})) {
        return item;
    }
    HostPort named = {0};
    SocketAddress resolved;
    g_strlcpy(named.host, item, sizeof named.host);
    if (strchr(item, '/') != NULL || !socket_address_resolve(&named, &resolved, NULL)) {
        return NULL;
    }
    HostPort numeric = socket_address_numeric(&resolved);
    return arena_strdup(arena, numeric.host);
}

static bool is_in_range(const char *ip, const char *range)
{
    struct in_addr address;
    uint32_t network;
    uint32_t mask;
    return inet_pton(AF_INET, ip, &address) == 1 && parse_range(range, &network, &mask) &&
           (ntohl(address.s_addr) & mask) == network;
}

bool machine_list_has(const char *const *items, const char *ip)
{
    for (const char *const *item = items; *item != NULL; item++) {
        if (g_str_equal(*item, ip) || (strchr(*item, '/') != NULL && is_in_range(ip, *item))) {
            return true;
        }
    }
    return g_strv_equal(items, (const char *const[]){"*", NULL});
}
