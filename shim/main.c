/*
 * weft-shim: runs one container, and ends only when nothing of it is left. See protocol.h.
 *
 * As a subreaper it inherits every orphan below it, whatever session that is in. So "no child"
 * means "no descendant", and the kernel says when that is.
 */
#include "shim/processes.h"
#include "shim/protocol.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SIGNALLED = 128,       /* plus the signal: a shell's status for a process that one ended */
    KILL_INTERVAL_MS = 50, /* between sweeps for what was forked during the last */
};

typedef struct {
    char **argv;
    int cgroups; /* how many descriptors there are of them */
    long grace_ms;
    pid_t program; /* 0 once it is reaped */
    int status;
    bool stopping;
    int64_t kill_at_ms;
} Container;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int compare_groups(const void *a, const void *b)
{
    return ((const Process *)a)->group - ((const Process *)b)->group;
}

/*
 * Signals whole groups, which a process cannot outrun by forking. The program has a session of its
 * own, so a group that holds a descendant holds nothing else.
 */
static void signal_descendants(int signal_number)
{
    ProcessTable table;
    if (!process_table_read(&table)) {
        return; /* the next sweep tries again */
    }
    Process *found = calloc(table.count, sizeof *found);
    if (found != NULL) {
        size_t count = process_table_descendants(&table, getpid(), found);
        qsort(found, count, sizeof *found, compare_groups);
        for (size_t i = 0; i < count; i++) {
            /* A process that is being reaped shows no group, and -1 would mean everybody. */
            if (found[i].group > 1 && (i == 0 || found[i].group != found[i - 1].group)) {
                kill(-found[i].group, signal_number);
            }
        }
    }
    free(found);
    process_table_clear(&table);
}

static void stop(Container *container)
{
    if (!container->stopping) {
        container->stopping = true;
        signal_descendants(SIGTERM);
        container->kill_at_ms = now_ms() + container->grace_ms;
    }
}

/* Collects the children that have ended. False when there is no child left. */
static bool reap(Container *container)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == container->program) {
            container->program = 0;
            container->status =
                WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
        }
    }
    return pid == 0;
}

/* The next signal; or -1, at the latest when it is time to kill. */
static int next_signal(const Container *container)
{
    sigset_t all;
    sigfillset(&all);
    if (!container->stopping) {
        return sigwaitinfo(&all, NULL);
    }
    int64_t left = container->kill_at_ms - now_ms();
    struct timespec timeout = {left / 1000, left % 1000 * 1000000};
    return left > 0 ? sigtimedwait(&all, NULL, &timeout) : -1;
}

static void obey(Container *container, int order)
{
    if (order == SHIM_ORDER_STOP) {
        stop(container);
    } else if (order == SHIM_ORDER_KILL) {
        container->stopping = true;
        container->kill_at_ms = now_ms();
    } else if ((order == SHIM_ORDER_TERM || order == SHIM_ORDER_QUIT) && container->program != 0) {
        kill(-container->program, order == SHIM_ORDER_TERM ? SIGTERM : SIGQUIT);
    }
}

static void supervise(Container *container)
{
    while (reap(container)) {
        if (container->program == 0) {
            stop(container);
        }
        if (container->stopping && now_ms() >= container->kill_at_ms) {
            signal_descendants(SIGKILL);
            container->kill_at_ms = now_ms() + KILL_INTERVAL_MS;
        }
        obey(container, next_signal(container));
    }
}

/* "0" stands for the writer. What counts is the rights of whoever opened the file. */
static bool join_cgroups(int count)
{
    for (int fd = SHIM_FIRST_CGROUP_FD; fd < SHIM_FIRST_CGROUP_FD + count; fd++) {
        if (write(fd, "0", 1) != 1 || close(fd) != 0) {
            int cause = errno;
            warn("cannot join the container's cgroup");
            errno = cause;
            return false;
        }
    }
    return true;
}

/* In the child. Returns only if it fails. */
static void become_program(const Container *container)
{
    sigset_t none;
    sigemptyset(&none);
    uid_t user = geteuid();
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && setsid() >= 0 &&
        join_cgroups(container->cgroups) && setresuid(user, user, user) == 0 &&
        prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0) {
        execv(container->argv[0], container->argv);
    }
}

/* Returns when the program is executing in its own session, with 0; or with errno. */
static int start(Container *container)
{
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0 || (container->program = fork()) < 0) {
        return errno;
    }
    if (container->program == 0) {
        become_program(container);
        _exit(write(failure[1], &errno, sizeof errno) > 0 ? 127 : 126);
    }
    close(failure[1]);
    int cause;
    bool failed = read(failure[0], &cause, sizeof cause) == sizeof cause;
    close(failure[0]);
    return failed ? cause : 0;
}

/* Whether the NodeManager, having heard that the shim is ready, still wants the container. */
static bool released(void)
{
    char byte = 0;
    return send(STDIN_FILENO, &byte, 1, MSG_NOSIGNAL) == 1 && recv(STDIN_FILENO, &byte, 1, 0) == 1;
}

static ShimRecord run(Container *container)
{
    if (!released()) {
        return (ShimRecord){SHIM_UNRELEASED, 0};
    }
    int cause = start(container);
    supervise(container);
    return cause != 0 ? (ShimRecord){SHIM_FAILED, cause}
                      : (ShimRecord){SHIM_EXITED, container->status};
}

static bool write_record(int fd, ShimRecord record)
{
    char text[SHIM_RECORD_SIZE];
    shim_record_format(record, text);
    return pwrite(fd, text, sizeof text, 0) == sizeof text;
}

/* Having made its record as the daemon, it takes the ids that protocol.h explains. */
static void swap_ids(void)
{
    uid_t daemon = geteuid();
    if (setresuid(daemon, getuid(), daemon) != 0) {
        err(EXIT_FAILURE, "cannot take the user's id");
    }
}

int main(int argc, char **argv)
{
    Container container = {0};
    for (; argc > 1 && strcmp(argv[1], SHIM_OPTION_JOIN) == 0; argc--, argv++) {
        container.cgroups++;
    }
    if (argc < 4) {
        errx(2, "usage: weft-shim [-j]... RECORD GRACE_MS PROGRAM [ARGUMENT...]\n"
                "The NodeManager runs this program; it is not for use by hand.");
    }
    container.grace_ms = strtol(argv[2], NULL, 10);
    container.argv = argv + 3;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
        err(EXIT_FAILURE, "cannot become a subreaper");
    }

    int fd = open(argv[1], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 ||
        !write_record(fd, (ShimRecord){SHIM_RUNNING, 0})) {
        err(EXIT_FAILURE, "cannot write %s", argv[1]);
    }
    swap_ids();
    if (!write_record(fd, run(&container))) {
        err(EXIT_FAILURE, "cannot write %s", argv[1]);
    }
    /* No exit handlers: LeakSanitizer's stops the process, and hangs at an order's SIGCONT. */
    _exit(EXIT_SUCCESS);
}
