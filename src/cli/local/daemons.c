#include "cli/local/daemons.h"

#include "cli/message.h"
#include "os/child.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOP_WAIT_MS = 30 * 1000 /* then a daemon is killed */
};

typedef struct {
    Daemons *daemons;
    const char *subcommand;
    Child *child;
    bool runs;
    bool was_told_to_stop;
} Daemon;

struct Daemons {
    Loop *loop;
    GPtrArray *all;
    guint running;
    bool failed;
};

static void daemon_free(void *data)
{
    Daemon *daemon = data;
    child_free(daemon->child);
    g_free(daemon);
}

Daemons *daemons_new(Loop *loop)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* see end_orphans() */
    Daemons *daemons = g_new(Daemons, 1);
    *daemons = (Daemons){.loop = loop, .all = g_ptr_array_new_with_free_func(daemon_free)};
    return daemons;
}

void daemons_free(Daemons *daemons)
{
    g_ptr_array_unref(daemons->all);
    g_free(daemons);
}

static void on_daemon_exit(int status, void *data)
{
    Daemon *daemon = data;
    daemon->runs = false;
    daemon->daemons->running--;
    /* One that has only just started does not yet catch the signal. */
    if (!daemon->was_told_to_stop || (status != 0 && status != 128 + SIGTERM)) {
        message_print("`weft %s`, process %d, ended with status %d", daemon->subcommand,
                      child_pid(daemon->child), status);
        daemon->daemons->failed = true;
    }
}

bool daemons_start(Daemons *daemons, const char *subcommand, const char *conf, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    if (program == NULL) {
        return false;
    }
    g_autofree char *parent = g_strdup_printf("%d", getpid());
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "HADOOP_CONF_DIR", conf, true);
    environment = g_environ_setenv(environment, "WEFT_LOG_LEVEL", "warn", false);
    ChildSpec spec = {
        .argv = (const char *[]){program, subcommand, "--parent", parent, NULL},
        .envp = (const char *const *)environment,
        .directory = "/",
        .fds[STDERR_FILENO] = STDERR_FILENO,
    };
    Daemon *daemon = g_new(Daemon, 1);
    *daemon = (Daemon){.daemons = daemons, .subcommand = subcommand, .runs = true};
    daemon->child = child_spawn(daemons->loop, &spec, on_daemon_exit, daemon, error);
    if (daemon->child == NULL) {
        g_free(daemon);
        return false;
    }
    g_ptr_array_add(daemons->all, daemon);
    daemons->running++;
    return true;
}

bool daemons_all_run(const Daemons *daemons)
{
    return daemons->running == daemons->all->len;
}

static void kill_all(void *data)
{
    const Daemons *daemons = data;
    for (guint i = 0; i < daemons->all->len; i++) {
        const Daemon *daemon = daemons->all->pdata[i];
        child_signal(daemon->child, SIGKILL);
    }
}

static void stop_from(Daemons *daemons, guint first)
{
    for (guint i = first; i < daemons->all->len; i++) {
        Daemon *daemon = daemons->all->pdata[i];
        daemon->was_told_to_stop = true;
        child_signal(daemon->child, SIGTERM);
    }
    for (guint i = first; i < daemons->all->len; i++) {
        const Daemon *daemon = daemons->all->pdata[i];
        while (daemon->runs) {
            loop_step(daemons->loop);
        }
    }
}

/*
 * A container's shim outlives a NodeManager that crashes, and then becomes our child. On SIGTERM
 * it ends its container.
 */
static void end_orphans(void)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes != NULL && (name = g_dir_read_name(processes)) != NULL;) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        bool is_living_child = pid > 0 && waitpid(pid, NULL, WNOHANG) == 0;
        if (is_living_child) {
            kill(pid, SIGTERM);
        }
    }
    while (TEMP_FAILURE_RETRY(wait(NULL)) > 0) {
    }
}

bool daemons_stop(Daemons *daemons)
{
    g_autoptr(Timer) deadline = timer_new(daemons->loop, kill_all, daemons);
    timer_start(deadline, STOP_WAIT_MS);
    stop_from(daemons, 1);
    stop_from(daemons, 0);
    end_orphans();
    return !daemons->failed;
}
