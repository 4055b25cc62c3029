#include "cli/run/progress.h"

#include "cli/report.h"
#include "cli/units.h"

#include <string.h>

enum {
    TELL_INTERVAL_MS = 2000,
    NOTABLE_WAIT_MS = 1000,
};

void progress_clear(Progress *progress)
{
    g_clear_pointer(&progress->told_reason, g_free);
}

static int total(Tally tally)
{
    return tally.waiting + tally.running + tally.succeeded + tally.failed;
}

/* A reason that differs only in its figures, or in Hadoop's timestamp, is not told again. */
static char *without_figures(const char *reason)
{
    GString *words = g_string_new(NULL);
    for (; *reason != '\0'; reason++) {
        if (!g_ascii_isdigit(*reason)) {
            g_string_append_c(words, *reason);
        }
    }
    return g_string_free(words, false);
}

static void tell_reason(Progress *progress, int waiting)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppReport *report = remote_app_report(progress->remote, arena, progress->app, NULL);
    if (report == NULL || report_app_is_over(report)) {
        return;
    }
    g_autofree char *reason = without_figures(report_diagnostics(report));
    if (g_strcmp0(reason, progress->told_reason) != 0) {
        console_say(progress->console, "waiting for %d container%s\n%s", waiting, plural(waiting),
                    report_diagnostics(report));
        g_free(progress->told_reason);
        progress->told_reason = g_steal_pointer(&reason);
    }
}

void progress_update(Progress *progress, Tally tally, int64_t quiet_ms)
{
    int64_t now = loop_now(progress->remote->loop);
    if (tally.waiting > 0 && quiet_ms >= NOTABLE_WAIT_MS &&
        now - progress->reason_time >= TELL_INTERVAL_MS) {
        progress->reason_time = now;
        tell_reason(progress, tally.waiting);
    }
    if (total(tally) > 1 && tally.waiting < total(tally) &&
        now - MAX(progress->told_time, progress->start_time) >= TELL_INTERVAL_MS &&
        memcmp(&tally, &progress->told_tally, sizeof tally) != 0) {
        progress->told_time = now;
        progress->told_tally = tally;
        console_say(progress->console, "%d of %d done, %d running, %d waiting",
                    tally.succeeded + tally.failed + tally.exited, total(tally),
                    tally.running - tally.exited, tally.waiting);
    }
}

char *progress_summary(Tally tally)
{
    const char *verb = tally.failed > 0 ? "failed" : "succeeded";
    int count = tally.failed > 0 ? tally.failed : tally.succeeded;
    return total(tally) == 1 ? g_strdup_printf("the container %s", verb)
                             : g_strdup_printf("%d of %d containers %s", count, total(tally), verb);
}
