/*
 * What has become of each container of one application, which its master and its nodes both note.
 * Servers number them from 1 upwards, so a byte for each number will do.
 */
#pragma once

#include "core/ids.h"

typedef enum {
    FATE_UNKNOWN,
    FATE_RUNNING,
    FATE_ENDED, /* just before its node tells the server, which cannot honestly know earlier */
    FATE_COMPLETED,
} Fate;

/* It starts as zeros, but for `app`. Its owner frees `fates`. */
typedef struct {
    AppId app;
    uint8_t *fates;
    size_t size;
} Ledger;

/* Where the Fate of a container is, until the next call. Gives up on another application's. */
uint8_t *ledger_fate(Ledger *ledger, const ContainerId *id);

/* Gives up, naming the container, unless `condition` holds. */
void expect_of(const ContainerId *id, bool condition, const char *complaint);
