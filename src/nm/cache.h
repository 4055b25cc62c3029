/*
 * The node's copies of the files that containers need.
 *
 * A file is downloaded once, however many wait for it, and a download that no one waits for any
 * more is killed. A copy stays while a lease holds it. After that an application's own stay until
 * it ends, and the others until the cache is over its size, the least recently used going first. A
 * failure is not remembered, and leaves no file.
 */
#pragma once

#include "conf/conf.h"
#include "core/ids.h"
#include "core/list.h"
#include "nm/janitor.h"
#include "nm/launch_plan.h"

enum {
    CACHE_MAX_SHARED_COPIES = 50000, /* however small they are */
    CACHE_DOWNLOAD_TIMEOUT_MS = 6 * 60 * 60 * 1000,
};

typedef struct Cache Cache;
typedef struct Lease Lease;

/* The arguments outlive the cache, and the cache its leases. */
Cache *cache_new(Loop *loop, const Conf *conf, const char *fetch_program, Janitor *janitor);
void cache_free(Cache *cache);

/* `failure` is NULL if every copy is there. Called once, from the loop. It may free the lease. */
typedef void (*LeaseFunc)(const char *failure, void *data);

typedef struct {
    const LaunchPlan *plan;
    const char *user;
    AppId app;
    List *app_copies; /* the application's, where its idle copies are kept; it outlives the lease */
    const char *root; /* the local directory for new copies, in which layout_cache() exists */
} LeaseRequest;

Lease *cache_lease(Cache *cache, const LeaseRequest *request, LeaseFunc done, void *data);

/* At any time; `done` is not called afterwards. */
void lease_free(Lease *lease);

/* The path of each of the plan's files, for g_strfreev(). */
char **lease_paths(const Lease *lease);

/* Hadoop's LOCALIZATION_COUNTERS: bytes missed and cached, files missed and cached, and the time.
 */
char *lease_counters(const Lease *lease);

/* For a copy that someone has deleted: the next lease of that file downloads it again. */
void lease_discard(Lease *lease, size_t file);

/* Forgets the copies of an application that has no lease left. They go with its directory. */
void cache_forget(List *idle_copies);
