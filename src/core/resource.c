#include "core/resource.h"

#include <glib.h>
#include <string.h>

/* The loops have a fixed length and no branch, so that the compiler turns them into vector code. */

Resource resource_filled(int64_t amount)
{
    Resource filled;
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        filled.amount[type] = amount;
    }
    return filled;
}

bool resource_is_zero(const Resource *resource)
{
    return resource_equal(resource, &(Resource){0});
}

bool resource_equal(const Resource *a, const Resource *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool resource_fits_in(const Resource *part, const Resource *whole)
{
    bool fits = true;
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        fits &= part->amount[type] <= whole->amount[type];
    }
    return fits;
}

/* A sum has overflowed if its sign differs from that of both its terms. */
static int64_t overflow_sign(int64_t a, int64_t b, int64_t sum)
{
    return (a ^ sum) & (b ^ sum);
}

void resource_add(Resource *restrict sum, const Resource *restrict addend)
{
    int64_t overflow = 0;
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        int64_t before = sum->amount[type];
        sum->amount[type] = (int64_t)((uint64_t)before + (uint64_t)addend->amount[type]);
        overflow |= overflow_sign(before, addend->amount[type], sum->amount[type]);
    }
    g_assert(overflow >= 0);
}

void resource_subtract(Resource *restrict difference, const Resource *restrict subtrahend)
{
    int64_t overflow = 0;
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        int64_t before = difference->amount[type];
        difference->amount[type] = (int64_t)((uint64_t)before - (uint64_t)subtrahend->amount[type]);
        overflow |= overflow_sign(difference->amount[type], subtrahend->amount[type], before);
    }
    g_assert(overflow >= 0);
}

Resource resource_remainder(const Resource *whole, const Resource *part)
{
    Resource left = *whole;
    resource_subtract(&left, part);
    return resource_max(&left, &(Resource){0});
}

Resource resource_min(const Resource *a, const Resource *b)
{
    Resource least;
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        least.amount[type] = MIN(a->amount[type], b->amount[type]);
    }
    return least;
}

Resource resource_max(const Resource *a, const Resource *b)
{
    Resource most;
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        most.amount[type] = MAX(a->amount[type], b->amount[type]);
    }
    return most;
}
