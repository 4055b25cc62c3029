#include "os/child.h"

#include "os/fd.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only this file reaps the child, so until it has, the pid cannot come to mean another process. */
struct Child {
    pid_t pid;
    struct event *exit_watch; /* on the pidfd, or the proxy; NULL once the child is reaped */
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

int child_reap(pid_t pid)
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
    child->on_exit(child_reap(child->pid), child->data);
}

static void reap_unwatched(evutil_socket_t pidfd, G_GNUC_UNUSED short what, void *pid)
{
    close(pidfd);
    child_reap(GPOINTER_TO_INT(pid));
}

static void report_proxied_exit(evutil_socket_t channel, G_GNUC_UNUSED short what, void *data)
{
    Child *child = data;
    g_clear_pointer(&child->exit_watch, event_free);
    unsigned char status = CHILD_STATUS_LOST;
    recv(channel, &status, 1, MSG_DONTWAIT);
    close(channel);
    child->on_exit(status, child->data);
}

static Child *watch(Loop *loop, int fd, event_callback_fn report, Child model)
{
    Child *child = g_memdup2(&model, sizeof model);
    child->exit_watch = event_new(loop_base(loop), fd, EV_READ, report, child);
    event_add(child->exit_watch, NULL);
    return child;
}

Child *child_spawn(Loop *loop, const ChildSpec *spec, ChildExitFunc on_exit, void *data,
                   GError **error)
{
    if (spec->proxy.start != NULL) {
        int channel = spec->proxy.start(spec, error);
        return channel < 0 ? NULL
                           : watch(loop, channel, report_proxied_exit,
                                   (Child){.on_exit = on_exit, .data = data});
    }
    pid_t pid;
    if (!spawn(spec, &pid, error)) {
        return NULL;
    }
    int pidfd = process_open(pid);
    if (pidfd < 0) {
        error_set_errno(error, "cannot watch %s", spec->argv[0]);
        kill(-pid, SIGKILL);
        child_reap(pid);
        return NULL;
    }
    return watch(loop, pidfd, report_exit, (Child){.pid = pid, .on_exit = on_exit, .data = data});
}

void child_free(Child *child)
{
    if (child != NULL && child->exit_watch != NULL) {
        struct event_base *base = event_get_base(child->exit_watch);
        int fd = event_get_fd(child->exit_watch);
        event_free(child->exit_watch);
        if (child->pid == 0) {
            close(fd);
        } else {
            event_base_once(base, fd, EV_READ, reap_unwatched, GINT_TO_POINTER(child->pid), NULL);
        }
    }
    g_free(child);
}

pid_t child_pid(const Child *child)
{
    return child->pid;
}

static void send_signal(const Child *child, int signal_number, bool to_group)
{
    if (child->exit_watch == NULL) {
        return;
    }
    if (child->pid == 0) {
        unsigned char order = (unsigned char)(signal_number | (to_group ? CHILD_PROXY_GROUP : 0));
        send(event_get_fd(child->exit_watch), &order, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    } else {
        kill(to_group ? -child->pid : child->pid, signal_number);
    }
}

void child_signal(const Child *child, int signal_number)
{
    send_signal(child, signal_number, false);
}

void child_signal_group(const Child *child, int signal_number)
{
    send_signal(child, signal_number, true);
}
