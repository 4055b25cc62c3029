/* Jobs on threads: their steps, their order, and owners that go away. */
#include "os/worker.h"
#include "test.h"

typedef struct {
    GAsyncQueue *gate; /* if set, work waits for an item from it */
    GThread *worked_on;
    GThread *done_on;
    bool released;
    WorkerPool *pool_to_free;
} Probe;

static void work(void *data)
{
    Probe *probe = data;
    if (probe->gate != NULL) {
        g_async_queue_pop(probe->gate);
    }
    probe->worked_on = g_thread_self();
}

static void done(void *data)
{
    Probe *probe = data;
    probe->done_on = g_thread_self();
    worker_pool_free(probe->pool_to_free);
}

static void release(void *data)
{
    ((Probe *)data)->released = true;
}

static const JobSteps STEPS = {work, done, release};

static void await_release(Loop *loop, const Probe *probe)
{
    while (!probe->released) {
        loop_step(loop);
    }
}

TEST(worker, works_on_a_thread_and_finishes_on_the_loop)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(WorkerPool) pool = worker_pool_new(loop, 2);
    Probe probe = {0};
    worker_submit(pool, &STEPS, &probe);
    g_assert_cmpuint(worker_pool_backlog(pool), ==, 1);
    await_release(loop, &probe);
    g_assert_true(probe.worked_on != NULL && probe.worked_on != g_thread_self());
    g_assert_true(probe.done_on == g_thread_self());
    g_assert_cmpuint(worker_pool_backlog(pool), ==, 0);
}

TEST(worker, a_stuck_pool_holds_up_no_other_and_an_abandoned_job_is_only_released)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(GAsyncQueue) gate = g_async_queue_new();
    g_autoptr(WorkerPool) slow = worker_pool_new(loop, 1);
    g_autoptr(WorkerPool) quick = worker_pool_new(loop, 1);
    Probe stuck = {.gate = gate};
    Probe abandoned = {0};
    Probe other = {0};
    worker_submit(slow, &STEPS, &stuck);
    job_abandon(worker_submit(slow, &STEPS, &abandoned));
    worker_submit(quick, &STEPS, &other);

    await_release(loop, &other);
    g_assert_false(stuck.released);
    g_async_queue_push(gate, gate);
    await_release(loop, &abandoned);
    g_assert_nonnull(stuck.done_on);
    g_assert_null(abandoned.worked_on);
    g_assert_null(abandoned.done_on);
}

TEST(worker, freeing_the_pool_from_a_job_releases_the_rest)
{
    g_autoptr(Loop) loop = loop_new();
    WorkerPool *pool = worker_pool_new(loop, 1);
    Probe probes[20] = {{.pool_to_free = pool}};
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        worker_submit(pool, &STEPS, &probes[i]);
    }
    await_release(loop, &probes[0]);
    for (size_t i = 1; i < G_N_ELEMENTS(probes); i++) {
        g_assert_true(probes[i].released);
        g_assert_null(probes[i].done_on);
    }
}
