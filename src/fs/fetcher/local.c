/*
 * A source on this machine. A PUBLIC one is read with the daemon's rights, at a path that a user
 * chose and can change meanwhile: so what is judged is always the very file that was opened.
 */
#include "fs/fetcher/download.h"
#include "fs/tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Walks down to the open file from the root, through no link, as anyone must be able to. */
static bool check_way_is_public(int fd, const struct stat *file, GError **error)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, error);
    if (path == NULL) {
        return false;
    }
    g_auto(Fd) here = open("/", O_PATH | O_CLOEXEC);
    struct stat status;
    for (const char *slash = path; *slash == '/' && slash[1] != '\0';) {
        if (fstat(here, &status) != 0 || (status.st_mode & S_IXOTH) == 0) {
            path[MAX(slash - path, 1)] = '\0';
            return download_refuse_as_public(path, error);
        }
        g_autofree char *name = g_strndup(slash + 1, strcspn(slash + 1, "/"));
        g_auto(Fd) parent = here;
        here = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        slash += 1 + strlen(name);
    }
    return (fstat(here, &status) == 0 && is_same_file(&status, file)) ||
           download_refuse_as_public(path, error);
}

/* Opens a file or directory. Anything else could block, or never end. */
static bool open_source(const Download *download, const char *path, Fd *fd, struct stat *status,
                        GError **error)
{
    *fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (*fd < 0 || fstat(*fd, status) != 0) {
        return fail_errno(error, "cannot open %s", path);
    }
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode)) {
        return fail(error, ERROR_INVALID, "%s is not a file or a directory", path);
    }
    return download_check_mode(download, path, status->st_mode, S_ISDIR(status->st_mode), error) &&
           (!download->request->is_public || check_way_is_public(*fd, status, error));
}

/* Copying the directory in which the copy is being made would never end. */
static bool check_is_not_the_copy(const struct stat *status, GError **error)
{
    struct stat here;
    return stat(".", &here) != 0 || !is_same_file(&here, status) ||
           fail(error, ERROR_INVALID, "it holds the node's own directory, to which it is copied");
}

static bool copy_directory(Download *download, int directory, const char *from, const char *to,
                           int depth, GError **error)
{
    g_autofree char *opened = g_strdup_printf("/proc/self/fd/%d", directory);
    g_auto(GStrv) names = tree_list(opened, ".", QUOTA_MAX_FILES, NULL);
    if (names == NULL) {
        return fail(error, ERROR_DENIED, "cannot enter %s", from);
    }
    bool ok = download_make_directory(download, to, depth, error);
    for (char **name = names; ok && *name != NULL; name++) {
        g_autofree char *source = g_build_filename(from, *name, NULL);
        g_autofree char *copy = g_build_filename(to, *name, NULL);
        struct stat status;
        g_auto(Fd) fd = -1;
        ok = open_source(download, source, &fd, &status, error) &&
             check_is_not_the_copy(&status, error) &&
             (S_ISDIR(status.st_mode)
                  ? copy_directory(download, fd, source, copy, depth + 1, error)
                  : download_copy_file(download, fd, status.st_size, copy, error));
    }
    return ok;
}

bool download_local(Download *download, const char *path, GError **error)
{
    struct stat status;
    g_auto(Fd) fd = -1;
    return open_source(download, path, &fd, &status, error) &&
           download_check_time(download, stat_modified_ms(&status), error) &&
           (S_ISDIR(status.st_mode) ? copy_directory(download, fd, path, download->name, 0, error)
                                    : download_place_file(download, fd, status.st_size, error));
}
