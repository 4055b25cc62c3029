/*
 * Chance without a state. Each thing that is drawn has a key that is made from the seed and its
 * place in the workload, so it is the same whenever, and under whatever scheduler, it is drawn.
 */
#pragma once

#include "sim/workload.h"

/* The key of the part numbered `part` of what has `key`. The seed is the first key. */
uint64_t draw_key(uint64_t key, uint64_t part);

int64_t draw_from(uint64_t key, Range range);
int64_t draw_exponential(uint64_t key, int64_t mean);
