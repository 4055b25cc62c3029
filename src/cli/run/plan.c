#include "cli/run/plan.h"

#include "cli/run/launch_line.h"
#include "core/hash.h"
#include "fs/filesystem.h"
#include "os/fd.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_MEMORY_MB = 1024
};

/* What a NodeManager puts in every working directory, and a container cannot do without. */
static const char *const NODE_OWN_NAMES[] = {"tmp", "container_tokens", NULL};

static Pb__LocalFile *file_at(Arena *arena, Pb__Url *url, int64_t size, int64_t modified_ms)
{
    Pb__LocalFile *file = proto_new(arena, local_file);
    file->url = url;
    proto_set(file, size, size);
    proto_set(file, modified_time, modified_ms);
    proto_set(file, type, PB__LOCAL_FILE__TYPE__FILE);
    proto_set(file, visibility, PB__LOCAL_FILE__VISIBILITY__APPLICATION);
    return file;
}

/* `root` is a scheme and an authority, as from fs_root(). */
static Pb__Url *url_of(Arena *arena, const char *root, const char *path)
{
    const char *authority = strstr(root, "://") + strlen("://");
    const char *at = strrchr(authority, '@');
    const char *host = at != NULL ? at + 1 : authority;
    const char *colon = strrchr(host, ':');
    gint64 port = -1;
    bool has_port = colon != NULL && g_ascii_string_to_signed(colon + 1, 10, 0, 65535, &port, NULL);
    size_t host_length = has_port ? (size_t)(colon - host) : strlen(host);

    Pb__Url *url = proto_new(arena, url);
    url->scheme = arena_strndup(arena, root, strcspn(root, ":"));
    url->user_info = at != NULL ? arena_strndup(arena, authority, (size_t)(at - authority)) : NULL;
    url->host = host_length > 0 ? arena_strndup(arena, host, host_length) : NULL;
    url->path = arena_strdup(arena, path);
    proto_set(url, port, (int32_t)port);
    return url;
}

static Pb__LocalFile *describe_file(Arena *arena, const char *path, GError **error)
{
    struct stat status;
    g_autofree char *real = realpath(path, NULL);
    if (real == NULL || stat(real, &status) != 0 || access(real, R_OK) != 0) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "%s is not a file or a directory", path);
        return NULL;
    }
    return file_at(arena, url_of(arena, "file://", real), status.st_size,
                   stat_modified_ms(&status));
}

static Pb__LocalFile *describe_url(Arena *arena, const FsAccess *access, const char *url,
                                   GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = fs_open(access, url, &path, error);
    const FsStatus *status = fs != NULL ? fs_stat(fs, path, arena, error) : NULL;
    return status == NULL ? NULL
                          : file_at(arena, url_of(arena, fs_root(fs), path), status->size,
                                    status->modified_ms);
}

bool plan_is_url(const char *text)
{
    const char *scheme = g_uri_peek_scheme(text);
    return scheme != NULL && g_str_has_prefix(text + strlen(scheme), "://");
}

static bool add_files(const Arguments *arguments, Arena *arena, Pb__LaunchSpec *launch,
                      GError **error)
{
    g_autoptr(GPtrArray) paths = arguments_all(arguments, "file");
    g_autoptr(GHashTable) links = string_table_new(g_free, NULL);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *absolute = g_canonicalize_filename(paths->pdata[i], NULL);
        char *link = g_path_get_basename(absolute);
        if (!g_hash_table_add(links, link)) {
            return fail_usage(error, "two files would both be called \"%s\"", link);
        }
        if (g_strv_contains(NODE_OWN_NAMES, link)) {
            return fail_usage(error, "a container has a \"%s\" of its own; rename yours", link);
        }
        Pb__FileEntry *entry = proto_new(arena, file_entry);
        entry->link = arena_strdup(arena, link);
        if (!plan_is_url(paths->pdata[i]) &&
            (entry->file = describe_file(arena, paths->pdata[i], error)) == NULL) {
            return false;
        }
        proto_append(arena, launch, files, entry);
    }
    return true;
}

