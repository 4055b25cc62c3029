#include "fs/tree.h"

#include "core/string_order.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    MAX_OPEN_DEPTH = 32, /* directories that one removal holds open */
    MAX_IDLE_PASSES = 3, /* over a tree that a dying process is still writing to */
};

static int open_beneath(int directory, const char *path, int flags, mode_t mode, uint64_t resolve)
{
    struct open_how how = {
        .flags = (uint64_t)flags | O_CLOEXEC,
        .mode = mode,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | resolve,
    };
    return (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
}

static int open_path(const char *root, const char *path, int flags, mode_t mode, GError **error)
{
    g_auto(Fd) top = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = top < 0 ? -1 : open_beneath(top, path, flags, mode, 0);
    if (fd < 0) {
        int cause = errno;
        g_set_error(error, WEFT_ERROR, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM,
                    "cannot open %s/%s: %s", root, path,
                    cause == ELOOP ? "it leads through a symbolic link" : g_strerror(cause));
    }
    return fd;
}

int tree_open(const char *root, const char *path, int flags, GError **error)
{
    return open_path(root, path, flags, 0, error);
}

int tree_open_owned(const char *root, const char *home, const char *path, int flags, GError **error)
{
    g_autofree char *whole = g_build_filename(home, path, NULL);
    int harmless = (flags & O_PATH) != 0 ? 0 : O_NONBLOCK | O_NOCTTY;
    g_auto(Fd) directory = tree_open(root, home, O_PATH | O_DIRECTORY, error);
    int fd = directory < 0 ? -1 : tree_open(root, whole, flags | harmless, error);
    struct stat owner;
    struct stat file;
    if (fd >= 0 && (fstat(directory, &owner) != 0 || fstat(fd, &file) != 0 ||
                    !S_ISREG(file.st_mode) || file.st_uid != owner.st_uid)) {
        close(fd);
        g_set_error(error, WEFT_ERROR, ERROR_DENIED,
                    "%s/%s is not a regular file of the user who owns %s", root, whole, home);
        return -1;
    }
    return fd;
}

static int open_parent(const char *root, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return tree_open(root, parent, O_PATH | O_DIRECTORY, error);
}

bool tree_make_directory(const char *root, const char *path, mode_t mode, GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_auto(Fd) directory = tree_open(root, ".", O_PATH | O_DIRECTORY, error);
    if (directory < 0) {
        return false;
    }
    for (char **name = names; *name != NULL; name++) {
        g_auto(Fd) parent = directory;
        bool exists = mkdirat(parent, *name, mode) == 0 || errno == EEXIST;
        directory = exists ? open_beneath(parent, *name, O_PATH | O_DIRECTORY, 0, 0) : -1;
        if (directory < 0) {
            return fail_errno(error, "cannot create %s/%s", root, path);
        }
    }
    return true;
}

bool tree_write_file(const char *root, const char *path, mode_t mode, const void *bytes,
                     size_t size, GError **error)
{
    g_auto(Fd) fd = open_path(root, path, O_WRONLY | O_CREAT | O_EXCL, mode, error);
    return fd >= 0 &&
           (fd_write_all(fd, bytes, size) || fail_errno(error, "cannot write %s/%s", root, path));
}

/* Takes over `fd`, which may be -1. */
static DIR *read_directory(int fd)
{
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    g_assert(directory != NULL || fd < 0); /* only a lack of memory is left to go wrong */
    return directory;
}

static bool is_own_name(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static const char *next_name(DIR *directory)
{
    for (struct dirent *entry = readdir(directory); entry != NULL; entry = readdir(directory)) {
        if (is_own_name(entry->d_name)) {
            return entry->d_name;
        }
    }
    return NULL;
}

char **tree_list(const char *root, const char *path, size_t limit, GError **error)
{
    DIR *directory = read_directory(tree_open(root, path, O_RDONLY | O_DIRECTORY, error));
    if (directory == NULL) {
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (const char *name; names->len < limit && (name = next_name(directory)) != NULL;) {
        g_ptr_array_add(names, g_strdup(name));
    }
    closedir(directory);
    g_ptr_array_sort(names, string_compare_indirect);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

/* One pass over a tree. What is too deep is moved to the top, for the next pass. */
typedef struct {
    int top;
    bool hoisted;
    int cause; /* errno of the first failure */
} Removal;

static bool hoist(Removal *removal, int parent, const char *name)
{
    g_autofree char *new_name = g_uuid_string_random();
    bool moved = renameat(parent, name, removal->top, new_name) == 0;
    removal->hoisted |= moved;
    return moved;
}

static void remove_entry(Removal *removal, int parent, const char *name, int depth);

static bool empty_directory(Removal *removal, int parent, const char *name, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        (status.st_mode & S_IRWXU) != S_IRWXU) {
        // If this fails, so does what needs the rights, and that is what is reported.
        G_GNUC_UNUSED int result = fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    }
    if (depth == MAX_OPEN_DEPTH) {
        return hoist(removal, parent, name);
    }
    DIR *directory =
        read_directory(open_beneath(parent, name, O_RDONLY | O_DIRECTORY, 0, RESOLVE_NO_XDEV));
    if (directory == NULL) {
        return false;
    }
    if (depth == 0) {
        removal->top = dirfd(directory);
    }
    for (const char *child; (child = next_name(directory)) != NULL;) {
        remove_entry(removal, dirfd(directory), child, depth + 1);
    }
    closedir(directory);
    return true;
}

/* One that cannot be read may yet be empty. */
static bool remove_directory(Removal *removal, int parent, const char *name, int depth)
{
    int cause = empty_directory(removal, parent, name, depth) ? 0 : errno;
    bool removed = unlinkat(parent, name, AT_REMOVEDIR) == 0;
    errno = cause != 0 ? cause : errno;
    return removed;
}

static void remove_entry(Removal *removal, int parent, const char *name, int depth)
{
    bool gone = unlinkat(parent, name, 0) == 0 ||
                (errno == EISDIR && remove_directory(removal, parent, name, depth)) ||
                errno == ENOENT;
    if (!gone && removal->cause == 0) {
        removal->cause = errno;
    }
}

static bool clear(const char *root, const char *path, bool keep_top, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!is_own_name(name)) {
        return fail(error, ERROR_INVALID, "cannot remove %s/%s: it names no entry", root, path);
    }
    g_autoptr(GError) problem = NULL;
    g_auto(Fd) parent = open_parent(root, path, &problem);
    if (parent < 0) {
        return error_code(problem) == ERROR_NOT_FOUND ||
               fail(error, ERROR_SYSTEM, "%s", problem->message);
    }
    Removal removal;
    int idle_passes = 0;
    do {
        removal = (Removal){.top = -1};
        if (!keep_top) {
            remove_entry(&removal, parent, name, 0);
        } else if (!empty_directory(&removal, parent, name, 0) && errno != ENOENT) {
            removal.cause = errno;
        }
    } while ((removal.hoisted && (removal.cause == 0 || removal.cause == ENOTEMPTY)) ||
             (removal.cause == ENOTEMPTY && ++idle_passes < MAX_IDLE_PASSES));

    errno = removal.cause;
    return removal.cause == 0 || fail_errno(error, "cannot remove all of %s/%s", root, path);
}

bool tree_remove(const char *root, const char *path, GError **error)
{
    return clear(root, path, false, error);
}

bool tree_empty(const char *root, const char *path, GError **error)
{
    return clear(root, path, true, error);
}
