/* Chooses the back end, and does once what each of them would have to do. */
#include "auth/kerberos.h"
#include "fs/backend.h"
#include "fs/location.h"
#include "fs/settings.h"
#include "fs/shell/shell.h"
#include "os/clock.h"

#include <string.h>

static const char *default_user(void)
{
    const char *name = g_getenv("HADOOP_USER_NAME");
    return name != NULL && *name != '\0' ? name : g_get_user_name();
}

static const FsMethods *methods_of(const char *scheme)
{
    if (g_str_equal(scheme, "file")) {
        return &LOCAL_METHODS;
    }
    return g_str_equal(scheme, "hdfs") ? &HDFS_METHODS : &SHELL_METHODS;
}

FileSystem *fs_open(const FsAccess *access, const char *url, char **path, GError **error)
{
    FsAccess whole = *access;
    whole.user = whole.user != NULL ? whole.user : default_user();
    whole.scratch = whole.scratch != NULL ? whole.scratch : g_get_tmp_dir();
    g_autoptr(Arena) arena = arena_new();
    Location location;
    mode_t umask;
    if (!location_parse(whole.conf, whole.user, url, arena, &location, error) ||
        !fs_settings_umask(whole.conf, &umask, error)) {
        return NULL;
    }
    const FsMethods *methods = methods_of(location.scheme);
    g_autoptr(FileSystem) fs = g_malloc0(methods->size);
    *fs = (FileSystem){
        .methods = methods,
        .access = whole,
        .root = g_strconcat(location.scheme, "://", location.authority, NULL),
        .umask = umask,
    };
    if (whole.login != NULL) {
        kerberos_login_ref(whole.login);
    }
    if (methods->start != NULL && !methods->start(fs, location.authority, error)) {
        g_prefix_error(error, "%s: ", url);
        return NULL;
    }
    *path = g_strdup(location.path);
    return g_steal_pointer(&fs);
}

void fs_free(FileSystem *fs)
{
    if (fs == NULL) {
        return;
    }
    if (fs->methods->stop != NULL) {
        fs->methods->stop(fs);
    }
    shell_clean_up(fs);
    kerberos_login_unref(fs->access.login);
    g_free(fs->tree_copy);
    g_free(fs->expected_tree);
    g_free(fs->root);
    g_free(fs);
}

void fs_limit_time(FileSystem *fs, int64_t ms)
{
    fs->deadline = clock_boot_ms() + ms;
}

const char *fs_root(const FileSystem *fs)
{
    return fs->root;
}

bool fs_is_local(const FileSystem *fs)
{
    return fs->methods == &LOCAL_METHODS;
}

static bool check_path(const char *path, GError **error)
{
    return *path == '/' || fail(error, ERROR_INVALID, "the path is not absolute");
}

/* Passes `ok` on, and if it is false says what was being done. */
static bool conclude(bool ok, const char *verb, const FileSystem *fs, const char *path,
                     GError **error)
{
    if (!ok) {
        g_prefix_error(error, "cannot %s %s%s: ", verb, fs->root, path);
    }
    return ok;
}

FsStatus *fs_stat(FileSystem *fs, const char *path, Arena *arena, GError **error)
{
    FsStatus *status = arena_array(arena, FsStatus, 1);
    bool ok = check_path(path, error) && fs->methods->stat(fs, path, arena, status, error);
    g_autofree char *name = g_path_get_basename(path);
    status->name = arena_strdup(arena, name);
    return conclude(ok, "examine", fs, path, error) ? status : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(FsStatus *const *)a)->name, (*(FsStatus *const *)b)->name);
}

/* Callers make local paths of these names, and a server could send any. */
static bool check_entries(const GPtrArray *entries, GError **error)
{
    for (guint i = 0; i < entries->len; i++) {
        const char *name = ((const FsStatus *)entries->pdata[i])->name;
        if (*name == '\0' || strchr(name, '/') != NULL || g_str_equal(name, ".") ||
            g_str_equal(name, "..")) {
            return fail(error, ERROR_INVALID, "it has an entry called \"%s\"", name);
        }
    }
    return entries->len <= FS_MAX_ENTRIES ||
           fail(error, ERROR_LIMIT, "it has more than %d entries", FS_MAX_ENTRIES);
}

