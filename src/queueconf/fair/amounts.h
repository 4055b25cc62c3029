/*
 * The Fair Scheduler's notations of resources: "1024 mb, 2 vcores", "50%", "50% memory, 20% cpu",
 * "memory-mb=1024, vcores=2" and "memory-mb=50%, vcores=20%".
 */
#pragma once

#include "core/resource_types.h"
#include "sched/queue_spec.h"

typedef struct {
    bool is_percent; /* every portion is of the same kind */
    Portion of[RESOURCE_MAX_TYPES];
} Amounts;

/*
 * A type that a list with "=" leaves out gets `missing`, or 100%. As in Hadoop, the forms that name
 * only memory and processors give none of any other type.
 */
bool fair_amounts_parse(const char *text, const ResourceTypes *types, int64_t missing,
                        Amounts *amounts, GError **error);

/* For amounts that are not percentages. Places beyond the types are 0. */
Resource fair_amounts_resource(const Amounts *amounts, const ResourceTypes *types);
