#include "nm/aggregation/uploader/remote.h"

#include "logs/layout.h"
#include "os/clock.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct RemoteFile {
    const Pb__SendTask *task;
    Arena *arena;
    FileSystem *fs;
    char *directory;
    char *node;      /* the name of its file, if that is not dated */
    char *temporary; /* while there may be such a file */
    FsWriter *output;
    LogWriter *writer;
    /* Once it is finished. */
    GArray *earlier; /* the times of this node's other files, the oldest first */
    char *path;
};

/* Leaves *status NULL if there is nothing at `path`. */
static bool look_up(FileSystem *fs, const char *path, Arena *arena, const FsStatus **status,
                    GError **error)
{
    g_autoptr(GError) failure = NULL;
    *status = fs_stat(fs, path, arena, &failure);
    if (*status == NULL && error_code(failure) != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return true;
}

/* Whatever the umask is. */
static bool make_directory(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    return fs_make_directory(fs, path, mode, error) && fs_chmod(fs, path, mode, error);
}

/* A chmod by one who is not in the group would clear the set-group-id bit that it inherits. */
static bool make_local_directory(const char *path, GError **error)
{
    mode_t usual = umask(0);
    bool made = mkdir(path, LOG_DIRECTORY_MODE) == 0 || errno == EEXIST;
    umask(usual);
    return made || fail_errno(error, "cannot create %s", path);
}

/*
 * All below the root takes its group, by which the history server reads and deletes. HDFS does that
 * unasked. Locally, without the set-group-id bit, it would be a group that other tenants may share.
 */
static bool give_to_group(FileSystem *fs, const char *path, const char *group, GError **error)
{
    if (group != NULL) {
        return fs_chown(fs, path, NULL, group, error);
    }
    const struct group *own = getgrgid(getegid());
    if (own != NULL) {
        fs_chown(fs, path, NULL, own->gr_name, NULL); /* the file system may not know of it */
    }
    return true;
}

bool remote_make_root(const FsAccess *access, const char *url, const char *group, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = fs_open(access, url, &path, error);
    const FsStatus *status;
    if (fs == NULL || !look_up(fs, path, arena, &status, error)) {
        return false;
    }
    if (status != NULL) {
        return status->is_directory ||
               fail(error, ERROR_INVALID, "%s%s is not a directory", fs_root(fs), path);
    }
    mode_t mode = LOG_ROOT_MODE | (fs_is_local(fs) ? S_ISGID : 0);
    return make_directory(fs, path, mode, error) && give_to_group(fs, path, group, error);
}

bool remote_has_file(const FsAccess *access, const Pb__SendTask *task, const char *name,
                     bool *exists, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *directory = NULL;
    g_autoptr(FileSystem) fs = fs_open(access, task->directory, &directory, error);
    const FsStatus *status = NULL;
    bool is_known = fs != NULL && look_up(fs, arena_printf(arena, "%s/%s", directory, name), arena,
                                          &status, error);
    *exists = status != NULL;
    return is_known;
}

static bool make_below(RemoteFile *file, const char *root, const char *path, GError **error)
{
    const FsStatus *status;
    if (strlen(path) <= strlen(root)) {
        return fs_stat(file->fs, root, file->arena, error) != NULL; /* not for a user to make */
    }
    if (!look_up(file->fs, path, file->arena, &status, error)) {
        return false;
    }
    if (status != NULL) {
        return !status->is_directory || status->mode == LOG_DIRECTORY_MODE ||
               fs_chmod(file->fs, path, LOG_DIRECTORY_MODE, error);
    }
    g_autofree char *parent = g_path_get_dirname(path);
    return make_below(file, root, parent, error) &&
           (fs_is_local(file->fs) ? make_local_directory(path, error)
                                  : make_directory(file->fs, path, LOG_DIRECTORY_MODE, error));
}

static bool take_bytes(void *output, const void *bytes, size_t size, GError **error)
{
    return fs_write(output, bytes, size, error);
}

static bool begin_file(RemoteFile *file, GError **error)
{
    const Pb__SendTask *task = file->task;
    file->temporary = g_strconcat(file->directory, "/", file->node, LOG_TEMPORARY_SUFFIX, NULL);
    file->output = fs_writer_create(file->fs, file->temporary, LOG_FILE_MODE, error);
    if (file->output != NULL) {
        LogOwner owner = {task->user, task->view_acl, task->modify_acl};
        file->writer = log_writer_new(take_bytes, file->output, &owner, task->compress, error);
    }
    return file->writer != NULL;
}

RemoteFile *remote_file_new(const FsAccess *access, const char *root, const Pb__SendTask *task,
                            GError **error)
{
    g_autoptr(RemoteFile) file = g_new(RemoteFile, 1);
    *file = (RemoteFile){
        .task = task,
        .arena = arena_new(),
        .node = log_layout_node_file(task->host, task->port, 0),
    };
    g_autofree char *root_path = NULL;
    g_autoptr(FileSystem) of_root = fs_open(access, root, &root_path, error);
    bool begun = of_root != NULL &&
                 (file->fs = fs_open(access, task->directory, &file->directory, error)) != NULL &&
                 make_below(file, root_path, file->directory, error) && begin_file(file, error);
    return begun ? g_steal_pointer(&file) : NULL;
}

void remote_file_free(RemoteFile *file)
{
    g_clear_pointer(&file->writer, log_writer_free);
    fs_writer_free(file->output);
    if (file->temporary != NULL) {
        fs_delete(file->fs, file->temporary, NULL);
    }
    fs_free(file->fs);
    g_clear_pointer(&file->earlier, g_array_unref);
    g_free(file->path);
    g_free(file->temporary);
    g_free(file->node);
    g_free(file->directory);
    arena_free(file->arena);
    g_free(file);
}

LogWriter *remote_file_writer(const RemoteFile *file)
{
    return file->writer;
}

/* The time in the name of one of this node's files: 0 if it has none, -1 for any other file. */
static int64_t date_of(const RemoteFile *file, const char *name)
{
    if (!g_str_has_prefix(name, file->node)) {
        return -1;
    }
    const char *rest = name + strlen(file->node);
    gint64 time = rest[0] == '\0' ? 0 : -1;
    if (rest[0] == '_') {
        g_ascii_string_to_signed(rest + 1, 10, 1, INT64_MAX - 1, &time, NULL);
    }
    return time;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static GArray *list_earlier(RemoteFile *file, GError **error)
{
    FsStatus **entries = fs_list(file->fs, file->directory, file->arena, error);
    if (entries == NULL) {
        return NULL;
    }
    GArray *times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (; *entries != NULL; entries++) {
        int64_t time = date_of(file, (*entries)->name);
        g_array_append_vals(times, &time, time >= 0);
    }
    g_array_sort(times, compare_times);
    return times;
}

static char *path_at(const RemoteFile *file, int64_t time)
{
    g_autofree char *name = log_layout_node_file(file->task->host, file->task->port, time);
    return g_build_filename(file->directory, name, NULL);
}

const char *remote_file_finish(RemoteFile *file, GError **error)
{
    if (!log_writer_finish(file->writer, error) || !fs_writer_finish(file->output, error) ||
        !fs_chmod(file->fs, file->temporary, LOG_FILE_MODE, error) ||
        (file->earlier = list_earlier(file, error)) == NULL) {
        return NULL;
    }
    int64_t now = clock_wall_ms();
    int64_t time = file->task->dated ? now : 0;
    if (file->earlier->len > 0) { /* a node that was stopped has uploaded before */
        time = MAX(now, g_array_index(file->earlier, int64_t, file->earlier->len - 1) + 1);
    }
    file->path = path_at(file, time);
    return strrchr(file->path, '/') + 1;
}

/* What cannot be removed now goes after a later upload. */
static void remove_oldest(RemoteFile *file)
{
    for (int64_t i = 0; i < (int64_t)file->earlier->len + 1 - file->task->max_files; i++) {
        g_autofree char *path = path_at(file, g_array_index(file->earlier, int64_t, i));
        fs_delete(file->fs, path, NULL);
    }
}

char *remote_file_publish(RemoteFile *file, GError **error)
{
    if (!fs_rename(file->fs, file->temporary, file->path, error)) {
        return NULL;
    }
    g_clear_pointer(&file->temporary, g_free);
    if (file->task->has_max_files) {
        remove_oldest(file);
    }
    return g_strconcat(fs_root(file->fs), file->path, NULL);
}
