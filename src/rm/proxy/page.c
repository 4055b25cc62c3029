#include "rm/proxy/page.h"

#include <string.h>

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
    LINK_LOCAL_V4 = 0xa9fe, /* the first two bytes */
};

/* What a URL may hold as it is. A backslash is not among it, since browsers read that as "/". */
static const char *escape(const char *text, Arena *arena)
{
    if (text == NULL) {
        return NULL;
    }
    g_autofree char *escaped =
        g_uri_escape_string(text, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "?%", false);
    return arena_strdup(arena, escaped);
}

static bool page_from_uri(GUri *uri, Arena *arena, Page *page)
{
    if (uri == NULL || g_uri_get_host(uri) == NULL || g_uri_get_userinfo(uri) != NULL) {
        return false;
    }
    *page = (Page){
        .is_https = g_str_equal(g_uri_get_scheme(uri), "https"),
        .path = escape(g_uri_get_path(uri), arena),
        .query = escape(g_uri_get_query(uri), arena),
        .fragment = escape(g_uri_get_fragment(uri), arena),
    };
    int port = g_uri_get_port(uri);
    if (port < 0) {
        port = page->is_https ? HTTPS_PORT : HTTP_PORT;
    }
    return (page->is_https || g_str_equal(g_uri_get_scheme(uri), "http")) && port > 0 &&
           host_port_set(&page->server, g_uri_get_host(uri), port, NULL);
}

bool page_parse(const char *url, const char *scheme, Arena *arena, Page *page)
{
    if (url == NULL || g_str_equal(url, "N/A")) {
        return false;
    }
    bool has_scheme = g_str_has_prefix(url + strcspn(url, ":/"), "://");
    const char *whole = has_scheme ? url : arena_printf(arena, "%s://%s", scheme, url);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_ENCODED, NULL);
    return page_from_uri(uri, arena, page);
}

/* As any server might read it: unescaped, with either slash, and without a segment's ";...". */
static bool climbs(const char *path)
{
    g_autofree char *plain = g_uri_unescape_string(path, NULL);
    g_auto(GStrv) segments = g_strsplit_set(plain != NULL ? plain : "..", "/\\;", -1);
    return g_strv_contains((const char *const *)segments, "..");
}

static bool names_the_caller(const char *parameter)
{
    g_autofree char *name = g_uri_unescape_segment(parameter, strchr(parameter, '='), NULL);
    return name != NULL && (g_str_equal(name, "user.name") || g_str_equal(name, "delegation") ||
                            g_ascii_strcasecmp(name, "doAs") == 0);
}

const char *page_join_queries(const char *own, const char *asked, Arena *arena)
{
    g_autoptr(GString) query = g_string_new(own);
    g_auto(GStrv) parameters = g_strsplit(asked, "&", -1);
    for (char **parameter = parameters; *parameter != NULL; parameter++) {
        if (**parameter != '\0' && !names_the_caller(*parameter)) {
            g_string_append_printf(query, "%s%s", query->len > 0 ? "&" : "", *parameter);
        }
    }
    return query->len > 0 ? arena_strdup(arena, query->str) : NULL;
}

static int length_without_slash(const char *path)
{
    return (int)strlen(path) - g_str_has_suffix(path, "/");
}

bool page_below(const Page *home, const char *rest, Arena *arena, Page *page, GError **error)
{
    size_t length = strcspn(rest, "?");
    const char *path = arena_strndup(arena, rest, length);
    if (climbs(path)) {
        return fail(error, ERROR_INVALID, "the path has a segment \"..\", or a bad escape");
    }
    *page = *home;
    if (*path != '\0' && !g_str_equal(path, "/")) {
        page->path = arena_printf(arena, "%.*s/%s", length_without_slash(home->path), home->path,
                                  path + strspn(path, "/"));
    }
    page->query = page_join_queries(home->query, rest + length + (rest[length] == '?'), arena);
    return true;
}

static const char *marked(const char *mark, const char *part, Arena *arena)
{
    return part != NULL ? arena_printf(arena, "%s%s", mark, part) : "";
}

