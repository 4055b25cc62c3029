/* The local and log directories, and which of them can be written to. */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"

typedef enum {
    DISKS_LOCAL,
    DISKS_LOG,
    DISK_KIND_COUNT,
} DiskKind;

typedef struct Disks Disks;

/*
 * Creates and checks the directories, which blocks; later checks run on a worker. The local ones
 * are locked, so it fails if another NodeManager uses one.
 */
Disks *disks_new(Loop *loop, const Conf *conf, GError **error);
void disks_free(Disks *disks);

/* Absolute paths, for reading and removing: a full disk still has its files. They never change. */
const char *const *disks_all(const Disks *disks, DiskKind kind);

/* Those that passed the last check, for g_strfreev(). */
char **disks_usable(const Disks *disks, DiskKind kind);

typedef struct {
    bool healthy; /* enough of both kinds are usable, and at least one */
    const char
        *report; /* names each that is not, with the cause; valid for this turn of the loop */
    int64_t time;
} Health;

Health disks_health(const Disks *disks);
