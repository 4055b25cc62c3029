/*
 * When to probe a loop's lag, and what a late probe counts for. It reads no clock.
 *
 * One probe a second is too few for a percentile, and many would keep waking a daemon that has
 * nothing to do. So they come often only while the loop is busy.
 */
#pragma once

#include "core/histogram.h"

enum {
    LAG_QUIET_INTERVAL_MS = 1000,
    LAG_BUSY_INTERVAL_MS = 10, /* after a second in which the loop used a tenth of a core */
};

typedef struct {
    int64_t due_ms;
    int64_t interval_ms;
    int64_t judged_ms;    /* when the interval was last chosen, */
    double judged_cpu_us; /* and the processor time that the loop had used by then */
} LagProbe;

LagProbe lag_probe_start(int64_t now_ms, double cpu_us);

/*
 * Adds the probe that was due to `lags`, and with it those that it has kept from being made: a
 * stall counts by its length, and not once. Then sets the next one.
 */
void lag_probe_note(LagProbe *probe, int64_t now_ms, double cpu_us, Histogram *lags);
