#include "fs/dir_lock.h"

#include "os/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_FILE ".weft-lock"

/* Some file systems give /proc another device than they give stat(), so that is not compared. */
static bool is_locked_by_own_user(int fd)
{
    struct stat status;
    g_autofree char *locks = NULL;
    if (fstat(fd, &status) != 0 || !g_file_get_contents("/proc/locks", &locks, NULL, NULL)) {
        return false;
    }
    g_autofree char *line = g_strdup_printf("^\\d+: FLOCK +\\w+ +WRITE +([1-9]\\d*) \\w+:\\w+:%ju ",
                                            (uintmax_t)status.st_ino);
    g_autoptr(GRegex) pattern = g_regex_new(line, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, locks, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *pid = g_match_info_fetch(match, 1);
        if (kill((pid_t)g_ascii_strtoll(pid, NULL, 10), 0) == 0) {
            return true;
        }
    }
    return false;
}

/* Each gives 0, or the cause of its failure. */

static int try_lock(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
}

static int take_both(DirLock *lock, const char *path)
{
    if (lock->directory < 0 &&
        (lock->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        return errno;
    }
    int cause = try_lock(lock->directory);
    lock->file =
        openat(lock->directory, LOCK_FILE,
               O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | (cause == 0 ? O_CREAT : 0), 0600);
    if (lock->file < 0 || (cause == EWOULDBLOCK && is_locked_by_own_user(lock->directory))) {
        return cause;
    }
    int files_cause = try_lock(lock->file);
    if (files_cause == 0 && cause == EWOULDBLOCK) {
        log_warn("an unknown process has locked %s; if it is an earlier release of Weft, stop it",
                 path);
    }
    return files_cause;
}

bool dir_lock_take(DirLock *lock, const char *path)
{
    int cause = lock->file < 0 ? take_both(lock, path) : 0;
    if (cause != 0) {
        dir_lock_release(lock);
        errno = cause;
    }
    return cause == 0;
}

void dir_lock_release(DirLock *lock)
{
    if (lock->file >= 0) {
        close(lock->file);
    }
    if (lock->directory >= 0) {
        close(lock->directory);
    }
    *lock = DIR_LOCK_NONE;
}
