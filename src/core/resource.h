/*
 * Resource vectors: one amount for each type in a ResourceTypes, and 0 in the unused places.
 *
 * There is no "greater than". A vector fits in another or does not, and is zero or is not; any
 * other order belongs to a scheduling policy.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RESOURCE_MEMORY = 0, /* in MiB */
    RESOURCE_VCORES = 1,
    RESOURCE_FIRST_CUSTOM = 2,
    RESOURCE_MAX_TYPES = 16,
};

/* The most of one type that a node or container may have. It keeps the sum over all nodes exact. */
#define RESOURCE_MAX_AMOUNT (INT64_C(1) << 44)

typedef struct {
    int64_t amount[RESOURCE_MAX_TYPES];
} Resource;

static inline Resource resource_of(int64_t memory_mb, int64_t vcores)
{
    return (Resource){.amount = {[RESOURCE_MEMORY] = memory_mb, [RESOURCE_VCORES] = vcores}};
}

/* The same amount of every type. */
Resource resource_filled(int64_t amount);

bool resource_is_zero(const Resource *resource);
bool resource_equal(const Resource *a, const Resource *b);

/* Whether no amount of `part` exceeds that of `whole`. */
bool resource_fits_in(const Resource *part, const Resource *whole);

/* Overflow in these is a bug, and aborts: amounts are bounded where they enter. */
void resource_add(Resource *sum, const Resource *addend);
void resource_subtract(Resource *difference, const Resource *subtrahend);

/* Adds `times` × `size`, which is 0 beyond the first `type_count` types. False if that overflows,
 * and then the total means nothing. */
static inline bool resource_try_shift(int type_count, Resource *total, const Resource *size,
                                      int64_t times)
{
    for (int type = 0; type < type_count; type++) {
        int64_t change = 0;
        if (__builtin_mul_overflow(size->amount[type], times, &change) ||
            __builtin_add_overflow(total->amount[type], change, &total->amount[type])) {
            return false;
        }
    }
    return true;
}

/* The same for the books that every grant changes, where overflow is a bug. */
static inline void resource_shift(int type_count, Resource *total, const Resource *size,
                                  int64_t times)
{
    if (!resource_try_shift(type_count, total, size, times)) {
        g_assert_not_reached();
    }
}

/* Type by type: what is left of `whole` after `part`, at least 0; the smaller; the larger. */
Resource resource_remainder(const Resource *whole, const Resource *part);
Resource resource_min(const Resource *a, const Resource *b);
Resource resource_max(const Resource *a, const Resource *b);
