/* The labels of a `weft local` cluster, as its options give them. */
#pragma once

#include "cli/arguments.h"
#include "core/arena.h"

/* Each list ends with NULL. */
typedef struct {
    const char *const *of_nodes; /* "gpu&ssd" for the first node, and so on */
    const char *const *all;
    const char *const *tags;
    const char *const *merges;     /* a name and then its members with commas, for each */
    const char *const *partitions; /* that those make, beside the default one */
} LocalLabels;

/* What it fills in lies in `arena`. Fails with USAGE_ERROR. */
bool local_labels_read(const Arguments *arguments, Arena *arena, LocalLabels *labels,
                       GError **error);
