#include "os/lag.h"

#include <glib.h>
#include <stdbool.h>

LagProbe lag_probe_start(int64_t now_ms, double cpu_us)
{
    return (LagProbe){now_ms + LAG_QUIET_INTERVAL_MS, LAG_QUIET_INTERVAL_MS, now_ms, cpu_us};
}

void lag_probe_note(LagProbe *probe, int64_t now_ms, double cpu_us, Histogram *lags)
{
    int64_t late_ms = MAX(now_ms - probe->due_ms, 0);
    for (int64_t late = late_ms; late >= 0; late -= probe->interval_ms) {
        histogram_add(lags, (double)late * 1000);
    }
    int64_t elapsed_ms = now_ms - probe->judged_ms;
    if (elapsed_ms >= LAG_QUIET_INTERVAL_MS) {
        bool is_busy = (cpu_us - probe->judged_cpu_us) / 1000 >= (double)elapsed_ms / 10;
        probe->interval_ms = is_busy ? LAG_BUSY_INTERVAL_MS : LAG_QUIET_INTERVAL_MS;
        probe->judged_ms = now_ms;
        probe->judged_cpu_us = cpu_us;
    }
    /* It keeps its beat. A late probe runs just before the next long turn, so a whole interval
     * from now would always miss that turn's start, where the wait is longest. */
    probe->due_ms = now_ms + probe->interval_ms - late_ms % probe->interval_ms;
}
