/*
 * file://, with the rights of this process. Hadoop's own keeps the checksums of NAME in .NAME.crc,
 * hides those from a listing, and refuses a file that no longer matches: so they are hidden here
 * too, and removed when their file is replaced.
 */
#include "fs/backend.h"
#include "fs/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    ACCOUNT_BUFFER_SIZE = 256 * 1024, /* a group's entry lists all its members */
};

typedef struct {
    FsReader base;
    int fd;
} LocalReader;

typedef struct {
    FsWriter base;
    FILE *file;
} LocalWriter;

static bool fail_locally(GError **error)
{
    ErrorCode code = errno == ENOENT || errno == ENOTDIR ? ERROR_NOT_FOUND
                     : errno == EACCES || errno == EPERM ? ERROR_DENIED
                                                         : ERROR_SYSTEM;
    return fail(error, code, "%s", g_strerror(errno));
}

static void describe(const struct stat *file, Arena *arena, FsStatus *status)
{
    g_autofree char *buffer = g_malloc(ACCOUNT_BUFFER_SIZE);
    struct passwd user_entry, *user = NULL;
    getpwuid_r(file->st_uid, &user_entry, buffer, ACCOUNT_BUFFER_SIZE, &user);
    status->owner =
        user != NULL ? arena_strdup(arena, user->pw_name) : arena_printf(arena, "%u", file->st_uid);
    struct group group_entry, *group = NULL;
    getgrgid_r(file->st_gid, &group_entry, buffer, ACCOUNT_BUFFER_SIZE, &group);
    status->group = group != NULL ? arena_strdup(arena, group->gr_name)
                                  : arena_printf(arena, "%u", file->st_gid);
    status->is_directory = S_ISDIR(file->st_mode);
    status->size = status->is_directory ? 0 : file->st_size;
    status->modified_ms = stat_modified_ms(file);
    status->mode = file->st_mode & 01777;
}

static bool local_stat(G_GNUC_UNUSED FileSystem *fs, const char *path, Arena *arena,
                       FsStatus *status, GError **error)
{
    struct stat file;
    if (stat(path, &file) != 0) {
        return fail_locally(error);
    }
    describe(&file, arena, status);
    return true;
}

static bool is_hidden(const char *name)
{
    return g_str_equal(name, ".") || g_str_equal(name, "..") ||
           (*name == '.' && g_str_has_suffix(name, ".crc"));
}

static bool local_list(G_GNUC_UNUSED FileSystem *fs, const char *path, Arena *arena,
                       GPtrArray *entries, GError **error)
{
    DIR *directory = opendir(path);
    if (directory == NULL) {
        return errno == ENOTDIR ? fail(error, ERROR_INVALID, "it is not a directory")
                                : fail_locally(error);
    }
    bool ok = true;
    for (const struct dirent *entry;
         ok && entries->len <= FS_MAX_ENTRIES && (entry = readdir(directory)) != NULL;) {
        struct stat file;
        if (is_hidden(entry->d_name)) {
            continue;
        }
        if (fstatat(dirfd(directory), entry->d_name, &file, 0) != 0) {
            ok = errno == ENOENT || fail_locally(error);
            continue;
        }
        FsStatus *status = arena_array(arena, FsStatus, 1);
        status->name = arena_strdup(arena, entry->d_name);
        describe(&file, arena, status);
        g_ptr_array_add(entries, status);
    }
    closedir(directory);
    return ok;
}

static bool local_chmod(G_GNUC_UNUSED FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    return chmod(path, mode) == 0 || fail_locally(error);
}

static bool make_parents(const FileSystem *fs, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, (int)(0777 & ~fs->umask) | 0700) == 0 ||
           fail_locally(error);
}

static bool local_make_directory(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    if (!make_parents(fs, path, error)) {
        return false;
    }
    if (mkdir(path, mode) == 0) {
        return local_chmod(fs, path, mode, error); /* the process has a umask of its own */
    }
    return (errno == EEXIST && g_file_test(path, G_FILE_TEST_IS_DIR)) || fail_locally(error);
}

static void remove_checksums(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *checksums = g_strdup_printf("%s/.%s.crc", parent, name);
    unlink(checksums);
}

static bool sync_parent(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_auto(Fd) fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* One may be allowed to write a directory and not to read it, and not all can be synced. */
    return fd < 0 || fsync(fd) == 0 || errno == EINVAL || fail_locally(error);
}

static bool local_rename(G_GNUC_UNUSED FileSystem *fs, const char *from, const char *to,
                         GError **error)
{
    if (rename(from, to) != 0) {
        return fail_locally(error);
    }
    remove_checksums(from);
    remove_checksums(to);
    return sync_parent(to, error);
}

