#include "os/child.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only this file reaps the child, so until it has, the pid cannot come to mean another process. */
struct Child {
    pid_t pid;
    struct event *exit_watch; /* on the pidfd; NULL once the child is reaped */
    ChildExitFunc on_exit;
    void *data;
};

/*
 * Copies the given descriptors above the range that they go to and then into place, so that no
 * move overwrites the source of a later one. False if the copies would pass the process's limit.
 */
static bool plan_descriptors(posix_spawn_file_actions_t *actions, const int *fds)
{
    int spare = CHILD_MAX_FDS;
    for (int i = 0; i < CHILD_MAX_FDS; i++) {
        spare = MAX(spare, fds[i] + 1);
    }
    for (int i = 0; i < CHILD_MAX_FDS; i++) {
        if (fds[i] != 0 && posix_spawn_file_actions_adddup2(actions, fds[i], spare + i) != 0) {
            return false;
        }
    }
    for (int i = 0; i < CHILD_MAX_FDS; i++) {
        if (fds[i] != 0) {
            posix_spawn_file_actions_adddup2(actions, spare + i, i);
        } else if (i <= STDERR_FILENO) {
            posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
        } else {
            posix_spawn_file_actions_addclose(actions, i);
        }
    }
    posix_spawn_file_actions_addclosefrom_np(actions, CHILD_MAX_FDS);
    return true;
}

static void plan_signals_and_session(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

static bool spawn(const ChildSpec *spec, pid_t *pid, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!plan_descriptors(&actions, spec->fds)) {
        posix_spawn_file_actions_destroy(&actions);
        return fail(error, ERROR_SYSTEM, "cannot run %s: too many open files", spec->argv[0]);
    }
    if (spec->directory != NULL) {
        posix_spawn_file_actions_addchdir_np(&actions, spec->directory);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    plan_signals_and_session(&attributes);

    char *const *envp = spec->envp != NULL ? (char *const *)spec->envp : environ;
    int cause =
        posix_spawnp(pid, spec->argv[0], &actions, &attributes, (char *const *)spec->argv, envp);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = cause;
    return cause == 0 || fail_errno(error, "cannot run %s", spec->argv[0]);
}

static int reap(pid_t pid)
{
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void report_exit(evutil_socket_t pidfd, G_GNUC_UNUSED short what, void *data)
{
    Child *child = data;
    g_clear_pointer(&child->exit_watch, event_free);
    close(pidfd);
    child->on_exit(reap(child->pid), child->data);
}

static void reap_unwatched(evutil_socket_t pidfd, G_GNUC_UNUSED short what, void *pid)
{
    close(pidfd);
    reap(GPOINTER_TO_INT(pid));
}

Child *child_spawn(Loop *loop, const ChildSpec *spec, ChildExitFunc on_exit, void *data,
                   GError **error)
{
    pid_t pid;
    if (!spawn(spec, &pid, error)) {
        return NULL;
    }
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0) {
        error_set_errno(error, "cannot watch %s", spec->argv[0]);
        kill(-pid, SIGKILL);
        reap(pid);
        return NULL;
    }
    Child *child = g_new(Child, 1);
    *child = (Child){.pid = pid, .on_exit = on_exit, .data = data};
    child->exit_watch = event_new(loop_base(loop), pidfd, EV_READ, report_exit, child);
    event_add(child->exit_watch, NULL);
    return child;
}

void child_free(Child *child)
{
    if (child != NULL && child->exit_watch != NULL) {
        event_base_once(event_get_base(child->exit_watch), event_get_fd(child->exit_watch), EV_READ,
                        reap_unwatched, GINT_TO_POINTER(child->pid), NULL);
        event_free(child->exit_watch);
    }
    g_free(child);
}

pid_t child_pid(const Child *child)
{
    return child->pid;
}

void child_signal(const Child *child, int signal_number)
{
    if (child->exit_watch != NULL) {
        kill(child->pid, signal_number);
    }
}

void child_signal_group(const Child *child, int signal_number)
{
    if (child->exit_watch != NULL) {
        kill(-child->pid, signal_number);
    }
}
