#include "nm/launcher/root.h"

#include "fs/tree.h"
#include "nm/launcher/agent.h"
#include "nm/layout.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum {
    SOCKET_FD = 3,
    PROGRAMS_FD = 4,
    ROOT_PATIENCE_S = 60, /* for a directory service, or a disk */
};

/* Whether `fd` is the daemon's, on a file system of this type. */
static bool is_daemons(const Policy *policy, int fd, long file_system)
{
    struct statfs system;
    struct stat status;
    return fstatfs(fd, &system) == 0 && system.f_type == file_system && fstat(fd, &status) == 0 &&
           status.st_uid == policy->daemon.uid;
}

static bool deny_device(const Policy *policy, const Request *request, GError **error)
{
    if (!is_daemons(policy, request->details, CGROUP_SUPER_MAGIC)) {
        return fail(error, ERROR_DENIED, "it is not a cgroup of the NodeManager's");
    }
    g_auto(Fd) fd = openat(request->details, "devices.deny", O_WRONLY | O_NOFOLLOW);
    return (fd >= 0 && dprintf(fd, DENY_DEVICE_FORMAT, request->major, request->minor) > 0) ||
           fail_errno(error, "cannot write devices.deny");
}

/* Under cgroup v2, only a file that root opened takes a process from outside the daemon's tree. */
static void reopen_cgroups(const Policy *policy, const Request *request)
{
    for (int i = STDERR_FILENO + 1; i < CHILD_MAX_FDS; i++) {
        int fd = request->fds[i];
        if (fd != 0 && is_daemons(policy, fd, CGROUP2_SUPER_MAGIC)) {
            g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
            g_auto(Fd) as_root = open(path, O_WRONLY);
            if (as_root >= 0) {
                dup2(as_root, fd);
            }
        }
    }
}

/* The path is walked with the daemon's rights, so root is led nowhere that the daemon cannot go. */
static int open_home(const Policy *policy, const char *root, const char *path, GError **error)
{
    if (initgroups(policy->daemon.name, policy->group) != 0) {
        error_set_errno(error, "cannot take the groups of %s", policy->daemon.name);
        return -1;
    }
    setfsgid(policy->daemon.gid);
    setfsuid(policy->daemon.uid);
    umask(022);
    int fd = tree_make_directory(root, path, 0750, error)
                 ? tree_open(root, path, O_RDONLY | O_DIRECTORY, error)
                 : -1;
    setfsuid(0);
    return fd;
}

/* Only the daemon's own is given away. The owner changes last, since others take it as "done". */
static bool give_home(const Policy *policy, const Request *request, uid_t owner, GError **error)
{
    bool is_log = request->kind == REQUEST_LOG_HOME;
    AppId app = {0};
    if (!policy_check_root(policy, request->root, error) ||
        (is_log && !app_id_parse(request->app, &app, error))) {
        return false;
    }
    g_autofree char *path = is_log ? g_strdup(app_id_text(app).text) : layout_user(request->user);
    g_auto(Fd) home = open_home(policy, request->root, path, error);
    struct stat status;
    if (home < 0) {
        return false;
    }
    if (fstat(home, &status) != 0 ||
        (status.st_uid != owner && status.st_uid != policy->daemon.uid)) {
        return fail(error, ERROR_DENIED, "%s/%s belongs to another user; remove it", request->root,
                    path);
    }
    return (fchown(home, (uid_t)-1, policy->group) == 0 && fchmod(home, S_ISGID | 0750) == 0 &&
            fchown(home, owner, (gid_t)-1) == 0) ||
           fail_errno(error, "cannot give %s/%s to its user", request->root, path);
}

/*
 * The user's id becomes only the effective one, as in a shim: it alone opens files, and the user
 * can neither signal nor trace the process. No id is root's any more, so no capability is left.
 */
static bool give_up_root(const Policy *policy, const Account *user, GError **error)
{
    uid_t daemon = policy->daemon.uid;
    return ((user->name != NULL ? initgroups(user->name, user->gid) : setgroups(0, NULL)) == 0 &&
            setresgid(user->gid, user->gid, user->gid) == 0 &&
            setresuid(daemon, user->uid, daemon) == 0 && setuid(0) != 0 &&
            prctl(PR_SET_DUMPABLE, 0) == 0) ||
           fail_errno(error, "cannot become the user with the id %u", user->uid);
}

static bool serve(const Policy *policy, Request *request, GError **error)
{
    if (request->kind == REQUEST_DENY_DEVICE) {
        return deny_device(policy, request, error);
    }
    Account user;
    bool by_id = request->kind == REQUEST_REMOVE || request->kind == REQUEST_EMPTY ||
                 request->kind == REQUEST_KILL;
    if (!(by_id ? policy_admit_owner(policy, request->owner, &user, error)
                : policy_admit_user(policy, request->user, &user, error))) {
        return false;
    }
    if (request->kind == REQUEST_USER_HOME || request->kind == REQUEST_LOG_HOME) {
        return give_home(policy, request, user.uid, error);
    }
    if (request->kind == REQUEST_SHIM) {
        reopen_cgroups(policy, request);
    }
    if (!give_up_root(policy, &user, error)) {
        return false;
    }
    alarm(0);
    return agent_serve(policy, request, PROGRAMS_FD, error);
}

static void set_signals(sighandler_t action)
{
    for (int signal_number = 1; signal_number < NSIG; signal_number++) {
        signal(signal_number, action);
    }
}

G_NORETURN static void serve_and_exit(const Policy *policy, Request *request)
{
    close(SOCKET_FD);
    set_signals(SIG_DFL);
    alarm(ROOT_PATIENCE_S);
    GError *error = NULL;
    bool served = serve(policy, request, &error);
    agent_conclude(request, error);
    _exit(served ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* It keeps nothing of the daemon's but the socket, the programs and standard error. */
static bool detach(int socket, int programs)
{
    socket = fcntl(socket, F_DUPFD, PROGRAMS_FD + 1);
    programs = fcntl(programs, F_DUPFD, PROGRAMS_FD + 1);
    int nothing = open("/dev/null", O_RDWR);
    if (socket < 0 || programs < 0 || nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || dup2(socket, SOCKET_FD) < 0 ||
        dup2(programs, PROGRAMS_FD) < 0) {
        return false;
    }
    closefrom(PROGRAMS_FD + 1);
    prctl(PR_SET_NAME, "weft-launcher");
    return setsid() >= 0 && chdir("/") == 0;
}

void root_serve(const Policy *policy, int socket, int programs)
{
    /* It must outlive a SIGTERM for the whole service. Ignoring SIGCHLD reaps its children. */
    set_signals(SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!detach(socket, programs)) {
        _exit(EXIT_FAILURE);
    }
    for (Request request; request_receive(SOCKET_FD, &request); request_close(&request)) {
        pid_t pid = fork();
        if (pid == 0) {
            serve_and_exit(policy, &request);
        } else if (pid < 0) {
            g_autoptr(GError) error = NULL;
            error_set_errno(&error, "the NodeManager's launcher cannot fork");
            agent_conclude(&request, error);
        }
    }
    _exit(EXIT_SUCCESS);
}
