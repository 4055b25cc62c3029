#include "nm/shim.h"

#include "fs/tree.h"
#include "nm/layout.h"
#include "nm/script.h"
#include "os/child.h"
#include "os/log.h"

#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum {
    MAX_COMPLAINT_BYTES = 1024,
    HANDSHAKE_PATIENCE_S = 60, /* until it is ready, its user can stop a shim */
};

struct Shim {
    Child *child;             /* NULL if the launcher, or an earlier run, started it */
    pid_t pid;                /* from the launcher: 0 until it has spoken */
    int process;              /* a pidfd, where there is a `pid` and no `child`; or -1 */
    int channel;              /* -1 if it was adopted */
    struct event *exit_watch; /* on `process` */
    struct event *handshake;  /* on `channel` */
    bool released;
    int niceness;
    LoopFunc on_ready;
    ShimExitFunc on_exit;
    void *data;
};

void shim_release(Shim *shim)
{
    if (shim->niceness != 0 && setpriority(PRIO_PROCESS, (id_t)shim_pid(shim),
                                           getpriority(PRIO_PROCESS, 0) + shim->niceness) != 0) {
        log_warn("Cannot apply %s: %m", setting_name(SETTING_NM_PRIORITY_ADJUSTMENT));
    }
    /* This fails if an order has shut the channel. */
    shim->released = send(shim->channel, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

static void report_exit(Shim *shim)
{
    char complaint[MAX_COMPLAINT_BYTES + 1] = "";
    recv(shim->channel, complaint, MAX_COMPLAINT_BYTES, MSG_DONTWAIT);
    shim->on_exit(complaint, shim->data);
}

/* The record has the container's status. */
static void on_child_exit(G_GNUC_UNUSED int status, void *data)
{
    report_exit(data);
}

static void on_process_exit(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events,
                            void *data)
{
    report_exit(data);
}

/* Who wrote what waits on the channel, as the kernel tells it; or 0. */
static pid_t sender(int channel)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct ucred))];
    } control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){&(char){0}, 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    struct ucred credentials = {0};
    if (recvmsg(channel, &message, MSG_DONTWAIT | MSG_PEEK) == 1 &&
        CMSG_FIRSTHDR(&message) != NULL) {
        memcpy(&credentials, control.room + CMSG_LEN(0), sizeof credentials);
    }
    return credentials.pid;
}

static void watch_process(Shim *shim, struct event_base *base, pid_t pid)
{
    shim->pid = pid;
    shim->exit_watch = event_new(base, shim->process, EV_READ, on_process_exit, shim);
    event_add(shim->exit_watch, NULL);
}

static bool take_byte(int channel, char wanted)
{
    char byte;
    return recv(channel, &byte, 1, MSG_DONTWAIT | MSG_PEEK) == 1 && byte == wanted &&
           recv(channel, &byte, 1, MSG_DONTWAIT) == 1;
}

/* While the launcher's child holds the channel open, its id cannot be another's. */
static void follow_sender(Shim *shim)
{
    pid_t pid = sender(shim->channel);
    bool greeted = take_byte(shim->channel, LAUNCHER_GREETING);
    shim->process = pid > 0 ? process_open(pid) : -1;
    if (shim->process < 0 || poll(&(struct pollfd){.fd = shim->channel}, 1, 0) != 0) {
        report_exit(shim);
        return;
    }
    watch_process(shim, event_get_base(shim->handshake), pid);
    if (greeted) {
        event_add(shim->handshake, &(struct timeval){.tv_sec = HANDSHAKE_PATIENCE_S});
    }
}

/* The shim says that it is ready with a NUL. Anything else is the start of a complaint. */
static void on_handshake(evutil_socket_t channel, short events, void *data)
{
    Shim *shim = data;
    if (shim->pid == 0) {
        follow_sender(shim);
    } else if (take_byte(channel, '\0')) {
        shim->on_ready(shim->data);
    } else if ((events & EV_TIMEOUT) != 0) {
        process_signal(shim->process, SIGKILL);
    }
}

static char **command_line(const ShimSpec *spec)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, spec->program);
    for (char **file = spec->cgroups; file != NULL && *file != NULL; file++) {
        g_strv_builder_add(words, SHIM_OPTION_JOIN);
    }
    g_autofree char *grace = g_strdup_printf("%" G_GINT64_FORMAT, spec->grace_ms);
    g_strv_builder_add(words, spec->record);
    g_strv_builder_add(words, grace);
    g_strv_builder_add(words, SCRIPT_SHELL);
    g_strv_builder_add(words, SCRIPT_NAME);
    return g_strv_builder_end(words);
}

static bool open_cgroups(char **files, int *fds, GError **error)
{
    for (int i = SHIM_FIRST_CGROUP_FD; files != NULL && *files != NULL; files++, i++) {
        g_assert(i < CHILD_MAX_FDS);
        int fd = open(*files, O_WRONLY | O_CLOEXEC);
        if (fd < 0) {
            return fail_errno(error, "cannot open %s", *files);
        }
        fds[i] = fd;
    }
    return true;
}

