#include "sim/gauge.h"

static const int64_t FIRST_STEP_MS = 125;

int64_t gauge_step_ms(const Gauge *gauge)
{
    return FIRST_STEP_MS << gauge->doublings;
}

static void double_steps(Gauge *gauge)
{
    for (size_t i = 0; i < OUTCOME_MAX_POINTS; i++) {
        gauge->area[i] =
            2 * i < OUTCOME_MAX_POINTS ? gauge->area[2 * i] + gauge->area[2 * i + 1] : 0;
    }
    gauge->doublings++;
}

void gauge_change(Gauge *gauge, int64_t now, int64_t change)
{
    while (now > gauge_step_ms(gauge) * OUTCOME_MAX_POINTS) {
        double_steps(gauge);
    }
    while (gauge->since < now) {
        int64_t point = (gauge->since >> gauge->doublings) / FIRST_STEP_MS;
        int64_t until = MIN((point + 1) * gauge_step_ms(gauge), now);
        gauge->area[point] += (double)gauge->level * (double)(until - gauge->since);
        gauge->since = until;
    }
    gauge->level += change;
}

size_t gauge_point_count(const Gauge *gauge)
{
    int64_t step = gauge_step_ms(gauge);
    return (size_t)((gauge->since + step - 1) / step);
}

double gauge_mean_at(const Gauge *gauge, size_t point)
{
    int64_t step = gauge_step_ms(gauge);
    return gauge->area[point] / (double)MIN(step, gauge->since - (int64_t)point * step);
}

double gauge_area(const Gauge *gauge)
{
    double sum = 0;
    for (size_t i = 0; i < OUTCOME_MAX_POINTS; i++) {
        sum += gauge->area[i];
    }
    return sum;
}
