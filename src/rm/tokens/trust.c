#include "rm/tokens/trust.h"

#include "fs/delegation.h"
#include "fs/location.h"
#include "fs/settings.h"
#include "logs/layout.h"
#include "os/net.h"

#include <string.h>

#define NAME_SERVICE_PREFIX "ha-hdfs:"
#define NAMENODE_ADDRESS "dfs.namenode.rpc-address"

enum {
    NAMENODE_PORT = 8020,
};

/* Whether the token's service is named, and whether that could not be told. */
typedef struct {
    const Conf *conf;
    const char *service;
    Arena *arena;
    GError *doubt;
} Search;

/* Hadoop's clients name a service by its number, unless they are told to use its name. */
static bool is_address(Search *search, const char *configured, int default_port)
{
    HostPort named;
    HostPort known;
    SocketAddress resolved;
    if (!host_port_parse(search->service, NET_PORT_REQUIRED, &named, NULL) ||
        !host_port_parse(configured, default_port, &known, NULL) || named.port != known.port) {
        return false;
    }
    if (g_ascii_strcasecmp(named.host, known.host) == 0) {
        return true;
    }
    return socket_address_from_numeric(&named, &resolved) &&
           socket_address_resolve(&known, &resolved,
                                  search->doubt == NULL ? &search->doubt : NULL) &&
           g_str_equal(socket_address_numeric(&resolved).host, named.host);
}

static bool is_name_service(const Search *search, const char *name)
{
    g_autofree char *members =
        conf_lookup(search->conf, arena_printf(search->arena, NAMENODES_PREFIX "%s", name));
    return members != NULL;
}

static bool is_namenode_of(Search *search, const char *url)
{
    Location location;
    return location_parse(search->conf, "", url, search->arena, &location, NULL) &&
           g_str_equal(location.scheme, "hdfs") && !is_name_service(search, location.authority) &&
           is_address(search, location.authority, NAMENODE_PORT);
}

static bool is_configured_namenode(Search *search)
{
    const Conf *conf = search->conf;
    if (g_str_has_prefix(search->service, NAME_SERVICE_PREFIX)) {
        return is_name_service(search, search->service + strlen(NAME_SERVICE_PREFIX));
    }
    bool is_found = is_namenode_of(search, conf_text(conf, SETTING_FS_DEFAULT));
    g_autoptr(GPtrArray) layouts = log_layouts_for_reading(conf);
    for (guint i = 0; !is_found && i < layouts->len; i++) {
        is_found = is_namenode_of(search, ((const LogLayout *)layouts->pdata[i])->root);
    }
    g_autoptr(GPtrArray) all = properties_list(conf_site_properties(conf));
    for (guint i = 0; !is_found && i < all->len; i++) {
        const char *name = ((const Property *)all->pdata[i])->name;
        if (g_str_has_prefix(name, NAMENODE_ADDRESS)) {
            g_autofree char *text = conf_lookup(conf, name);
            is_found = text != NULL && is_address(search, text, NAMENODE_PORT);
        }
    }
    return is_found;
}

static bool is_listed(Search *search)
{
    for (const char *const *each = conf_list(search->conf, SETTING_RENEWER_SERVICES); *each != NULL;
         each++) {
        if (g_str_equal(*each, "*") || g_str_equal(*each, search->service) ||
            is_address(search, *each, NET_PORT_REQUIRED)) {
            return true;
        }
    }
    return false;
}

/* It becomes an argument of `hadoop dtutil`, where it must not pass for an option. */
static bool is_plain(const char *service)
{
    const char *end = service;
    while (g_ascii_isgraph(*end)) {
        end++;
    }
    return *end == '\0' && *service != '\0' && *service != '-';
}

bool token_check_service(const Conf *conf, const Pb__Token *token, bool *is_trusted, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Search search = {conf, token->service, arena, NULL};
    bool is_hdfs = g_str_equal(token->kind, HDFS_TOKEN_KIND);
    bool is_kms = g_str_equal(token->kind, "kms-dt");
    *is_trusted = is_plain(token->service) &&
                  (is_listed(&search) || (is_hdfs && is_configured_namenode(&search)) ||
                   (is_kms && g_str_equal(token->service, conf_text(conf, SETTING_KMS_PATH))));
    if (!*is_trusted && search.doubt != NULL) {
        g_propagate_error(error, search.doubt);
        return false;
    }
    g_clear_error(&search.doubt);
    return true;
}