static bool local_delete(G_GNUC_UNUSED FileSystem *fs, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    if (access(parent, F_OK) != 0) {
        return errno == ENOENT || fail_locally(error);
    }
    if (!tree_remove(parent, name, error)) {
        return false;
    }
    remove_checksums(path);
    return true;
}

static bool local_chown(G_GNUC_UNUSED FileSystem *fs, const char *path, const char *owner,
                        const char *group, GError **error)
{
    g_autofree char *buffer = g_malloc(ACCOUNT_BUFFER_SIZE);
    struct passwd user_entry = {.pw_uid = (uid_t)-1}, *user = &user_entry;
    struct group group_entry = {.gr_gid = (gid_t)-1}, *found = &group_entry;
    if (owner != NULL) {
        getpwnam_r(owner, &user_entry, buffer, ACCOUNT_BUFFER_SIZE, &user);
    }
    if (group != NULL) {
        getgrnam_r(group, &group_entry, buffer, ACCOUNT_BUFFER_SIZE, &found);
    }
    if (user == NULL || found == NULL) {
        return fail(error, ERROR_INVALID, "this machine has no %s %s",
                    user == NULL ? "user" : "group", user == NULL ? owner : group);
    }
    return chown(path, user->pw_uid, found->gr_gid) == 0 || fail_locally(error);
}

static ssize_t reader_read(FsReader *base, int64_t offset, void *bytes, size_t size, GError **error)
{
    ssize_t count = TEMP_FAILURE_RETRY(pread(((LocalReader *)base)->fd, bytes, size, offset));
    bool ok = count > 0 || (count == 0 ? fail(error, ERROR_FAILED, "it has become shorter")
                                       : fail_locally(error));
    return ok ? count : -1;
}

static void reader_free(FsReader *base)
{
    close(((LocalReader *)base)->fd);
    g_free(base);
}

static bool measure(int fd, int64_t *size, GError **error)
{
    struct stat file;
    if (fstat(fd, &file) != 0) {
        return fail_locally(error);
    }
    *size = file.st_size;
    return S_ISREG(file.st_mode) || fail(error, ERROR_INVALID, "it is not a file");
}

FsReader *local_reader_open(const char *path, GError **error)
{
    /* Without O_NONBLOCK, a named pipe would hold the call for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        fail_locally(error);
        return NULL;
    }
    LocalReader *reader = g_new(LocalReader, 1);
    *reader = (LocalReader){{.read = reader_read, .free = reader_free}, fd};
    g_autoptr(FsReader) base = &reader->base;
    return measure(fd, &base->size, error) ? g_steal_pointer(&base) : NULL;
}

static FsReader *local_open(G_GNUC_UNUSED FileSystem *fs, const char *path, GError **error)
{
    return local_reader_open(path, error);
}

static bool writer_write(FsWriter *base, const void *bytes, size_t size, GError **error)
{
    return fwrite(bytes, size, 1, ((LocalWriter *)base)->file) == 1 || fail_locally(error);
}

static bool writer_finish(FsWriter *base, GError **error)
{
    FILE *file = ((LocalWriter *)base)->file;
    return (fflush(file) == 0 && fsync(fileno(file)) == 0) || fail_locally(error);
}

static void writer_free(FsWriter *base)
{
    fclose(((LocalWriter *)base)->file);
    g_free(base);
}

FsWriter *local_writer_create(const char *path, mode_t mode, GError **error)
{
    unlink(path); /* so that nothing is written through a link that someone has left there */
    remove_checksums(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    FILE *file = fd >= 0 && fchmod(fd, mode) == 0 ? fdopen(fd, "w") : NULL;
    if (file == NULL) {
        fail_locally(error);
        if (fd >= 0) {
            close(fd);
        }
        return NULL;
    }
    LocalWriter *writer = g_new(LocalWriter, 1);
    *writer =
        (LocalWriter){{.write = writer_write, .finish = writer_finish, .free = writer_free}, file};
    return &writer->base;
}

static FsWriter *local_create(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    return make_parents(fs, path, error) ? local_writer_create(path, mode, error) : NULL;
}

const FsMethods LOCAL_METHODS = {
    .size = sizeof(FileSystem),
    .stat = local_stat,
    .list = local_list,
    .make_directory = local_make_directory,
    .rename = local_rename,
    .delete = local_delete,
    .chmod = local_chmod,
    .chown = local_chown,
    .open = local_open,
    .create = local_create,
};
