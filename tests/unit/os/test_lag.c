#include "os/lag.h"
#include "test.h"

enum {
    BUCKET_20_MS = 4
};

/* Runs the probes of `ms` on time, on a loop that uses `percent` of a core. */
static void play(LagProbe *probe, int64_t ms, int percent, double *cpu_us, Histogram *lags)
{
    for (int64_t end = probe->due_ms + ms; probe->due_ms < end;) {
        *cpu_us += (double)(probe->interval_ms * 10 * percent);
        lag_probe_note(probe, probe->due_ms, *cpu_us, lags);
    }
}

TEST(lag, probes_come_often_only_while_the_loop_is_busy)
{
    Histogram lags = {0};
    double cpu_us = 0;
    LagProbe probe = lag_probe_start(0, cpu_us);
    play(&probe, 10000, 9, &cpu_us, &lags);
    g_assert_cmpint(lags.count, ==, 10);
    play(&probe, 10000, 11, &cpu_us, &lags);
    g_assert_cmpint(lags.count, ==, 1010);
    play(&probe, 2000, 0, &cpu_us, &lags);
    g_assert_cmpint(probe.interval_ms, ==, LAG_QUIET_INTERVAL_MS);
    g_assert_cmpint(lags.buckets[0], ==, lags.count);
}

TEST(lag, a_stall_counts_by_its_length)
{
    Histogram lags = {0};
    double cpu_us = 0;
    LagProbe probe = lag_probe_start(0, cpu_us);
    play(&probe, 10000, 50, &cpu_us, &lags);
    lag_probe_note(&probe, probe.due_ms + 500, cpu_us + 500000, &lags);

    g_assert_cmpint(HISTOGRAM_BOUNDS_US[BUCKET_20_MS], ==, 20000);
    int64_t over = lags.count;
    for (int i = 0; i <= BUCKET_20_MS; i++) {
        over -= lags.buckets[i];
    }
    g_assert_cmpint(over, ==, 48);
    g_assert_cmpint(lags.count, ==, 1051);
}
