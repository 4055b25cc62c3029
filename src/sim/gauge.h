/*
 * A level that changes over time, kept as its area in each of a bounded number of steps. The steps
 * double as time goes on, so gauges that have been brought to the same time have the same ones.
 * A plain value, which starts as zeros.
 */
#pragma once

#include "sim/outcome.h"

typedef struct {
    int64_t level;
    int64_t since;
    int doublings;
    double area[OUTCOME_MAX_POINTS]; /* the level times milliseconds */
} Gauge;

/* Time never goes back. A change of 0 only brings the gauge up to `now`. */
void gauge_change(Gauge *gauge, int64_t now, int64_t change);

/* These are about the time up to the last change. */
int64_t gauge_step_ms(const Gauge *gauge);
size_t gauge_point_count(const Gauge *gauge);
double gauge_mean_at(const Gauge *gauge, size_t point);
double gauge_area(const Gauge *gauge);
