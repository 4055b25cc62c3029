#include "nm/launcher/agent.h"

#include "fs/tree.h"
#include "nm/launcher/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    USER_UMASK = 027,        /* Hadoop's */
    STATUS_CANNOT_RUN = 126, /* a shell's */
};

static const char *const shims[] = {"weft-shim", NULL};
static const char *const helpers[] = {"weft-fetch", "weft-upload", NULL};

typedef struct {
    int directory; /* of Weft's programs */
    const char *name;
    char **argv;
    char **environment;
} Program;

static int move_up(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, CHILD_MAX_FDS);
}

/* Leaves the program only the request's descriptors. It returns with those of `request` valid. */
static bool execute(Request *request, const Program *program, GError **error)
{
    int directory = move_up(program->directory);
    int nothing = move_up(open("/dev/null", O_RDWR | O_CLOEXEC));
    request->reply = move_up(request->reply);
    for (int i = 0; i < CHILD_MAX_FDS; i++) {
        request->fds[i] = request->fds[i] != 0 ? move_up(request->fds[i]) : 0;
    }
    bool placed = close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0;
    for (int i = 0; i < CHILD_MAX_FDS && placed; i++) {
        if (request->fds[i] != 0 || i <= STDERR_FILENO) {
            placed = dup2(request->fds[i] != 0 ? request->fds[i] : nothing, i) == i;
        }
    }
    if (placed) {
        syscall(SYS_execveat, directory, program->name, program->argv, program->environment, 0);
    }
    return fail_errno(error, "cannot run %s", program->name);
}

/* Passes on the daemon's signals until the child ends, or kills it if the daemon hangs up. */
static unsigned char keep(int channel, pid_t child)
{
    struct pollfd watched[] = {
        {.fd = process_open(child), .events = POLLIN},
        {.fd = channel, .events = POLLIN},
    };
    while (watched[0].fd >= 0 && TEMP_FAILURE_RETRY(poll(watched, 2, -1)) > 0 &&
           watched[1].revents != 0) {
        unsigned char order;
        if (recv(channel, &order, 1, 0) != 1) {
            kill(-child, SIGKILL);
            break;
        }
        kill((order & CHILD_PROXY_GROUP) != 0 ? -child : child, order & ~CHILD_PROXY_GROUP);
    }
    return (unsigned char)child_reap(child);
}

/* This process stays, as the proxy: the daemon itself may not signal the user's. */
static bool run_helper(Request *request, const Program *program, GError **error)
{
    uid_t user = geteuid();
    pid_t child = fork();
    if (child < 0) {
        return fail_errno(error, "cannot run %s", program->name);
    }
    setpgid(child, 0); /* on both sides, so that it holds before either goes on */
    if (child == 0) {
        return setresuid(user, user, user) == 0 ? execute(request, program, error)
                                                : fail_errno(error, "cannot become the user");
    }
    int channel = move_up(request->reply);
    request_close(request);
    close(STDERR_FILENO);
    unsigned char status = keep(channel, child);
    send(channel, &status, 1, MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}

static bool run_shim(Request *request, const Program *program, GError **error)
{
    uid_t daemon = getuid();
    send(request->fds[STDIN_FILENO], &(char){LAUNCHER_GREETING}, 1, MSG_NOSIGNAL);
    return setresuid(geteuid(), daemon, daemon) == 0
               ? execute(request, program, error)
               : fail_errno(error, "cannot take a shim's ids");
}

static bool run(Request *request, int programs, GError **error)
{
    g_autoptr(GVariant) command = request_unpack(request, "(aayaayay)", error);
    if (command == NULL) {
        return false;
    }
    g_auto(GStrv) argv = NULL;
    g_auto(GStrv) environment = NULL;
    g_autofree char *directory = NULL;
    g_variant_get(command, COMMAND_TYPE, &argv, &environment, &directory);
    g_autofree char *name = g_path_get_basename(argv[0] != NULL ? argv[0] : "");
    bool is_shim = request->kind == REQUEST_SHIM;
    if (!g_strv_contains(is_shim ? shims : helpers, name)) {
        return fail(error, ERROR_DENIED, "the launcher does not run %.255s", name);
    }
    if (setsid() < 0 || chdir(directory) != 0) {
        return fail_errno(error, "cannot enter %s", directory);
    }
    Program program = {programs, name, argv, environment};
    return is_shim ? run_shim(request, &program, error) : run_helper(request, &program, error);
}

/* What shuts out the user alone, or is a link or file of the user's, is no fault of the disk. */
static bool take_step(const FileStep *step, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (file_step_take(step, &failure)) {
        return true;
    }
    bool is_barred = step->action == FILE_MAKE_DIRECTORY &&
                     (errno == EACCES || errno == ELOOP || errno == ENOTDIR);
    return fail(error, is_barred ? ERROR_DENIED : error_code(failure), "%s", failure->message);
}

static bool take_steps(const Policy *policy, const Request *request, GError **error)
{
    g_autoptr(GVariant) list = request_unpack(request, FILE_STEPS_TYPE, error);
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; list != NULL && i < g_variant_n_children(list); i++) {
        FileStep step = file_step_at(list, i, arena);
        step.mode = step.action == FILE_MAKE_DIRECTORY ? 0750 : step.mode; /* for the daemon */
        if (!policy_check_root(policy, step.root, error) || !take_step(&step, error)) {
            return false;
        }
    }
    return list != NULL;
}

static bool remove_files(const Policy *policy, const Request *request, GError **error)
{
    g_autoptr(GVariant) path = request_unpack(request, "ay", error);
    return path != NULL && policy_check_root(policy, request->root, error) &&
           (request->kind == REQUEST_EMPTY ? tree_empty : tree_remove)(
               request->root, g_variant_get_bytestring(path), error);
}

static bool is_program(const Request *request)
{
    return request->kind == REQUEST_RUN || request->kind == REQUEST_SHIM;
}

bool agent_serve(const Policy *policy, Request *request, int programs, GError **error)
{
    umask(USER_UMASK);
    if (is_program(request)) {
        return run(request, programs, error);
    }
    if (request->kind == REQUEST_KILL) {
        return process_signal(request->details, SIGKILL) ||
               fail_errno(error, "cannot kill the process");
    }
    return request->kind == REQUEST_FILES ? take_steps(policy, request, error)
                                          : remove_files(policy, request, error);
}

void agent_conclude(const Request *request, const GError *error)
{
    if (!is_program(request)) {
        request_answer(request, error);
        return;
    }
    if (request->fds[STDERR_FILENO] != 0) {
        dprintf(request->fds[STDERR_FILENO], "%s\n", error->message);
    }
    send(request->reply, &(unsigned char){STATUS_CANNOT_RUN}, 1, MSG_NOSIGNAL);
}
