/* The distribution of any number of waits, in memory that grows only with the longest one. */
#pragma once

#include "sim/outcome.h"

/* It starts as zeros. */
typedef struct {
    int64_t count;
    double sum_ms;
    GArray *buckets;
} Spread;

void spread_add(Spread *spread, int64_t ms);
void spread_clear(Spread *spread);
WaitSummary spread_summary(const Spread *spread);
