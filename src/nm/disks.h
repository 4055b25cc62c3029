/*
 * The local and log directories, and the state of each. A full one gets no new files, but is still
 * read; a failed one is trusted with nothing. Either is used again once it passes a check.
 */
#pragma once

#include "conf/conf.h"
#include "nm/health/health.h"
#include "os/loop.h"

typedef enum {
    DISKS_LOCAL,
    DISKS_LOG,
    DISK_KIND_COUNT,
} DiskKind;

enum {
    DISK_NOT_USABLE = -1
};

typedef struct Disks Disks;

/*
 * Creates and checks the directories, which blocks; later checks run on workers. The local ones
 * are locked, so it fails if another NodeManager uses one.
 */
Disks *disks_new(Loop *loop, const Conf *conf, GError **error);
void disks_free(Disks *disks);

typedef struct {
    /* Begins to remove about `bytes` that no one needs from a local directory; says how many. */
    int64_t (*make_room)(const char *root, int64_t bytes, void *data);
    LoopFunc on_change; /* of a directory's state */
    void *data;
} DiskWatcher;

/* Copies `watcher`. It is called before the loop runs. */
void disks_watch(Disks *disks, const DiskWatcher *watcher);

/* For when a write has failed: brings the next check forward, to within a second. */
void disks_suspect(Disks *disks);

/* Absolute paths, for reading and removing: a full disk still has its files. They never change. */
const char *const *disks_all(const Disks *disks, DiskKind kind);

/* Those that passed the last check, for g_strfreev(). */
char **disks_usable(const Disks *disks, DiskKind kind);

/* Of a local directory. Its room is in bytes, as at the last check, or DISK_NOT_USABLE. */
bool disks_has_failed(const Disks *disks, const char *root);
int64_t disks_room(const Disks *disks, const char *root);

/*
 * Healthy if enough of both kinds are usable, and at least one. The report names each that is not,
 * with the cause, and says what fills a full disk.
 */
Health disks_health(const Disks *disks);
