#include "sim/gauge.h"
#include "sim/spread.h"
#include "sim/watch.h"
#include "test.h"

TEST(gauge, keeps_its_area_as_its_steps_double)
{
    Gauge gauge = {0};
    gauge_change(&gauge, 0, 4);
    gauge_change(&gauge, 1000, -3);
    gauge_change(&gauge, 501000, 0);
    g_assert_cmpint(gauge_step_ms(&gauge), ==, 2000);
    g_assert_cmpuint(gauge_point_count(&gauge), ==, 251);
    g_assert_cmpfloat(gauge_area(&gauge), ==, 504000);
    g_assert_cmpfloat(gauge_mean_at(&gauge, 0), ==, 2.5);
    g_assert_cmpfloat(gauge_mean_at(&gauge, 250), ==, 1); /* though it is half a step */
}

TEST(spread, percentiles_are_a_little_high_at_most)
{
    Spread spread = {0};
    for (int64_t ms = 1; ms <= 100000; ms++) {
        spread_add(&spread, ms);
    }
    WaitSummary summary = spread_summary(&spread);
    g_assert_cmpfloat(summary.mean_ms, ==, 50000.5);
    g_assert_true(summary.p50_ms >= 50000 && summary.p50_ms <= 51000);
    g_assert_true(summary.p90_ms >= 90000 && summary.p90_ms <= 91800);
    g_assert_cmpint(summary.longest_ms, ==, 100000);
    spread_clear(&spread);
}

TEST(watch, skips_rounds_that_can_come_to_nothing)
{
    Watch watch = {.patience_ms = 100};
    watch_note_start(&watch, 1000, 5000);
    g_assert_cmpint(watch_next_tick(&watch, 1100, 6000), ==, 1100);
    g_assert_cmpint(watch_next_tick(&watch, 1101, 6000), ==, 5900);
    g_assert_cmpint(watch_next_tick(&watch, 5950, 6000), ==, 5950);
    g_assert_cmpint(watch_next_tick(&watch, 1101, TIME_NEVER), ==, TIME_NEVER);
}

TEST(watch, thrashing_takes_many_losses_and_long_without_an_advance)
{
    Watch watch = {.patience_ms = 100};
    watch_note_start(&watch, 0, 900);
    g_assert_false(watch_sees_thrashing(&watch, 20000));
    for (int i = 0; i < 100; i++) {
        watch_note_loss(&watch, i);
    }
    g_assert_false(watch_sees_thrashing(&watch, 9000));
    g_assert_true(watch_sees_thrashing(&watch, 20000));
    watch_note_advance(&watch, 20000);
    g_assert_false(watch_sees_thrashing(&watch, 90000));
}
