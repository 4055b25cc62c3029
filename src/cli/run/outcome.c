#include "cli/run/outcome.h"

#include "core/exit_status.h"

#include <glib.h>
#include <string.h>

enum {
    MAX_DIAGNOSTIC_LINES = 12
};

/* NULL if YARN did not end it. */
static const char *kill_reason(int exit_status)
{
    switch (exit_status) {
    case EXIT_STATUS_ABORTED:
        return "was lost with its node, or taken back by the cluster";
    case EXIT_STATUS_DISKS_FAILED:
        return "was killed because its node's disks failed";
    case EXIT_STATUS_PREEMPTED:
        return "was preempted, to make room for another application";
    case EXIT_STATUS_EXCEEDED_VMEM:
    case EXIT_STATUS_EXCEEDED_PMEM:
        return "was killed for using too much memory; ask for more with --memory";
    case EXIT_STATUS_KILLED_BY_MASTER:
    case EXIT_STATUS_KILLED_BY_RESOURCEMANAGER:
    case EXIT_STATUS_KILLED_AFTER_APP:
    case EXIT_STATUS_KILLED_BY_NODE_SCHEDULER:
        return "was killed by the cluster";
    default:
        return NULL;
    }
}

int outcome_status(int exit_status)
{
    if (exit_status >= 0 && exit_status <= 255) {
        return exit_status;
    }
    return kill_reason(exit_status) != NULL ? EXIT_KILLED : EXIT_RUN_FAILED;
}

/* Hadoop goes on with a dump of the processes, or with a stack trace. */
static void append_gist(GString *text, const char *diagnostics)
{
    g_auto(GStrv) lines = g_strsplit(diagnostics, "\n", MAX_DIAGNOSTIC_LINES + 1);
    for (int i = 0; i < MAX_DIAGNOSTIC_LINES && lines[i] != NULL; i++) {
        if (g_str_has_prefix(lines[i], "Dump of the ") || g_str_has_prefix(lines[i], "\tat ")) {
            break;
        }
        g_string_append_printf(text, "\n%s", lines[i]);
    }
}

char *outcome_text(int exit_status, bool ran, const char *diagnostics)
{
    GString *text = g_string_new(kill_reason(exit_status));
    if (text->len > 0) {
        append_gist(text, diagnostics);
    } else if (!ran || exit_status < 0) {
        g_string_append(text, "could not be started");
        append_gist(text, diagnostics);
    } else if (exit_status == EXIT_STATUS_LOST) { /* it names no signal, and may have a cause */
        g_string_printf(text, "ended with status %d", exit_status);
        append_gist(text, diagnostics);
    } else {
        g_string_printf(text, "exited with status %d", exit_status);
        const char *signal_name = exit_status > 128 ? sigabbrev_np(exit_status - 128) : NULL;
        if (signal_name != NULL) {
            g_string_append_printf(text, " (SIG%s)", signal_name);
        }
    }
    return g_string_free(text, false);
}
