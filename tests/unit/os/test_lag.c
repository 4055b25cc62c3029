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

static int64_t count_over_20_ms(const Histogram *lags)
{
    g_assert_cmpint(HISTOGRAM_BOUNDS_US[BUCKET_20_MS], ==, 20000);
    int64_t over = lags->count;
    for (int i = 0; i <= BUCKET_20_MS; i++) {
        over -= lags->buckets[i];
    }
    return over;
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

    g_assert_cmpint(count_over_20_ms(&lags), ==, 48);
    g_assert_cmpint(lags.count, ==, 1051);
}

TEST(lag, long_turns_in_a_row_are_sampled_from_their_start)
{
    enum {
        TURN_MS = 29
    };
    double cpu_us = 0;
    LagProbe probe = lag_probe_start(0, cpu_us);
    play(&probe, 10000, 50, &cpu_us, &(Histogram){0});
    Histogram lags = {0};
    int64_t now = probe.due_ms;
    for (int turn = 0; turn < 100; turn++, now += TURN_MS) {
        cpu_us += TURN_MS * 1000;
        lag_probe_note(&probe, now, cpu_us, &lags);
    }
    /* Of those who come at any time, 8 in 29 wait for more than 20 ms. */
    g_assert_cmpfloat_with_epsilon((double)count_over_20_ms(&lags) / (double)lags.count,
                                   8.0 / TURN_MS, 0.01);
}
