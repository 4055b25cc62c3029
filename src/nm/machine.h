/* What this machine has, and how much of it is in use, by anyone. Both functions block. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t memory_mb;
    int cores;
    int threads; /* hardware threads, on all cores together */
} Hardware;

Hardware machine_hardware(void);

typedef struct {
    double memory_mb; /* that cannot be reclaimed */
    double swap_mb;
    double busy_ticks; /* of all processors, since the machine booted */
} MachineUse;

MachineUse machine_use(void);