static bool spawn(Loop *loop, const ShimSpec *spec, int channel, Shim *shim, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv(spec->environment), "CONTAINER_ID",
                                                 container_id_text(spec->container).text, TRUE);
    g_auto(GStrv) argv = command_line(spec);
    ChildSpec child = {
        .argv = (const char *const *)argv,
        .envp = (const char *const *)environment,
        .directory = spec->directory,
        .fds = {[STDIN_FILENO] = channel, [STDERR_FILENO] = channel},
    };
    bool started = open_cgroups(spec->cgroups, child.fds, error);
    if (started && launcher_is_separate(spec->launcher)) {
        setsockopt(shim->channel, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
        started = launcher_start_shim(spec->launcher, spec->user, &child, error);
    } else if (started) {
        shim->child = child_spawn(loop, &child, on_child_exit, shim, error);
        started = shim->child != NULL;
    }
    for (int i = SHIM_FIRST_CGROUP_FD; i < CHILD_MAX_FDS && child.fds[i] != 0; i++) {
        close(child.fds[i]);
    }
    return started;
}

Shim *shim_start(Loop *loop, const ShimSpec *spec, ShimExitFunc on_exit, void *data, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, "cannot make a socket for weft-shim");
        return NULL;
    }
    g_auto(Fd) theirs = ends[1];
    g_autofree Shim *shim = g_new(Shim, 1);
    *shim = (Shim){.process = -1,
                   .channel = ends[0],
                   .niceness = spec->niceness,
                   .on_ready = spec->on_ready,
                   .on_exit = on_exit,
                   .data = data};
    if (!spawn(loop, spec, theirs, shim, error)) {
        close(shim->channel);
        return NULL;
    }
    shim->pid = shim->child != NULL ? child_pid(shim->child) : 0;
    shim->handshake = event_new(loop_base(loop), shim->channel, EV_READ, on_handshake, shim);
    event_add(shim->handshake, NULL);
    return g_steal_pointer(&shim);
}

void shim_free(Shim *shim)
{
    g_clear_pointer(&shim->handshake, event_free);
    g_clear_pointer(&shim->exit_watch, event_free);
    G_GNUC_UNUSED g_auto(Fd) channel = shim->channel;
    G_GNUC_UNUSED g_auto(Fd) process = shim->process;
    child_free(shim->child);
    g_free(shim);
}

bool shim_is_released(const Shim *shim)
{
    return shim->released;
}

static void signal_shim(const Shim *shim, int signal_number)
{
    if (shim->child != NULL) {
        child_signal(shim->child, signal_number);
    } else {
        process_signal(shim->process, signal_number);
    }
}

void shim_order(Shim *shim, int order)
{
    if (shim->released) {
        signal_shim(shim, order);
    } else if (order != SHIM_ORDER_QUIT) {
        shutdown(shim->channel, SHUT_WR);
    }
    signal_shim(shim, SIGCONT); /* it cannot block SIGSTOP */
}

pid_t shim_pid(const Shim *shim)
{
    return shim->pid;
}

/* Only its user can, who is found by the working directory since an orphan has no other record. */
static void kill_strays(Launcher *launcher, const char *root, ContainerId container)
{
    g_autofree char *mark = g_strconcat("CONTAINER_ID=", container_id_text(container).text, NULL);
    FileStep step = {.action = FILE_KILL_STRAYS, .root = root, .path = mark};
    if (!launcher_is_separate(launcher)) {
        file_step_take(&step, NULL);
        return;
    }
    g_auto(GStrv) users = tree_list(root, LAYOUT_USERS, SIZE_MAX, NULL);
    for (char **user = users; user != NULL && *user != NULL; user++) {
        g_autofree char *path = layout_app(*user, container.attempt.app);
        g_autoptr(GError) error = NULL;
        g_auto(Fd) directory = tree_open(root, path, O_PATH, &error);
        if (directory >= 0 || error_code(error) != ERROR_NOT_FOUND) {
            launcher_take_steps(launcher, *user, &step, 1, NULL);
        }
    }
}

bool shim_collect(Launcher *launcher, const char *root, ContainerId container, ShimRecord *record,
                  GError **error)
{
    g_autofree char *path = layout_record(container);
    g_auto(Fd) fd = tree_open(root, path, O_RDONLY | O_NONBLOCK, error);
    char text[SHIM_RECORD_SIZE + 1];
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text);
    bool readable = size > 0 && shim_record_parse(text, (size_t)size, record);
    if (!readable || record->outcome == SHIM_RUNNING) {
        kill_strays(launcher, root, container);
    }
    return readable || (fd >= 0 && fail(error, ERROR_INVALID, "%s/%s is not a record of weft-shim",
                                        root, path));
}

static pid_t lock_holder(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

/* A pidfd for the container's shim, or -1. */
static int open_orphan(const char *root, ContainerId container, pid_t *pid)
{
    g_autofree char *path = layout_record(container);
    g_auto(Fd) record = tree_open(root, path, O_RDONLY | O_NONBLOCK, NULL);
    *pid = lock_holder(record);
    int process = *pid > 0 ? process_open(*pid) : -1;
    if (process >= 0 && lock_holder(record) != *pid) {
        close(process);
        return -1;
    }
    return process;
}

Shim *shim_adopt(Loop *loop, const char *root, ContainerId container, ShimExitFunc on_exit,
                 void *data)
{
    pid_t pid;
    int process = open_orphan(root, container, &pid);
    if (process < 0) {
        return NULL;
    }
    Shim *shim = g_new(Shim, 1);
    *shim = (Shim){
        .process = process,
        .channel = -1,
        .released = true,
        .on_exit = on_exit,
        .data = data,
    };
    watch_process(shim, loop_base(loop), pid);
    return shim;
}

int shim_stop_orphan(const char *root, ContainerId container)
{
    int process = open_orphan(root, container, &(pid_t){0});
    if (process >= 0) {
        process_signal(process, SHIM_ORDER_STOP);
        process_signal(process, SIGCONT);
    }
    return process;
}
