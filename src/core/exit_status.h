/*
 * How a container ended, where it was not its process's own choice: Hadoop's ContainerExitStatus.
 */
#pragma once

enum {
    EXIT_STATUS_UNKNOWN = -1000, /* it has not ended, or never ran */
    EXIT_STATUS_ABORTED = -100,  /* given back by its master, or lost with its node */
    EXIT_STATUS_DISKS_FAILED = -101,
    EXIT_STATUS_PREEMPTED = -102,
    EXIT_STATUS_EXCEEDED_VMEM = -103,
    EXIT_STATUS_EXCEEDED_PMEM = -104,
    EXIT_STATUS_KILLED_BY_MASTER = -105,
    EXIT_STATUS_KILLED_BY_RESOURCEMANAGER = -106,
    EXIT_STATUS_KILLED_AFTER_APP = -107,
    EXIT_STATUS_KILLED_BY_NODE_SCHEDULER = -108,
    EXIT_STATUS_EXCESS_LOGS = -109,
    EXIT_STATUS_LOST = 154, /* its node could not learn how it ended; a program may exit so too */
};
