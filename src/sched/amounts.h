/*
 * Arithmetic on the resource types that a policy counts: the first `counted` of a Resource. Results
 * are 0 in the other types.
 */
#pragma once

#include "core/resource.h"

/*
 * Fractions such as 0.1 have no exact double, so a product that should be whole may miss by a few
 * of its last bits. These round as if it had not, and saturate far above any real amount.
 */
int64_t amount_floor(double amount);
int64_t amount_ceil(double amount);

/* `part` / `whole`, and 0 if the whole is 0. */
static inline double amount_ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

bool amounts_fit(int counted, const Resource *part, const Resource *whole);

/* The largest fraction of `whole` that `part` has in any type. */
double amounts_dominant_share(int counted, const Resource *part, const Resource *whole);

/*
 * Orders two vectors by their largest fractions of `whole`, then by their next largest, and so on.
 */
int amounts_compare(int counted, const Resource *a, const Resource *b, const Resource *whole);

Resource amounts_scale_down(int counted, const Resource *resource, double factor);
Resource amounts_scale_up(int counted, const Resource *resource, double factor);

/* To a multiple of `step`, in each type whose step is not 0. */
Resource amounts_round_down(int counted, const Resource *resource, const Resource *step);
Resource amounts_round_up(int counted, const Resource *resource, const Resource *step);
