#include "nm/shim.h"

#include "fs/tree.h"
#include "nm/layout.h"
#include "nm/script.h"
#include "os/child.h"
#include "os/log.h"
#include "shim/processes.h"

#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
    MAX_COMPLAINT_BYTES = 1024,
    MAX_SWEEPS = 100, /* for the processes of a shim that was killed */
    SWEEP_PAUSE_US = 10 * 1000,
};

struct Shim {
    Child *child;
    int channel;
    struct event *handshake;
    bool released;
    int niceness;
    ShimExitFunc on_exit;
    void *data;
};

static void release(Shim *shim)
{
    if (shim->niceness != 0 && setpriority(PRIO_PROCESS, (id_t)shim_pid(shim),
                                           getpriority(PRIO_PROCESS, 0) + shim->niceness) != 0) {
        log_warn("Cannot apply %s: %m", setting_name(SETTING_NM_PRIORITY_ADJUSTMENT));
    }
    /* This fails if an order has shut the channel. */
    shim->released = send(shim->channel, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

/* The shim says that it is ready with a NUL. Anything else is the start of a complaint. */
static void on_readable(evutil_socket_t fd, short events, void *data)
{
    (void)events;
    char byte;
    if (recv(fd, &byte, 1, MSG_DONTWAIT | MSG_PEEK) == 1 && byte == '\0' &&
        recv(fd, &byte, 1, MSG_DONTWAIT) == 1) {
        release(data);
    }
}

static void on_child_exit(int status, void *data)
{
    (void)status; /* the record has the container's */
    Shim *shim = data;
    char complaint[MAX_COMPLAINT_BYTES + 1] = "";
    recv(shim->channel, complaint, MAX_COMPLAINT_BYTES, MSG_DONTWAIT);
    shim->on_exit(complaint, shim->data);
}

static Child *spawn(Loop *loop, const ShimSpec *spec, int channel, Shim *shim, GError **error)
{
    g_autofree char *grace = g_strdup_printf("%" G_GINT64_FORMAT, spec->grace_ms);
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv(spec->environment), "CONTAINER_ID",
                                                 container_id_text(spec->container).text, TRUE);
    const char *argv[] = {spec->program, spec->record, grace, SCRIPT_SHELL, SCRIPT_NAME, NULL};
    ChildSpec child = {
        .argv = argv,
        .envp = (const char *const *)environment,
        .directory = spec->directory,
        .fds = {[STDIN_FILENO] = channel, [STDERR_FILENO] = channel},
    };
    return child_spawn(loop, &child, on_child_exit, shim, error);
}

Shim *shim_start(Loop *loop, const ShimSpec *spec, ShimExitFunc on_exit, void *data, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, "cannot make a socket for weft-shim");
        return NULL;
    }
    g_autofree Shim *shim = g_new(Shim, 1);
    *shim =
        (Shim){.channel = ends[0], .niceness = spec->niceness, .on_exit = on_exit, .data = data};
    shim->child = spawn(loop, spec, ends[1], shim, error);
    close(ends[1]);
    if (shim->child == NULL) {
        close(shim->channel);
        return NULL;
    }
    shim->handshake = event_new(loop_base(loop), shim->channel, EV_READ, on_readable, shim);
    event_add(shim->handshake, NULL);
    return g_steal_pointer(&shim);
}

void shim_free(Shim *shim)
{
    shim_order(shim, SHIM_ORDER_STOP);
    event_free(shim->handshake);
    close(shim->channel);
    child_free(shim->child);
    g_free(shim);
}

void shim_order(Shim *shim, int order)
{
    if (shim->released) {
        child_signal(shim->child, order);
    } else if (order != SHIM_ORDER_QUIT) {
        shutdown(shim->channel, SHUT_WR);
    }
    child_signal(shim->child, SIGCONT); /* it cannot block SIGSTOP */
}

pid_t shim_pid(const Shim *shim)
{
    return child_pid(shim->child);
}

/* A descriptor for a process is taken before it is examined, so a reused id is never signalled. */
static int open_process(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

static bool signal_process(int pidfd, int signal_number)
{
    return syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0) == 0;
}

static bool has_variable(pid_t pid, const char *assignment)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *variables = NULL;
    size_t size = 0;
    g_file_get_contents(path, &variables, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(variables + at) + 1) {
        if (strcmp(variables + at, assignment) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether it found any. */
static bool kill_strays(const char *assignment)
{
    bool found = false;
    ProcessTable table;
    process_table_read(&table);
    for (size_t i = 0; i < table.count; i++) {
        g_auto(Fd) process = open_process(table.rows[i].pid);
        found |= has_variable(table.rows[i].pid, assignment) && signal_process(process, SIGKILL);
    }
    process_table_clear(&table);
    return found;
}

bool shim_collect(const char *root, ContainerId container, ShimRecord *record, GError **error)
{
    g_autofree char *path = layout_record(container);
    g_auto(Fd) fd = tree_open(root, path, O_RDONLY | O_NONBLOCK, error);
    char text[SHIM_RECORD_SIZE + 1];
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text);
    bool readable = size > 0 && shim_record_parse(text, (size_t)size, record);
    if (!readable || record->outcome == SHIM_RUNNING) {
        g_autofree char *mark =
            g_strconcat("CONTAINER_ID=", container_id_text(container).text, NULL);
        for (int sweep = 0; sweep < MAX_SWEEPS && kill_strays(mark); sweep++) {
            g_usleep(SWEEP_PAUSE_US);
        }
    }
    tree_remove(root, path, NULL);
    return readable || (fd >= 0 && fail(error, ERROR_INVALID, "%s/%s is not a record of weft-shim",
                                        root, path));
}

static pid_t lock_holder(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

int shim_stop_orphan(const char *root, ContainerId container)
{
    g_autofree char *path = layout_record(container);
    g_auto(Fd) record = tree_open(root, path, O_RDONLY | O_NONBLOCK, NULL);
    pid_t pid = lock_holder(record);
    int process = pid > 0 ? open_process(pid) : -1;
    if (process >= 0 && lock_holder(record) == pid) {
        signal_process(process, SHIM_ORDER_STOP);
        signal_process(process, SIGCONT);
    }
    return process;
}
