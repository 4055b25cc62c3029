#include "fs/fetch.h"

#include <limits.h>
#include <string.h>

enum {
    ARG_SOURCE = 1,
    ARG_MODIFIED,
    ARG_KIND,
    ARG_PATTERN,
    ARG_VISIBILITY,
    ARG_TARGET,
    ARG_COUNT,
};

static const char *const kind_names[] = {
    [FETCH_FILE] = "file",
    [FETCH_ARCHIVE] = "archive",
    [FETCH_PATTERN] = "pattern",
};

bool fetch_check_url(const char *scheme, const char *host, const char *path, GError **error)
{
    if (scheme == NULL || scheme[0] == '\0') {
        return fail(error, ERROR_INVALID, "its URL has no scheme, such as file://");
    }
    if (g_ascii_strcasecmp(scheme, "file") != 0) {
        return fail(error, ERROR_UNSUPPORTED,
                    "%.32s:// is not supported: this NodeManager localises only file:// URLs",
                    scheme);
    }
    if (host != NULL && host[0] != '\0' && g_ascii_strcasecmp(host, "localhost") != 0) {
        return fail(error, ERROR_INVALID, "its file:// URL names a host, \"%.255s\"", host);
    }
    if (path == NULL || path[0] != '/' || strlen(path) >= PATH_MAX) {
        return fail(error, ERROR_INVALID, "its path must be absolute, and shorter than %d bytes",
                    PATH_MAX);
    }
    g_autofree char *name = g_path_get_basename(path);
    if (strcmp(name, "/") == 0 || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        return fail(error, ERROR_INVALID, "its path, %s, does not end in a name", path);
    }
    return true;
}

char **fetch_command(const char *program, const FetchRequest *request, const char *target)
{
    char **argv = g_new0(char *, ARG_COUNT + 1);
    argv[0] = g_strdup(program);
    argv[ARG_SOURCE] = g_strdup(request->source);
    argv[ARG_MODIFIED] = g_strdup_printf("%" G_GINT64_FORMAT, request->modified_ms);
    argv[ARG_KIND] = g_strdup(kind_names[request->kind]);
    argv[ARG_PATTERN] = g_strdup(request->pattern);
    argv[ARG_VISIBILITY] = g_strdup(request->is_public ? "public" : "private");
    argv[ARG_TARGET] = g_strdup(target);
    return argv;
}

bool fetch_parse_command(int argc, char **argv, FetchRequest *request, const char **target)
{
    if (argc != ARG_COUNT) {
        return false;
    }
    *target = argv[ARG_TARGET];
    *request = (FetchRequest){
        .source = argv[ARG_SOURCE],
        .modified_ms = g_ascii_strtoll(argv[ARG_MODIFIED], NULL, 10),
        .pattern = argv[ARG_PATTERN],
        .is_public = strcmp(argv[ARG_VISIBILITY], "public") == 0,
    };
    for (FetchKind kind = FETCH_FILE; kind <= FETCH_PATTERN; kind++) {
        if (strcmp(argv[ARG_KIND], kind_names[kind]) == 0) {
            request->kind = kind;
            return true;
        }
    }
    return false;
}

char *fetch_copy_name(const FetchRequest *request)
{
    return g_path_get_basename(request->source);
}
