/*
 * Steps on threads. A WorkerPool would not do: it belongs to one loop, and whoever frees it waits
 * for its jobs, while nothing can interrupt the half minute that the library gives a silent KDC.
 */
#include "auth/kerberos/context.h"

#include <event2/event.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    THREADS_PER_ROLE = 4,
};

/* The loop has a reference until it has called back, and a thread until it has finished. */
struct Step {
    KerberosContext *context;
    int finished; /* an eventfd, or -1 if the step never started */
    atomic_bool is_abandoned;
    atomic_bool is_finished;

    /* The loop's. */
    struct event *event;
    KerberosStepFunc done;
    void *data;

    /* The thread's, until `is_finished`. */
    Arena *arena;
    Blob token;
    Blob reply;
    GError *error;
};

static void clear_step(void *data)
{
    Step *step = data;
    if (step->finished >= 0) {
        close(step->finished);
    }
    g_clear_error(&step->error);
    arena_free(step->arena);
}

static void step_unref(Step *step)
{
    g_atomic_rc_box_release_full(step, clear_step);
}

static void run_on_thread(void *item, G_GNUC_UNUSED void *data)
{
    Step *step = item;
    library_enter();
    if (!step->is_abandoned) {
        kerberos_context_step_now(step->context, step->token, step->arena, &step->reply,
                                  &step->error);
    }
    context_unref(step->context);
    library_leave();
    step->is_finished = true;
    eventfd_write(step->finished, 1);
    step_unref(step);
}

static void *start_pool(G_GNUC_UNUSED void *unused)
{
    return g_thread_pool_new(run_on_thread, NULL, THREADS_PER_ROLE, FALSE, NULL);
}

static bool submit(Step *step, Blob token, GError **error)
{
    static GOnce pools[] = {G_ONCE_INIT, G_ONCE_INIT};
    bool is_initiator = step->context->is_initiator;
    GThreadPool *pool = g_once(&pools[is_initiator], start_pool, NULL);
    if (g_thread_pool_unprocessed(pool) >= KERBEROS_MAX_WAITING_STEPS) {
        return fail(error, ERROR_LIMIT, "%d Kerberos logins are waiting %s",
                    KERBEROS_MAX_WAITING_STEPS, is_initiator ? "for the KDC" : "to be checked");
    }
    step->finished = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (step->finished < 0) {
        return fail_errno(error, "cannot begin a Kerberos login");
    }
    step->token = blob_of(
        arena_strndup(step->arena, token.len > 0 ? (char *)token.data : "", token.len), token.len);
    (void)g_atomic_rc_box_acquire(step->context);
    g_thread_pool_push(pool, g_atomic_rc_box_acquire(step), NULL);
    return true;
}

/* The caller gets the loop's reference. */
static Step *stop_waiting(KerberosContext *context)
{
    Step *step = g_steal_pointer(&context->step);
    step->is_abandoned = true;
    event_free(step->event);
    return step;
}

static void on_step_over(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    KerberosContext *context = data;
    Step *step = stop_waiting(context);
    if (step->is_finished) {
        step->done(step->error == NULL ? step->reply : blob_of("", 0), step->error, step->data);
    } else {
        g_autoptr(GError) error =
            g_error_new(WEFT_ERROR, ERROR_UNREACHABLE, "%s within %d s",
                        context->is_initiator ? "the KDC has not answered"
                                              : "the Kerberos token could not be checked",
                        KERBEROS_STEP_TIMEOUT_MS / 1000);
        step->done(blob_of("", 0), error, step->data);
    }
    step_unref(step);
}

void kerberos_context_step(KerberosContext *context, Loop *loop, Blob token, KerberosStepFunc done,
                           void *data)
{
    g_assert(context->step == NULL);
    Step *step = context->step = g_atomic_rc_box_new0(Step);
    step->context = context;
    step->finished = -1;
    step->done = done;
    step->data = data;
    step->arena = arena_new();
    struct timeval limit = {.tv_sec = KERBEROS_STEP_TIMEOUT_MS / 1000};
    if (!context_check_token(token, &step->error) || !submit(step, token, &step->error)) {
        step->is_finished = true;
        limit.tv_sec = 0;
    }
    step->event = event_new(loop_base(loop), step->finished, step->finished >= 0 ? EV_READ : 0,
                            on_step_over, context);
    event_add(step->event, &limit);
}

void kerberos_context_free(KerberosContext *context)
{
    if (context == NULL) {
        return;
    }
    if (context->step != NULL) {
        step_unref(stop_waiting(context));
    }
    context_unref(context);
}
