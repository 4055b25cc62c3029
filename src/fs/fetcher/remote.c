/* A source on HDFS, or on any file system that the operator's `hadoop fs` knows. */
#include "auth/credentials.h"
#include "fs/fetcher/download.h"
#include "fs/filesystem.h"
#include "os/fd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define SPOOL_NAME ".spool" /* which is no archive's */

enum {
    CHUNK_BYTES = 1024 * 1024
};

typedef struct {
    Download *download;
    FileSystem *fs;
    char *chunk;
} Transfer;

static bool check_ancestors_are_public(FileSystem *fs, const char *source, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    char *path = arena_strdup(arena, source);
    while (strcmp(path, "/") != 0) {
        char *slash = strrchr(path, '/');
        slash[slash == path] = '\0';
        const FsStatus *status = fs_stat(fs, path, arena, error);
        if (status == NULL) {
            return false;
        }
        if ((status->mode & S_IXOTH) == 0) {
            return download_refuse_as_public(path, error);
        }
    }
    return true;
}

static bool pour(const Transfer *transfer, FsReader *reader, int fd, const char *to, GError **error)
{
    ssize_t count;
    while ((count = fs_read(reader, transfer->chunk, CHUNK_BYTES, error)) > 0) {
        if (!fd_write_all(fd, transfer->chunk, (size_t)count)) {
            return fail_errno(error, "cannot write %s", to);
        }
    }
    return count == 0;
}

static bool copy_file(const Transfer *transfer, const char *from, const char *to, GError **error)
{
    g_autoptr(FsReader) reader = fs_reader_open(transfer->fs, from, error);
    if (reader == NULL) {
        return false;
    }
    g_auto(Fd) fd = download_create_file(transfer->download, to, fs_reader_size(reader), error);
    return fd >= 0 && pour(transfer, reader, fd, to, error);
}

static bool copy_directory(const Transfer *transfer, const char *from, const char *to, int depth,
                           GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    FsStatus **entries = fs_list(transfer->fs, from, arena, error);
    bool ok = entries != NULL && download_make_directory(transfer->download, to, depth, error);
    for (; ok && *entries != NULL; entries++) {
        const FsStatus *entry = *entries;
        g_autofree char *source = g_build_filename(from, entry->name, NULL);
        g_autofree char *copy = g_build_filename(to, entry->name, NULL);
        ok = download_check_mode(transfer->download, source, entry->mode, entry->is_directory,
                                 error) &&
             (entry->is_directory ? copy_directory(transfer, source, copy, depth + 1, error)
                                  : copy_file(transfer, source, copy, error));
    }
    return ok;
}

/* A zip is read from its end, so an archive first goes whole to a file that has no name. */
static bool unpack_file(const Transfer *transfer, const char *from, GError **error)
{
    g_autoptr(FsReader) reader = fs_reader_open(transfer->fs, from, error);
    if (reader == NULL || !quota_charge(&(Quota){0}, 1, fs_reader_size(reader), error)) {
        return false;
    }
    g_auto(Fd) spool = open(SPOOL_NAME, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (spool < 0 || unlink(SPOOL_NAME) != 0) {
        return fail_errno(error, "cannot create a temporary file");
    }
    return pour(transfer, reader, spool, transfer->download->name, error) &&
           (lseek(spool, 0, SEEK_SET) == 0 || fail_errno(error, "cannot read a temporary file")) &&
           download_place_file(transfer->download, spool, fs_reader_size(reader), error);
}

static bool copy_source(Download *download, FileSystem *fs, const char *path, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const FsStatus *status = fs_stat(fs, path, arena, error);
    if (status == NULL ||
        !download_check_mode(download, path, status->mode, status->is_directory, error) ||
        (download->request->is_public && !check_ancestors_are_public(fs, path, error)) ||
        !download_check_time(download, status->modified_ms, error)) {
        return false;
    }
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    const Transfer transfer = {download, fs, chunk};
    if (status->is_directory) {
        fs_expect_tree(fs, path);
        return copy_directory(&transfer, path, download->name, 0, error);
    }
    return download_unpacks(download) ? unpack_file(&transfer, path, error)
                                      : copy_file(&transfer, path, download->name, error);
}

static const Pb__Credentials *read_credentials(Arena *arena, GError **error)
{
    struct stat status;
    Blob bytes = {0};
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        bytes.data = arena_array(arena, uint8_t, (size_t)status.st_size);
        bytes.len = (size_t)MAX(pread(STDIN_FILENO, bytes.data, (size_t)status.st_size, 0), 0);
    }
    return credentials_decode(arena, bytes, error);
}

bool download_remote(Download *download, const FetchOrder *order, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Conf) conf = fs_import_settings(order->settings, error);
    g_autofree char *here = g_get_current_dir();
    FsAccess access = {
        .conf = conf,
        .user = order->user[0] != '\0' ? order->user : NULL,
        .credentials = conf != NULL ? read_credentials(arena, error) : NULL,
        .scratch = here, /* so that it is cleared away if this process is killed */
    };
    if (access.credentials == NULL) {
        return false;
    }
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = fs_open(&access, order->request.source, &path, error);
    return fs != NULL && (fs_is_local(fs) ? download_local(download, path, error)
                                          : copy_source(download, fs, path, error));
}
