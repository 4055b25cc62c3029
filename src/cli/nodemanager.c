/* `weft nodemanager`: the daemon of src/nm, in the foreground. */
#include "cli/daemon.h"
#include "cli/subcommand.h"
#include "nm/nm.h"
#include "os/log.h"
#include "os/supervisor.h"

#include <string.h>

typedef struct {
    Loop *loop;
    GError *error;
} Ending;

static void on_signal(int signal_number, void *data)
{
    NodeManager **nm = data;
    log_info("stopping on SIG%s", sigabbrev_np(signal_number));
    nm_stop(*nm);
}

static void on_stopped(const GError *error, void *data)
{
    Ending *ending = data;
    ending->error = error != NULL ? g_error_copy(error) : NULL;
    loop_stop(ending->loop);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Conf) conf = daemon_prepare(arguments, ROLE_NODEMANAGER, error);
    if (conf == NULL) {
        return EXIT_FAILED;
    }
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Supervisor) supervisor = supervisor_new(loop);
    Ending ending = {.loop = loop};
    g_autoptr(NodeManager) nm = NULL;
    loop_on_termination(loop, on_signal, &nm);
    nm = nm_new(loop, conf, on_stopped, &ending, error);
    if (nm == NULL) {
        return EXIT_FAILED;
    }
    supervisor_report_ready(supervisor);
    loop_run(loop);
    if (ending.error != NULL) {
        g_propagate_error(error, ending.error);
        return EXIT_FAILED;
    }
    return EXIT_OK;
}

const Subcommand SUBCOMMAND_NODEMANAGER = {
    .name = "nodemanager",
    .summary = "run this machine's NodeManager",
    .details = "Runs a NodeManager in the foreground, in place of `yarn nodemanager` and on the\n"
               "same configuration. It logs to standard error, at the level in $WEFT_LOG_LEVEL\n"
               "(debug, info, warn or error). On SIGTERM it ends its containers, and stops;\n"
               "with yarn.nodemanager.recovery.supervised it leaves them running.",
    .options = DAEMON_OPTIONS,
    .run = run,
};
