/*
 * The node's copies of the files that containers need.
 *
 * A file is downloaded once, however many wait for it, and a download that no one waits for any
 * more is killed. A copy stays while a lease holds it. After that an application's own stay until
 * it ends, and the others until the cache is over its size or their disk is full, the least
 * recently used going first. A failure is not remembered, and leaves no file.
 *
 *     copies.c     keeps copies, and evicts them
 *     downloads.c  makes them, with weft-fetch
 *     leases.c     lends them to containers
 *     turns        whose download goes next
 */
#pragma once

#include "core/ids.h"
#include "core/list.h"
#include "nm/janitor.h"
#include "nm/launch_plan.h"
#include "nm/nm.h"
#include "nm/state.h"
#include "nm/state.pb-c.h"

#define KEPT_COPY "copy"

enum {
    CACHE_MAX_SHARED_COPIES = 50000, /* however small they are */
    CACHE_DOWNLOAD_TIMEOUT_MS = 6 * 60 * 60 * 1000,
};

typedef struct Cache Cache;
typedef struct Lease Lease;

/* The cache outlives its leases. */
Cache *cache_new(NodeManager *nm);
void cache_free(Cache *cache);

/* `failure` is NULL if every copy is there. Called once, from the loop. It may free the lease. */
typedef void (*LeaseFunc)(const char *failure, void *data);

/* What these point to outlives the lease. */
typedef struct {
    const LaunchPlan *plan;
    const char *user;
    AppId app;
    List *app_copies;         /* the application's, where its idle copies are kept */
    const char *const *roots; /* the local directories in which layout_app() exists */
} LeaseRequest;

Lease *cache_lease(Cache *cache, const LeaseRequest *request, LeaseFunc done, void *data);

/* At any time; `done` is not called afterwards. */
void lease_free(Lease *lease);

/* The path of each of the plan's files, for g_strfreev(). */
char **lease_paths(const Lease *lease);

/* Hadoop's LOCALIZATION_COUNTERS: bytes missed and cached, files likewise, and the time. */
char *lease_counters(const Lease *lease);

/* For a copy that someone has deleted: the next lease of that file downloads it again. */
void lease_discard(Lease *lease, size_t file);

/* Forgets the copies of an application that has no lease left. They go with its directory. */
void cache_forget(List *idle_copies);

/* Removes unused shared copies from a local directory, up to about `bytes`. Gives their size. */
int64_t cache_make_room(Cache *cache, const char *root, int64_t bytes);

/* Forgets the copies on failed disks: the next lease of such a file downloads it again. */
void cache_drop_failed(Cache *cache);

/* Across a restart */

/* While it is off, no copy is removed to make room. */
void cache_set_evicting(Cache *cache, bool evicting);

/* Leaves the copies and their records as they are, for the next run, whatever is freed from now. */
void cache_leave(Cache *cache);

/* Takes up an earlier run's copy; `app_copies` is NULL for a shared one. False if it is no use. */
bool cache_restore(Cache *cache, int64_t number, const Pb__KeptCopy *kept, List *app_copies);

/* The numbers of a lease's copies, and a lease on those that are still known. It calls nothing. */
int64_t *lease_numbers(const Lease *lease, Arena *arena, size_t *count);
Lease *cache_lease_again(Cache *cache, const int64_t *numbers, size_t count);

/* Whether a directory of this name, in a filecache, is a known copy or is in use. */
bool cache_owns(const Cache *cache, const char *name);
