#include "cli/daemon.h"

#include "cli/subcommand.h"
#include "conf/exposure.h"
#include "http/guard.h"
#include "http/relay.h"
#include "os/crowd.h"
#include "os/log.h"
#include "rpc/security.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    /* For its store, its files and its own calls; and for relaying masters' pages, and logs. */
    RM_OWN_DESCRIPTORS = 384 + 2 * HTTP_MAX_RELAYED,
};

const Option DAEMON_OPTIONS[] = {
    OPTION_CONFIG,
    {"parent", 0, "PID", "stop when the parent process, PID, ends"},
    {0},
};

static bool follow_parent(const Arguments *arguments, GError **error)
{
    int parent = 0;
    if (!arguments_number(arguments, "parent", 1, INT32_MAX, &parent, error)) {
        return false;
    }
    if (parent == 0) {
        return true;
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* Looking only afterwards leaves no moment in which its end goes unnoticed. */
    return getppid() == parent ||
           fail(error, ERROR_FAILED, "process %d is not the parent, or has ended", parent);
}

void daemon_log_warnings(const Findings *findings)
{
    for (size_t i = 0; i < findings_count(findings); i++) {
        const Finding *finding = findings_at(findings, i);
        if (finding->severity == FINDING_WARNING) {
            log_warn("%s", finding->text);
        }
    }
}

/* A node keeps half of its descriptors, for containers and for the files that it sends. */
static void limit_peers(const Conf *conf, Role role, size_t descriptors)
{
    size_t kept =
        role == ROLE_NODEMANAGER ? descriptors / 2 : MIN(descriptors / 4, RM_OWN_DESCRIPTORS);
    crowds_limit(descriptors - kept, (size_t)conf_int(conf, SETTING_SERVER_BUFFER_MB) << 20);
}

Conf *daemon_prepare(const Arguments *arguments, Role role, GError **error)
{
    /* Containers may run as this user, who can then neither trace it nor get a core file. */
    prctl(PR_SET_DUMPABLE, 0);
    if (!follow_parent(arguments, error)) {
        return NULL;
    }
    size_t descriptors = net_raise_descriptor_limit();
    const char *directory = conf_choose_directory(arguments_text(arguments, "config", NULL));
    g_autoptr(Conf) conf = conf_load(directory, role, error);
    if (conf == NULL) {
        return NULL;
    }
    limit_peers(conf, role, descriptors);
    g_autoptr(Findings) findings = findings_new();
    findings_merge(findings, conf_findings(conf));
    rpc_security_check(conf, role, findings);
    http_guard_check(conf, findings);
    exposure_check(conf, role, findings);
    daemon_log_warnings(findings);
    return findings_check(findings, error) ? g_steal_pointer(&conf) : NULL;
}
