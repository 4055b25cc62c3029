/* The workload that a person types, and `weft trace` saves. docs/simulator.md has the format. */
#pragma once

#include "sim/workload.h"

enum {
    TYPED_VERSION = 1,
    TYPED_MAX_LINE = 128 * 1024, /* bytes */
};

/* Adds to the workload. An error reads "PATH:LINE: cause", and leaves it half made. */
bool typed_read(Workload *workload, const char *path, const char *text, size_t size,
                GError **error);