FsStatus **fs_list(FileSystem *fs, const char *path, Arena *arena, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    bool ok = check_path(path, error) && fs->methods->list(fs, path, arena, entries, error) &&
              check_entries(entries, error);
    if (!conclude(ok, "list", fs, path, error)) {
        return NULL;
    }
    g_ptr_array_sort(entries, compare_names);
    g_ptr_array_add(entries, NULL);
    return arena_memdup(arena, entries->pdata, entries->len * sizeof *entries->pdata);
}

bool fs_make_directory(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    bool ok =
        check_path(path, error) && fs->methods->make_directory(fs, path, mode & ~fs->umask, error);
    return conclude(ok, "make the directory", fs, path, error);
}

bool fs_rename(FileSystem *fs, const char *from, const char *to, GError **error)
{
    bool ok = check_path(from, error) && check_path(to, error) &&
              fs->methods->rename(fs, from, to, error);
    return conclude(ok, "rename", fs, from, error);
}

bool fs_delete(FileSystem *fs, const char *path, GError **error)
{
    bool ok = check_path(path, error) &&
              (path[strspn(path, "/")] != '\0' || fail(error, ERROR_INVALID, "it is the root")) &&
              fs->methods->delete (fs, path, error);
    return conclude(ok, "delete", fs, path, error);
}

bool fs_chmod(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    bool ok = check_path(path, error) && fs->methods->chmod(fs, path, mode, error);
    return conclude(ok, "set the permissions of", fs, path, error);
}

bool fs_chown(FileSystem *fs, const char *path, const char *owner, const char *group,
              GError **error)
{
    bool ok = check_path(path, error) && ((owner == NULL && group == NULL) ||
                                          fs->methods->chown(fs, path, owner, group, error));
    return conclude(ok, "set the owner of", fs, path, error);
}

void fs_expect_tree(FileSystem *fs, const char *path)
{
    g_clear_pointer(&fs->tree_copy, g_free);
    g_free(fs->expected_tree);
    fs->expected_tree = g_strdup(path);
}

FsReader *fs_reader_open(FileSystem *fs, const char *path, GError **error)
{
    FsReader *reader = check_path(path, error) ? fs->methods->open(fs, path, error) : NULL;
    if (conclude(reader != NULL, "open", fs, path, error)) {
        reader->url = g_strconcat(fs->root, path, NULL);
    }
    return reader;
}

void fs_reader_free(FsReader *reader)
{
    if (reader != NULL) {
        g_free(reader->url);
        reader->free(reader);
    }
}

int64_t fs_reader_size(const FsReader *reader)
{
    return reader->size;
}

void fs_reader_seek(FsReader *reader, int64_t offset)
{
    g_assert(offset >= 0);
    reader->offset = offset;
}

ssize_t fs_read(FsReader *reader, void *bytes, size_t size, GError **error)
{
    size = MIN(size, (uint64_t)MAX(reader->size - reader->offset, 0));
    for (size_t done = 0; done < size;) {
        ssize_t count =
            reader->read(reader, reader->offset, (char *)bytes + done, size - done, error);
        if (count < 0) {
            g_prefix_error(error, "cannot read %s: ", reader->url);
            return -1;
        }
        reader->offset += count;
        done += (size_t)count;
    }
    return (ssize_t)size;
}

FsWriter *fs_writer_create(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    FsWriter *writer =
        check_path(path, error) ? fs->methods->create(fs, path, mode & ~fs->umask, error) : NULL;
    if (conclude(writer != NULL, "create", fs, path, error)) {
        writer->url = g_strconcat(fs->root, path, NULL);
    }
    return writer;
}

void fs_writer_free(FsWriter *writer)
{
    if (writer != NULL) {
        g_free(writer->url);
        writer->free(writer);
    }
}

static bool conclude_write(bool ok, const FsWriter *writer, GError **error)
{
    if (!ok) {
        g_prefix_error(error, "cannot write %s: ", writer->url);
    }
    return ok;
}

bool fs_write(FsWriter *writer, const void *bytes, size_t size, GError **error)
{
    return size == 0 || conclude_write(writer->write(writer, bytes, size, error), writer, error);
}

bool fs_writer_finish(FsWriter *writer, GError **error)
{
    return conclude_write(writer->finish(writer, error), writer, error);
}
