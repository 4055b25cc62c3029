/* The notations of `capacity` and `maximum-capacity`: "25", "3w", "[memory=4Gi,vcores=50%]". */
#pragma once

#include "core/resource_types.h"
#include "sched/queue_spec.h"

#define PORTION_MAX_WEIGHT 10000

typedef struct {
    Portion of[RESOURCE_MAX_TYPES]; /* a plain number is a percentage, and may be out of range */
    bool is_vector;                 /* in brackets; a type that is left out then has the amount 0 */
    char unknown_type[80];          /* the last, or ""; they are passed over, as in Hadoop */
} Portions;

bool portions_parse(const char *text, const ResourceTypes *types, Portions *portions,
                    GError **error);

/* Gives every type the same portion. */
void portions_fill(Portion *portions, PortionKind kind, double value);

/* Whether every type's portion is of that kind. */
bool portions_are(const Portion *portions, const ResourceTypes *types, PortionKind kind);
