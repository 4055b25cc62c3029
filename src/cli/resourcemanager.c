/* `weft resourcemanager`: the daemon of src/rm, in the foreground. */
#include "cli/daemon.h"
#include "cli/subcommand.h"
#include "os/log.h"
#include "os/supervisor.h"
#include "rm/daemon.h"
#include "rm/labels/directory.h"
#include "store/store.h"

#include <string.h>

static void on_signal(int signal_number, void *loop)
{
    log_info("stopping on SIG%s", sigabbrev_np(signal_number));
    loop_stop(loop);
}

static void on_serving(void *supervisor)
{
    supervisor_report_ready(supervisor);
}

/* A standby would otherwise learn of a mistake only when it is needed. */
static bool check_stores(const Conf *conf, GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    store_check(conf, findings);
    label_directory_check(conf, findings);
    daemon_log_warnings(findings);
    return findings_check(findings, error);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Conf) conf = daemon_prepare(arguments, ROLE_RESOURCEMANAGER, error);
    if (conf == NULL || !check_stores(conf, error)) {
        return EXIT_FAILED;
    }
    g_autoptr(Loop) loop = loop_new();
    loop_on_termination(loop, on_signal, loop);
    g_autoptr(Supervisor) supervisor = supervisor_new(loop);
    g_autoptr(RmDaemon) daemon = rm_daemon_new(loop, conf, error);
    if (daemon == NULL) {
        return EXIT_FAILED;
    }
    rm_daemon_when_serving(daemon, on_serving, supervisor);
    loop_run(loop);
    return rm_daemon_check(daemon, error) ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_RESOURCEMANAGER = {
    .name = "resourcemanager",
    .summary = "run a cluster's ResourceManager",
    .details = "Runs the ResourceManager in the foreground, in place of `yarn resourcemanager`\n"
               "and on the same configuration. It logs to standard error, at the level in\n"
               "$WEFT_LOG_LEVEL (debug, info, warn or error), and stops on SIGTERM.",
    .options = DAEMON_OPTIONS,
    .run = run,
};
