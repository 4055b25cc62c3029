#include "cli/local/place.h"

#include "cli/message.h"
#include "fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static const char LOCK[] = "lock";
static const char CLUSTER[] = "cluster";

/* The bytes of the lock file, each of which is locked while its name is true. */
enum {
    BYTE_RUNNING,
    BYTE_STARTING,
};

struct Place {
    char *root;
    char *directory;
    int lock;
};

static char *root_path(void)
{
    g_autofree char *name = g_strdup_printf("%s/weft-%u", g_get_tmp_dir(), geteuid());
    return g_canonicalize_filename(name, NULL);
}

static bool check_private(const char *root, GError **error)
{
    struct stat status;
    if (lstat(root, &status) != 0) {
        return errno == ENOENT ? fail(error, ERROR_NOT_FOUND, "%s is gone", root)
                               : fail_errno(error, "cannot examine %s", root);
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0) {
        return fail(error, ERROR_DENIED,
                    "%s is not a directory that is yours alone, so `weft local` cannot be trusted "
                    "there; remove it, or set TMPDIR",
                    root);
    }
    return true;
}

static int lock_bytes(int fd, int command, short type, off_t first, off_t count)
{
    return fcntl(fd, command, &(struct flock){.l_type = type, .l_start = first, .l_len = count});
}

static bool is_running(int lock, pid_t *pid)
{
    struct flock probe = {.l_type = F_RDLCK, .l_start = BYTE_RUNNING, .l_len = 1};
    bool running = fcntl(lock, F_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
    *pid = probe.l_pid;
    return running;
}

static bool take_lock(const char *root, int lock, GError **error)
{
    pid_t pid = 0;
    if (lock_bytes(lock, F_SETLK, F_WRLCK, BYTE_RUNNING, 2) != 0) {
        return is_running(lock, &pid)
                   ? fail(error, ERROR_FAILED,
                          "`weft local` already runs, as process %d; use that cluster, stop it, or "
                          "give this one another TMPDIR",
                          pid)
                   : fail_errno(error, "cannot lock %s/%s", root, LOCK);
    }
    struct stat status;
    return (fstat(lock, &status) == 0 && status.st_nlink > 0) ||
           fail(error, ERROR_FAILED, "another `weft local` was just stopping; try again");
}

Place *place_claim(GError **error)
{
    g_autofree char *root = root_path();
    if (mkdir(root, 0700) != 0 && errno != EEXIST) {
        error_set_errno(error, "cannot create %s", root);
        error_advise(error, "set TMPDIR to a directory in which you may write");
        return NULL;
    }
    if (!check_private(root, error)) {
        return NULL;
    }
    g_autofree char *path = g_build_filename(root, LOCK, NULL);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) {
        error_set_errno(error, "cannot create %s", path);
        return NULL;
    }
    if (!take_lock(root, lock, error)) {
        close(lock);
        return NULL;
    }
    Place *place = g_new(Place, 1);
    place->directory = g_build_filename(root, CLUSTER, NULL);
    place->root = g_steal_pointer(&root);
    place->lock = lock;
    return place;
}

void place_give_up(Place *place)
{
    if (place == NULL) {
        return;
    }
    /* The lock goes last, so that nothing of a successor's is removed. */
    g_autoptr(GError) error = NULL;
    if (!tree_remove(place->root, CLUSTER, &error) || !tree_remove(place->root, LOCK, &error)) {
        message_print("%s", error->message);
    }
    rmdir(place->root);
    close(place->lock);
    g_free(place->directory);
    g_free(place->root);
    g_free(place);
}

const char *place_directory(const Place *place)
{
    return place->directory;
}

void place_announce(const Place *place)
{
    lock_bytes(place->lock, F_SETLK, F_UNLCK, BYTE_STARTING, 1);
}

bool place_find_conf(char **conf, GError **error)
{
    *conf = NULL;
    g_autofree char *root = root_path();
    g_autoptr(GError) problem = NULL;
    if (!check_private(root, &problem)) {
        return error_code(problem) == ERROR_NOT_FOUND ||
               fail(error, error_code(problem), "%s", problem->message);
    }
    g_auto(Fd) lock = tree_open(root, LOCK, O_RDONLY, NULL);
    pid_t pid = 0;
    if (lock >= 0 && is_running(lock, &pid)) {
        lock_bytes(lock, F_SETLKW, F_RDLCK, BYTE_STARTING, 1);
        if (is_running(lock, &pid)) {
            *conf = g_build_filename(root, CLUSTER, PLACE_CONF, NULL);
        }
    }
    return true;
}