/* A container starts in a directory of its own, which has only the files that are sent. */
static bool check_program_is_sent(const char *program, const Pb__LaunchSpec *launch, GError **error)
{
    if (g_path_is_absolute(program) || strchr(program, '/') == NULL) {
        return true;
    }
    g_autofree char *path = g_canonicalize_filename(program, "/");
    g_autofree char *top = g_strndup(path + 1, strcspn(path + 1, "/"));
    for (size_t i = 0; i < launch->n_files; i++) {
        if (g_str_equal(launch->files[i]->link, top)) {
            return true;
        }
    }
    return fail_usage(
        error, "a container would not have %s; send it with --file, or give an absolute path",
        program);
}

bool plan_read(const Arguments *arguments, Arena *arena, Plan *plan, GError **error)
{
    const char *const *command = arguments_operands(arguments);
    if (command[0] == NULL) {
        return fail_usage(error, "name a command to run, as in `weft run -- echo hello`");
    }
    g_autofree char *program = g_path_get_basename(command[0]);
    Pb__LaunchSpec *launch = proto_new(arena, launch_spec);
    *plan = (Plan){
        .name = arguments_text(arguments, "name", arena_strdup(arena, program)),
        .queue = arguments_text(arguments, "queue", "default"),
        .label = arguments_text(arguments, "label", NULL),
        .count = 1,
        .memory_mb = DEFAULT_MEMORY_MB,
        .vcores = 1,
        .launch = launch,
    };
    g_autofree char *line = launch_line(command, error);
    proto_append(arena, launch, command, arena_strdup(arena, line));
    return line != NULL &&
           arguments_number(arguments, "count", 1, PLAN_MAX_COUNT, &plan->count, error) &&
           arguments_number(arguments, "vcores", 1, INT32_MAX, &plan->vcores, error) &&
           arguments_number(arguments, "gpus", 0, INT32_MAX, &plan->gpus, error) &&
           arguments_memory(arguments, "memory", &plan->memory_mb, error) &&
           add_files(arguments, arena, launch, error) &&
           check_program_is_sent(command[0], launch, error);
}

bool plan_find_urls(Plan *plan, const Arguments *arguments, const FsAccess *access, Arena *arena,
                    GError **error)
{
    g_autoptr(GPtrArray) paths = arguments_all(arguments, "file");
    for (guint i = 0; i < paths->len; i++) {
        Pb__FileEntry *entry = plan->launch->files[i];
        if (entry->file == NULL &&
            (entry->file = describe_url(arena, access, paths->pdata[i], error)) == NULL) {
            return false;
        }
    }
    return true;
}

Pb__LaunchSpec *plan_launch(const Plan *plan, int index, Arena *arena)
{
    Pb__LaunchSpec *launch = arena_memdup(arena, plan->launch, sizeof *launch);
    proto_append(arena, launch, environment,
                 text_entry_to_proto(arena, "WEFT_INDEX", arena_printf(arena, "%d", index)));
    proto_append(arena, launch, environment,
                 text_entry_to_proto(arena, "WEFT_COUNT", arena_printf(arena, "%d", plan->count)));
    return launch;
}

Pb__Resource *plan_resource(const Plan *plan, Arena *arena)
{
    ResourceTypes types = resource_types_standard();
    Resource size = resource_of(plan->memory_mb, plan->vcores);
    resource_types_add(&types, GPU_RESOURCE, "", NULL);
    size.amount[RESOURCE_FIRST_CUSTOM] = plan->gpus;
    return resource_to_proto(arena, &types, &size);
}

int64_t gpus_in(const Pb__Resource *resource)
{
    for (size_t i = 0; resource != NULL && i < resource->n_amounts; i++) {
        if (g_str_equal(resource->amounts[i]->name, GPU_RESOURCE)) {
            return resource->amounts[i]->value;
        }
    }
    return 0;
}