const char *page_target(const Page *page, Arena *arena)
{
    return arena_printf(arena, "%s%s", *page->path != '\0' ? page->path : "/",
                        marked("?", page->query, arena));
}

const char *page_url(const Page *page, Arena *arena)
{
    return arena_printf(arena, "%s://%s%s%s", page->is_https ? "https" : "http",
                        host_port_text(&page->server).text, page_target(page, arena),
                        marked("#", page->fragment, arena));
}

/* What follows `prefix` in `path`, from a "/" on or empty; NULL if the path is not below it. */
static const char *rest_after(const char *path, const char *prefix)
{
    size_t length = (size_t)length_without_slash(prefix);
    bool is_below =
        strncmp(path, prefix, length) == 0 && (path[length] == '\0' || path[length] == '/');
    return is_below ? path + length : NULL;
}

/* A server may send those who ask for "/ui" to "/ui/", which so needs a name of its own. */
static const char *rest_below_home(const char *path, const Page *home)
{
    const char *rest = rest_after(path, home->path);
    bool adds_slash =
        g_strcmp0(rest, "/") == 0 && *home->path != '\0' && !g_str_equal(path, home->path);
    return adds_slash ? "//" : rest;
}

const char *page_map_location(const Page *home, const Page *asked, const char *location,
                              const char *base, Arena *arena)
{
    g_autoptr(GUri) from = g_uri_parse(page_url(asked, arena), G_URI_FLAGS_ENCODED, NULL);
    g_autoptr(GUri) uri = g_uri_parse_relative(from, location, G_URI_FLAGS_ENCODED, NULL);
    Page to;
    if (!page_from_uri(uri, arena, &to) || climbs(to.path)) {
        return NULL;
    }
    /* A master knows its base, and may have put it in already, under any name of the proxy. */
    const char *rest = rest_after(to.path, base);
    if (rest == NULL && to.is_https == home->is_https && to.server.port == home->server.port &&
        g_ascii_strcasecmp(to.server.host, home->server.host) == 0) {
        rest = rest_below_home(to.path, home);
    }
    return rest == NULL
               ? NULL
               : arena_printf(arena, "%s%s%s%s", base, *rest != '\0' ? rest : "/",
                              marked("?", to.query, arena), marked("#", to.fragment, arena));
}

/* Reach */

/* An IPv4 address that is mapped into IPv6 becomes the former. */
static SocketAddress unmapped(const SocketAddress *address)
{
    HostPort numeric = socket_address_numeric(address);
    SocketAddress plain;
    return socket_address_from_numeric(&numeric, &plain) ? plain : *address;
}

/* A connection to the wildcard arrives there too. */
static bool is_loopback(const SocketAddress *address)
{
    SocketAddress plain = unmapped(address);
    if (plain.any.sa_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&plain.v6.sin6_addr) ||
               IN6_IS_ADDR_UNSPECIFIED(&plain.v6.sin6_addr);
    }
    uint32_t network = ntohl(plain.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT;
    return network == IN_LOOPBACKNET || network == 0;
}

static bool is_link_local(const SocketAddress *address)
{
    SocketAddress plain = unmapped(address);
    return plain.any.sa_family == AF_INET6
               ? IN6_IS_ADDR_LINKLOCAL(&plain.v6.sin6_addr)
               : ntohl(plain.v4.sin_addr.s_addr) >> IN_CLASSB_NSHIFT == LINK_LOCAL_V4;
}

bool page_check_reach(const SocketAddress *own, const SocketAddress *address, GError **error)
{
    if (is_link_local(address) || (is_loopback(address) && !is_loopback(own))) {
        return fail(error, ERROR_DENIED,
                    "the master's page is at %s, and the web proxy does not go to %s",
                    socket_address_numeric(address).host,
                    is_link_local(address) ? "a link-local address" : "its own loopback");
    }
    return true;
}

bool page_can_call_from(const SocketAddress *own, const SocketAddress *address)
{
    return unmapped(own).any.sa_family == unmapped(address).any.sa_family &&
           (!is_loopback(own) || is_loopback(address));
}
