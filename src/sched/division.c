#include "sched/division.h"

#include <float.h>
#include <glib.h>

/* Doubles that are not negative are in the same order as their bits, so a search over the bits
 * copes with weights of any magnitude. */
typedef union {
    double value;
    uint64_t bits;
} Level;

static int64_t share_at(const Sharer *sharer, double level)
{
    double share = sharer->weight * level;
    return share >= (double)sharer->maximum ? sharer->maximum
                                            : MAX((int64_t)share, sharer->minimum);
}

/* Negative, zero or positive, as the shares at `level` add up to less than `total`, or more. */
static int compare_sum(const Sharer *sharers, size_t count, double level, int64_t total)
{
    int64_t left = total;
    for (size_t i = 0; i < count && left >= 0; i++) {
        left -= share_at(&sharers[i], level);
    }
    return (left < 0) - (left > 0);
}

static double find_level(const Sharer *sharers, size_t count, int64_t total)
{
    Level low = {.value = 0};
    Level high = {.value = DBL_MAX};
    while (low.bits < high.bits) {
        Level middle = {.bits = low.bits + (high.bits - low.bits) / 2};
        int order = compare_sum(sharers, count, middle.value, total);
        if (order == 0) {
            return middle.value;
        }
        if (order < 0) {
            low.bits = middle.bits + 1;
        } else {
            high = middle;
        }
    }
    return high.value;
}

void division_share_out(Sharer *sharers, size_t count, int64_t total)
{
    double level = find_level(sharers, count, total);
    for (size_t i = 0; i < count; i++) {
        sharers[i].share = share_at(&sharers[i], level);
    }
}
