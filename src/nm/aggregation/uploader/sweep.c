#include "nm/aggregation/uploader/sweep.h"

#include "client/client.h"
#include "fs/filesystem.h"
#include "fs/tree.h"
#include "logs/layout.h"
#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"

/* The directories from the root down. */
typedef enum {
    LEVEL_USER,
    LEVEL_SUFFIX,
    LEVEL_BUCKET,
    LEVEL_APP,
} Level;

typedef struct {
    int64_t cutoff_time;
    Client *client; /* NULL once the ResourceManager has not answered */
    FileSystem *fs;
    const char *root;
    const char *suffix;
    int64_t deleted;
    GError *failure; /* the first */
} Sweep;

/* What has gone meanwhile was deleted by another sweeper. */
static void note(Sweep *sweep, const GError *error)
{
    if (sweep->failure == NULL && error_code(error) != ERROR_NOT_FOUND) {
        sweep->failure = g_error_copy(error);
    }
}

/* Here and below, a `path` is relative to the root. */
static FsStatus **list(Sweep *sweep, const char *path, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *whole = g_build_filename(sweep->root, path, NULL);
    FsStatus **entries = fs_list(sweep->fs, whole, arena, &error);
    if (entries == NULL) {
        note(sweep, error);
    }
    return entries;
}

/* Users own these directories, and their links must not lead the daemon to delete elsewhere. */
static bool discard(Sweep *sweep, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *whole = g_build_filename(sweep->root, path, NULL);
    bool gone = fs_is_local(sweep->fs) ? tree_remove(sweep->root, path, &error)
                                       : fs_delete(sweep->fs, whole, &error);
    if (!gone) {
        note(sweep, error);
    }
    return gone;
}

/* Hadoop's NodeManager makes the directory at an application's start, and never again. */
static bool is_over(Sweep *sweep, AppId app, Arena *arena)
{
    if (sweep->client == NULL) {
        return false;
    }
    g_autoptr(GError) error = NULL;
    Pb__AppRequest *request = proto_new(arena, app_request);
    request->app = app_id_to_proto(arena, app);
    const Pb__AppReply *reply =
        client_call_and_wait(sweep->client, arena, "getApplicationReport", request, &error);
    if (reply != NULL) {
        return reply->app != NULL && reply->app->state >= PB__APP_STATE__APP_FINISHED;
    }
    if (error_code(error) == ERROR_NO_SUCH_APP) {
        return true;
    }
    note(sweep, error);
    g_clear_pointer(&sweep->client, client_free);
    return false;
}

static void sweep_app(Sweep *sweep, const char *path, AppId app)
{
    g_autoptr(Arena) arena = arena_new();
    FsStatus **files = list(sweep, path, arena);
    if (files == NULL) {
        return;
    }
    bool all_are_old = true;
    for (FsStatus **file = files; *file != NULL; file++) {
        all_are_old &= (*file)->modified_ms < sweep->cutoff_time;
    }
    if (all_are_old && is_over(sweep, app, arena)) {
        sweep->deleted += discard(sweep, path);
        return;
    }
    for (FsStatus **file = files; *file != NULL; file++) {
        if ((*file)->modified_ms < sweep->cutoff_time) {
            discard(sweep, arena_printf(arena, "%s/%s", path, (*file)->name));
        }
    }
}

static void descend(Sweep *sweep, const char *parent, Level level)
{
    g_autoptr(Arena) arena = arena_new();
    for (FsStatus **entry = list(sweep, parent, arena); entry != NULL && *entry != NULL; entry++) {
        const char *name = (*entry)->name;
        g_autofree char *path = g_build_filename(parent, name, NULL);
        AppId app;
        if (!(*entry)->is_directory ||
            (level == LEVEL_SUFFIX && !g_str_equal(name, sweep->suffix))) {
            continue;
        }
        if (level < LEVEL_APP) {
            descend(sweep, path, level + 1);
        } else if ((*entry)->modified_ms < sweep->cutoff_time && app_id_parse(name, &app, NULL)) {
            sweep_app(sweep, path, app);
        }
    }
}

static void sweep_layout(Sweep *sweep, const FsAccess *access, const LogLayout *layout)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *root = NULL;
    g_autofree char *suffix = g_strconcat("bucket-", layout->suffix, NULL);
    g_autoptr(FileSystem) fs = fs_open(access, layout->root, &root, &error);
    if (fs == NULL) {
        note(sweep, error);
        return;
    }
    sweep->fs = fs;
    sweep->root = root;
    sweep->suffix = suffix;
    descend(sweep, "", LEVEL_USER);
}

bool sweep_logs(const Pb__SweepTask *task, KerberosLogin *login, Arena *arena,
                Pb__UploadResult *result, GError **error)
{
    g_autoptr(Conf) conf = conf_load(task->conf_directory, ROLE_COMMAND, error);
    g_autoptr(RpcSecurity) security = conf != NULL ? rpc_security_new(conf, login, error) : NULL;
    if (security == NULL) {
        return false;
    }
    g_autoptr(Loop) loop = loop_new();
    Resolver *resolver = resolver_new(loop);
    Sweep sweep = {.cutoff_time = task->cutoff_time,
                   .client = client_for_command(loop, resolver, conf, security)};
    g_autoptr(GPtrArray) layouts = log_layouts_for_reading(conf);
    for (guint i = 0; i < layouts->len; i++) {
        sweep_layout(&sweep, &(FsAccess){.conf = conf, .login = login}, layouts->pdata[i]);
    }
    client_free(sweep.client);
    resolver_free(resolver);
    if (sweep.failure != NULL) {
        g_propagate_error(error, sweep.failure);
        return false;
    }
    if (sweep.deleted > 0) {
        result->report = arena_printf(
            arena, "Deleted the aggregated logs of %" G_GINT64_FORMAT " old applications",
            sweep.deleted);
    }
    return true;
}
