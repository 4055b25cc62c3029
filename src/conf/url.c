#include "conf/url.h"

#include <string.h>

static bool has_local_scheme(const char *url)
{
    const char *scheme = g_uri_peek_scheme(url);
    return scheme == NULL || g_str_equal(scheme, "file");
}

static bool check_bare_path(const Conf *conf, const char *path, GError **error)
{
    g_autofree char *by_default = conf_lookup(conf, "fs.defaultFS");
    if (by_default == NULL) {
        by_default = conf_lookup(conf, "fs.default.name");
    }
    return by_default == NULL || has_local_scheme(g_strstrip(by_default)) ||
           fail(error, ERROR_UNSUPPORTED, "%s lies on %s (fs.defaultFS)", path, by_default);
}

char *url_local_path(const Conf *conf, const char *url, GError **error)
{
    if (g_uri_peek_scheme(url) == NULL) {
        return check_bare_path(conf, url, error) ? g_canonicalize_filename(url, NULL) : NULL;
    }
    const char *rest = strchr(url, ':') + 1;
    bool names_host = g_str_has_prefix(rest, "//") && !g_str_has_prefix(rest, "///");
    if (!has_local_scheme(url) || names_host) {
        g_set_error(error, WEFT_ERROR, ERROR_UNSUPPORTED, "%s is not on this machine", url);
        return NULL;
    }
    return g_canonicalize_filename(rest, NULL);
}
