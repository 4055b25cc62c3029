/*
 * Blocking work, done on a thread and finished on the loop.
 *
 * Each kind of work has a pool of its own, so that slow name look-ups cannot hold up deletions.
 * Jobs start in the order given. Every function here is called on the loop's thread.
 */
#pragma once

#include "os/loop.h"

typedef struct WorkerPool WorkerPool;
typedef struct Job Job;

/*
 * A job's three steps, which each get its `data`. That data must hold all that `work` reads or
 * writes, since the job's owner may be gone before `work` returns.
 */
typedef struct {
    LoopFunc work;    /* on a thread; may block */
    LoopFunc done;    /* then on the loop, unless the job was abandoned; may be NULL */
    LoopFunc release; /* last, on the loop, whatever happened; may be NULL */
} JobSteps;

/* Threads are started as they are needed, up to `max_threads`. */
WorkerPool *worker_pool_new(Loop *loop, int max_threads);

/* Abandons every job, and waits for those that are in `work`. */
void worker_pool_free(WorkerPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkerPool, worker_pool_free)

/* The jobs that have not been released yet, for a caller that bounds them or waits for them. */
size_t worker_pool_backlog(const WorkerPool *pool);

/* Copies `steps`. The result is valid until `done` is called or the job is abandoned. */
Job *worker_submit(WorkerPool *pool, const JobSteps *steps, void *data);

/*
 * For an owner that goes away: `done` is not called, nor `work` if it has not begun. NULL is fine.
 */
void job_abandon(Job *job);
