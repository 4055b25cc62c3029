#include "fs/fetcher/download.h"

#include "os/fd.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

bool download_check_time(const Download *download, int64_t modified_ms, GError **error)
{
    return modified_ms == download->request->modified_ms ||
           fail(error, ERROR_INVALID,
                "it changed on src filesystem: its time stamp is %" G_GINT64_FORMAT
                ", and the application expects %" G_GINT64_FORMAT,
                modified_ms, download->request->modified_ms);
}

bool download_refuse_as_public(const char *path, GError **error)
{
    return fail(error, ERROR_DENIED,
                "it is not publicly accessible, so it cannot be PUBLIC: others may not use %s",
                path);
}

bool download_check_mode(const Download *download, const char *path, mode_t mode, bool is_directory,
                         GError **error)
{
    mode_t for_others = is_directory ? S_IROTH | S_IXOTH : S_IROTH;
    return !download->request->is_public || (mode & for_others) == for_others ||
           download_refuse_as_public(path, error);
}

static bool make_directory(const char *path, GError **error)
{
    return mkdir(path, LOCAL_DIRECTORY_MODE) == 0 || fail_errno(error, "cannot create %s", path);
}

bool download_make_directory(Download *download, const char *path, int depth, GError **error)
{
    if (depth == DOWNLOAD_MAX_DEPTH) {
        return fail(error, ERROR_LIMIT, "it is more than %d directories deep", DOWNLOAD_MAX_DEPTH);
    }
    return quota_charge(&download->quota, 1, 0, error) && make_directory(path, error);
}

int download_create_file(Download *download, const char *path, int64_t size, GError **error)
{
    if (!quota_charge(&download->quota, 1, size, error)) {
        return -1;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, LOCAL_FILE_MODE);
    if (fd < 0) {
        error_set_errno(error, "cannot create %s", path);
    }
    return fd;
}

bool download_copy_file(Download *download, int from, int64_t size, const char *to, GError **error)
{
    g_auto(Fd) fd = download_create_file(download, to, size, error);
    for (off_t offset = 0; fd >= 0 && offset < size;) {
        ssize_t sent = sendfile(fd, from, &offset, (size_t)(size - offset));
        if (sent <= 0) {
            return sent < 0 ? fail_errno(error, "cannot copy %s", to)
                            : fail(error, ERROR_INVALID, "%s shrank while it was copied", to);
        }
    }
    return fd >= 0;
}

static bool unpack_matching(Download *download, int fd, GError **error)
{
    const char *pattern = download->request->pattern;
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", pattern[0] != '\0' ? pattern : ".*");
    g_autoptr(GRegex) only = g_regex_new(whole, G_REGEX_RAW, 0, error);
    return only != NULL && unpack(fd, PACKED_JAR, only, &download->quota, error);
}

bool download_unpacks(const Download *download)
{
    return download->request->kind != FETCH_FILE && packing_of(download->name) != PACKED_NONE;
}

bool download_place_file(Download *download, int from, int64_t size, GError **error)
{
    const char *name = download->name;
    if (!download_unpacks(download)) {
        return download_copy_file(download, from, size, name, error);
    }
    if (!make_directory(name, error)) {
        return false;
    }
    if (chdir(name) != 0) {
        return fail_errno(error, "cannot enter %s", name);
    }
    if (download->request->kind == FETCH_PATTERN && packing_of(name) == PACKED_JAR) {
        return download_copy_file(download, from, size, name, error) &&
               unpack_matching(download, from, error);
    }
    return unpack(from, packing_of(name), NULL, &download->quota, error);
}
