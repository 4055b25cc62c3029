/*
 * Whether a container's processes use more memory than it was granted.
 *
 * The rule is Hadoop's. A process that has just been forked is counted with all its parent's
 * memory, so a container is over its limit if its aged processes are, or if all together are over
 * twice the limit.
 */
#pragma once

#include "conf/conf.h"
#include "core/ids.h"
#include "shim/processes.h"

/* In MiB. */
typedef struct {
    double all;
    double aged;
    double limit;
} MemoryUse;

typedef struct {
    MemoryUse physical;
    MemoryUse virtual;
    int exit_status; /* for the limit that is passed, or 0 */
} MemoryReading;

/* A process is aged if it started no later than `aged_ticks`. */
MemoryReading memory_read(const Conf *conf, int64_t granted_mb, const Process *processes,
                          size_t count, double aged_ticks);

/* The diagnostics for a reading that has an exit status, to be freed. It reorders `processes`. */
char *memory_explain(const MemoryReading *reading, ContainerId container, Process *processes,
                     size_t count);
