/* Weighted fair division of one resource type, with minima and maxima. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double weight;
    int64_t minimum;
    int64_t maximum; /* not below the minimum */
    int64_t share;   /* the answer */
} Sharer;

/*
 * Gives each sharer its weight times one common level, rounded down and kept between its minimum
 * and maximum. The level is the least at which the shares add up to `total`, or if they cannot, at
 * which none can grow. So, as in Hadoop, minima and ties may take the sum beyond the total. It
 * takes at most 64 passes, whatever the numbers.
 */
void division_share_out(Sharer *sharers, size_t count, int64_t total);
