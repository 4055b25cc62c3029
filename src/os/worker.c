#include "os/worker.h"

#include "core/list.h"

#include <errno.h>
#include <event2/event.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct WorkerPool {
    GThreadPool *threads;
    GAsyncQueue *finished; /* jobs on their way back to the loop */
    int finished_count;    /* an eventfd that counts them */
    struct event *on_finished;
    List jobs;
    size_t backlog;
};

struct Job {
    JobSteps steps;
    void *data;
    atomic_bool abandoned;
    Link link;
};

static void run_on_thread(void *item, void *data)
{
    Job *job = item;
    WorkerPool *pool = data;
    if (!job->abandoned) {
        job->steps.work(job->data);
    }
    g_async_queue_push(pool->finished, job);
    eventfd_write(pool->finished_count, 1);
}

static void finish(WorkerPool *pool, Job *job)
{
    link_remove(&job->link);
    pool->backlog--;
    if (!job->abandoned && job->steps.done != NULL) {
        job->steps.done(job->data);
    }
    if (job->steps.release != NULL) {
        job->steps.release(job->data);
    }
    g_free(job);
}

/* One job a turn, so that a burst cannot stall the loop and `done` may free the pool. */
static void finish_one(evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    WorkerPool *pool = data;
    eventfd_t one;
    if (eventfd_read(fd, &one) == 0) {
        finish(pool, g_async_queue_pop(pool->finished));
    }
}

WorkerPool *worker_pool_new(Loop *loop, int max_threads)
{
    WorkerPool *pool = g_new0(WorkerPool, 1);
    pool->finished_count = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
    if (pool->finished_count < 0) {
        g_error("cannot make a pool of workers: %s", g_strerror(errno));
    }
    pool->threads = g_thread_pool_new(run_on_thread, pool, max_threads, FALSE, NULL);
    pool->finished = g_async_queue_new();
    pool->on_finished =
        event_new(loop_base(loop), pool->finished_count, EV_READ | EV_PERSIST, finish_one, pool);
    event_add(pool->on_finished, NULL);
    list_init(&pool->jobs);
    return pool;
}

void worker_pool_free(WorkerPool *pool)
{
    if (pool == NULL) {
        return;
    }
    list_for_each (&pool->jobs, Job, link, job) {
        job_abandon(job);
    }
    g_thread_pool_free(pool->threads, FALSE, TRUE);
    list_for_each (&pool->jobs, Job, link, job) {
        finish(pool, job);
    }
    event_free(pool->on_finished);
    close(pool->finished_count);
    g_async_queue_unref(pool->finished);
    g_free(pool);
}

size_t worker_pool_backlog(const WorkerPool *pool)
{
    return pool->backlog;
}

Job *worker_submit(WorkerPool *pool, const JobSteps *steps, void *data)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.steps = *steps, .data = data};
    list_append(&pool->jobs, &job->link);
    pool->backlog++;
    /* If no thread can be started now, the job stays queued for one that exists or comes later. */
    g_thread_pool_push(pool->threads, job, NULL);
    return job;
}

void job_abandon(Job *job)
{
    if (job != NULL) {
        job->abandoned = true;
    }
}
