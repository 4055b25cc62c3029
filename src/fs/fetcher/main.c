/* weft-fetch: does one download, as fs/fetch.h describes. It ends with the daemon. */
#include "fs/fetch.h"
#include "fs/fetcher/unpack.h"
#include "fs/tree.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

enum {
    MAX_DEPTH = 100 /* of a directory that is copied; its links are followed, and may loop */
};

typedef struct {
    const FetchRequest *request;
    Quota quota;
} Download;

static bool fail_not_public(const char *path, GError **error)
{
    return fail(error, ERROR_DENIED,
                "it is not publicly accessible, so it cannot be PUBLIC: others may not use %s",
                path);
}

/* The ancestors that count are those of the file itself, wherever a link to it lies. */
static bool check_ancestors_are_public(const char *source, GError **error)
{
    char path[PATH_MAX];
    if (realpath(source, path) == NULL) {
        return fail_errno(error, "cannot resolve %s", source);
    }
    for (char *slash = strrchr(path, '/'); slash > path; slash = strrchr(path, '/')) {
        *slash = '\0';
        struct stat status;
        if (stat(path, &status) != 0 || (status.st_mode & S_IXOTH) == 0) {
            return fail_not_public(path, error);
        }
    }
    return true;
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
    mode_t for_others = S_ISDIR(status->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    if (!download->request->is_public) {
        return true;
    }
    return (status->st_mode & for_others) == for_others ? check_ancestors_are_public(path, error)
                                                        : fail_not_public(path, error);
}

static bool check_time(const FetchRequest *request, const struct stat *status, GError **error)
{
    int64_t modified_ms = status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
    return modified_ms == request->modified_ms ||
           fail(error, ERROR_INVALID,
                "it changed on src filesystem: its time stamp is %" G_GINT64_FORMAT
                ", and the application expects %" G_GINT64_FORMAT,
                modified_ms, request->modified_ms);
}

static bool copy_file(Download *download, int from, off_t size, const char *to, GError **error)
{
    if (!quota_charge(&download->quota, 1, size, error)) {
        return false;
    }
    g_auto(Fd) fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, LOCAL_FILE_MODE);
    if (fd < 0) {
        return fail_errno(error, "cannot create %s", to);
    }
    for (off_t offset = 0; offset < size;) {
        ssize_t sent = sendfile(fd, from, &offset, (size_t)(size - offset));
        if (sent <= 0) {
            return sent < 0 ? fail_errno(error, "cannot copy %s", to)
                            : fail(error, ERROR_INVALID, "%s shrank while it was copied", to);
        }
    }
    return true;
}

static bool make_directory(const char *path, GError **error)
{
    return mkdir(path, LOCAL_DIRECTORY_MODE) == 0 || fail_errno(error, "cannot create %s", path);
}

static bool enter_new_directory(const char *path, GError **error)
{
    return make_directory(path, error) &&
           (chdir(path) == 0 || fail_errno(error, "cannot enter %s", path));
}

/* Copying the directory in which the copy is being made would never end. */
static bool check_is_not_the_copy(const struct stat *status, GError **error)
{
    struct stat here;
    return stat(".", &here) != 0 || here.st_dev != status->st_dev ||
           here.st_ino != status->st_ino ||
           fail(error, ERROR_INVALID, "it holds the node's own directory, to which it is copied");
}

static bool copy_directory(Download *download, const char *from, const char *to, int depth,
                           GError **error)
{
    if (depth == MAX_DEPTH) {
        return fail(error, ERROR_LIMIT, "it is more than %d directories deep", MAX_DEPTH);
    }
    g_auto(GStrv) names = tree_list(from, ".", QUOTA_MAX_FILES, error);
    bool ok = names && quota_charge(&download->quota, 1, 0, error) && make_directory(to, error);
    for (char **name = names; ok && *name != NULL; name++) {
        g_autofree char *source = g_build_filename(from, *name, NULL);
        g_autofree char *copy = g_build_filename(to, *name, NULL);
        struct stat status;
        g_auto(Fd) fd = -1;
        ok = open_source(download, source, &fd, &status, error) &&
             check_is_not_the_copy(&status, error) &&
             (S_ISDIR(status.st_mode) ? copy_directory(download, source, copy, depth + 1, error)
                                      : copy_file(download, fd, status.st_size, copy, error));
    }
    return ok;
}

static bool unpack_matching(Download *download, int fd, GError **error)
{
    const char *pattern = download->request->pattern;
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", pattern[0] != '\0' ? pattern : ".*");
    g_autoptr(GRegex) only = g_regex_new(whole, G_REGEX_RAW, 0, error);
    return only != NULL && unpack(fd, PACKED_JAR, only, &download->quota, error);
}

/* Makes the copy in the working directory. */
static bool make_copy(Download *download, int fd, const struct stat *status, GError **error)
{
    const FetchRequest *request = download->request;
    g_autofree char *name = fetch_copy_name(request);
    if (S_ISDIR(status->st_mode)) {
        return copy_directory(download, request->source, name, 0, error);
    }
    Packing format = request->kind == FETCH_FILE ? PACKED_NONE : packing_of(name);
    if (format == PACKED_NONE) {
        return copy_file(download, fd, status->st_size, name, error);
    }
    if (!enter_new_directory(name, error)) {
        return false;
    }
    if (request->kind == FETCH_PATTERN && format == PACKED_JAR) {
        return copy_file(download, fd, status->st_size, name, error) &&
               unpack_matching(download, fd, error);
    }
    return unpack(fd, format, NULL, &download->quota, error);
}

static bool run(Download *download, const char *target, GError **error)
{
    const FetchRequest *request = download->request;
    g_autofree char *partial = g_strconcat(target, FETCH_PARTIAL_SUFFIX, NULL);
    struct stat status;
    g_auto(Fd) fd = -1;
    return open_source(download, request->source, &fd, &status, error) &&
           check_time(request, &status, error) && enter_new_directory(partial, error) &&
           make_copy(download, fd, &status, error) &&
           (rename(partial, target) == 0 || fail_errno(error, "cannot rename %s", partial));
}

int main(int argc, char **argv)
{
    FetchRequest request;
    const char *target;
    if (!fetch_parse_command(argc, argv, &request, &target)) {
        fputs("The NodeManager runs weft-fetch; it is not for use by hand.\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive gives names in the locale's encoding */
    umask(request.is_public ? 022 : 077);

    g_autoptr(GError) error = NULL;
    Download download = {.request = &request};
    if (!run(&download, target, &error)) {
        fputs(error->message, stderr);
        return EXIT_FAILURE;
    }
    printf("%" G_GINT64_FORMAT "\n", download.quota.bytes);
    return EXIT_SUCCESS;
}
