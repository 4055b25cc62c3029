/*
 * What a node, or one of its checks, says of its health.
 *
 *     scripts  runs the operator's health scripts
 *     probe    checks one directory, for nm/disks.h
 *     census   finds out what fills a disk
 *     fillers  does that on a worker, and keeps the result
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool healthy;
    const char *report; /* may name trouble though it is healthy; valid for this turn of the loop */
    int64_t time;       /* of the last check */
} Health;
