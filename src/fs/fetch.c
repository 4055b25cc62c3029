#include "fs/fetch.h"

#include "proto/build.h"

#include <limits.h>
#include <string.h>

enum {
    ARG_SOURCE = 1,
    ARG_MODIFIED,
    ARG_KIND,
    ARG_PATTERN,
    ARG_VISIBILITY,
    ARG_TARGET,
    ARG_USER,
    ARG_SETTINGS,
    ARG_COUNT,
};

enum {
    MAX_ROOT_BYTES = 1024, /* of a URL, before its path */
};

static const char *const kind_names[] = {
    [FETCH_FILE] = "file",
    [FETCH_ARCHIVE] = "archive",
    [FETCH_PATTERN] = "pattern",
};

static bool check_path(const char *path, GError **error)
{
    if (path[0] != '/' || strlen(path) >= PATH_MAX) {
        return fail(error, ERROR_INVALID, "its path must be absolute, and shorter than %d bytes",
                    PATH_MAX);
    }
    g_autofree char *name = g_path_get_basename(path);
    return (strcmp(name, "/") != 0 && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) ||
           fail(error, ERROR_INVALID, "its path, %s, does not end in a name", path);
}

/* What comes before the path. With no scheme, as in Hadoop, it is left to fs.defaultFS. */
static bool append_root(GString *source, const Pb__Url *url, GError **error)
{
    const char *scheme = proto_text(url->scheme);
    const char *host = proto_text(url->host);
    const char *login = proto_text(url->user_info);
    if (g_ascii_strcasecmp(scheme, "file") == 0) {
        return host[0] == '\0' || g_ascii_strcasecmp(host, "localhost") == 0 ||
               fail(error, ERROR_INVALID, "its file:// URL names a host, \"%.255s\"", host);
    }
    g_string_printf(source, "%s%s//", scheme, scheme[0] != '\0' ? ":" : "");
    if (host[0] != '\0') {
        g_string_append_printf(source, "%s%s%s", login, login[0] != '\0' ? "@" : "", host);
    }
    if (host[0] != '\0' && url->has_port && url->port >= 0) {
        g_string_append_printf(source, ":%d", url->port);
    }
    g_autofree char *parsed = g_uri_parse_scheme(source->str);
    bool reads_back = g_ascii_strcasecmp(proto_text(parsed), scheme) == 0 &&
                      strchr(host, '/') == NULL && strchr(login, '/') == NULL;
    return (reads_back && source->len <= MAX_ROOT_BYTES) ||
           fail(error, ERROR_INVALID, "\"%.100s://%s%.255s\" is not the start of a URL", scheme,
                login[0] != '\0' ? "***@" : "", host);
}

char *fetch_source(const Pb__Url *url, GError **error)
{
    const char *path = proto_text(url->path);
    g_autoptr(GString) source = g_string_new(NULL);
    if (!append_root(source, url, error) || !check_path(path, error)) {
        return NULL;
    }
    return g_strconcat(source->str, path + strspn(path, "/") - 1, NULL);
}

bool fetch_is_local(const char *source)
{
    return source[0] == '/' && source[1] != '/';
}

char **fetch_command(const char *program, const FetchOrder *order)
{
    const FetchRequest *request = &order->request;
    char **argv = g_new0(char *, ARG_COUNT + 1);
    argv[0] = g_strdup(program);
    argv[ARG_SOURCE] = g_strdup(request->source);
    argv[ARG_MODIFIED] = g_strdup_printf("%" G_GINT64_FORMAT, request->modified_ms);
    argv[ARG_KIND] = g_strdup(kind_names[request->kind]);
    argv[ARG_PATTERN] = g_strdup(request->pattern);
    argv[ARG_VISIBILITY] = g_strdup(request->is_public ? "public" : "private");
    argv[ARG_TARGET] = g_strdup(order->target);
    argv[ARG_USER] = g_strdup(order->user);
    argv[ARG_SETTINGS] = g_strdup(fetch_is_local(request->source) ? "" : order->settings);
    return argv;
}

bool fetch_parse_command(int argc, char **argv, FetchOrder *order)
{
    if (argc != ARG_COUNT) {
        return false;
    }
    *order = (FetchOrder){
        .request.source = argv[ARG_SOURCE],
        .request.modified_ms = g_ascii_strtoll(argv[ARG_MODIFIED], NULL, 10),
        .request.pattern = argv[ARG_PATTERN],
        .request.is_public = strcmp(argv[ARG_VISIBILITY], "public") == 0,
        .target = argv[ARG_TARGET],
        .user = argv[ARG_USER],
        .settings = argv[ARG_SETTINGS],
    };
    for (FetchKind kind = FETCH_FILE; kind <= FETCH_PATTERN; kind++) {
        if (strcmp(argv[ARG_KIND], kind_names[kind]) == 0) {
            order->request.kind = kind;
            return true;
        }
    }
    return false;
}

char *fetch_copy_name(const FetchRequest *request)
{
    return g_path_get_basename(request->source);
}
