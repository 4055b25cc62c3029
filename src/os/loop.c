#include "os/loop.h"

#include "os/clock.h"
#include "os/lag.h"
#include "os/log.h"

#include <event2/event.h>
#include <inttypes.h>
#include <signal.h>

enum {
    LAG_WORTH_A_WARNING_MS = 2000,
    WINDOW_MS = 60 * 1000,
    METER_INTERVAL_US = 1000,
};

static const int TERMINATION_SIGNALS[] = {SIGTERM, SIGINT, SIGHUP};

struct Loop {
    struct event_base *base;
    int64_t epoch_offset_us; /* from the monotonic clock to the steady one */

    Timer *lag_probe;
    LagProbe lag;
    LoopFigures figures;
    int64_t window_began;
    int64_t window_longest_us; /* the longest turn since this window began */
    int64_t metered_at_us;     /* when the processor time was last read, */
    int64_t metered_cpu_us;    /* and what it was */

    struct event *termination[G_N_ELEMENTS(TERMINATION_SIGNALS)];
    LoopSignalFunc on_termination;
    void *termination_data;
};

struct Timer {
    struct event *event;
    int64_t interval_ms; /* 0 unless it repeats */
    LoopFunc func;
    void *data;
};

static void start_lag_probe(Loop *loop)
{
    loop->window_began = loop_now(loop);
    loop->lag = lag_probe_start(loop->window_began, loop->figures.turns.sum_us);
    timer_start(loop->lag_probe, loop->lag.interval_ms);
}

static void measure_lag(void *data)
{
    Loop *loop = data;
    int64_t now = loop_now(loop);
    if (now - loop->lag.due_ms >= LAG_WORTH_A_WARNING_MS) {
        log_warn("the event loop stalled for %" PRId64 " ms", now - loop->lag.due_ms);
    }
    lag_probe_note(&loop->lag, now, loop->figures.turns.sum_us, &loop->figures.lag);
    if (now - loop->window_began >= WINDOW_MS) {
        loop->figures.longest_turn_us = loop->window_longest_us;
        loop->window_longest_us = 0;
        loop->window_began = now;
    }
    timer_start(loop->lag_probe, loop->lag.due_ms - now);
}

/* The processor time is read at most once a millisecond. What the turns between two readings have
 * used, which is less than that, is put down to the last of them. */
static void measure_turn(Loop *loop)
{
    int64_t now_us = clock_monotonic_us();
    int64_t used_us = 0;
    if (now_us - loop->metered_at_us >= METER_INTERVAL_US) {
        used_us = clock_thread_us() - loop->metered_cpu_us;
        loop->metered_cpu_us += used_us;
        loop->metered_at_us = now_us;
    }
    histogram_add(&loop->figures.turns, (double)used_us);
    loop->window_longest_us = MAX(loop->window_longest_us, used_us);
    loop->figures.longest_turn_us = MAX(loop->figures.longest_turn_us, used_us);
}

Loop *loop_new(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    Loop *loop = g_new0(Loop, 1);
    loop->base = event_base_new();
    if (loop->base == NULL) {
        g_error("cannot make an event loop: out of memory or descriptors");
    }
    loop->epoch_offset_us = clock_wall_ms() * 1000 - clock_monotonic_us();
    loop->lag_probe = timer_new(loop, measure_lag, loop);
    return loop;
}

void loop_free(Loop *loop)
{
    if (loop == NULL) {
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(loop->termination); i++) {
        g_clear_pointer(&loop->termination[i], event_free);
    }
    timer_free(loop->lag_probe);
    event_base_free(loop->base);
    g_free(loop);
}

struct event_base *loop_base(const Loop *loop)
{
    return loop->base;
}

void loop_run(Loop *loop)
{
    start_lag_probe(loop);
    loop->metered_cpu_us = clock_thread_us();
    for (bool goes_on = true; goes_on; measure_turn(loop)) {
        goes_on =
            event_base_loop(loop->base, EVLOOP_ONCE) == 0 && !event_base_got_break(loop->base);
    }
    timer_stop(loop->lag_probe);
}

void loop_stop(Loop *loop)
{
    event_base_loopbreak(loop->base);
}

void loop_step(Loop *loop)
{
    event_base_loop(loop->base, EVLOOP_ONCE);
}

static void on_signal(evutil_socket_t signal_number, G_GNUC_UNUSED short what, void *data)
{
    Loop *loop = data;
    loop->on_termination(signal_number, loop->termination_data);
}

static bool is_ignored_hangup(int signal_number)
{
    struct sigaction action;
    return signal_number == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 &&
           action.sa_handler == SIG_IGN;
}

void loop_on_termination(Loop *loop, LoopSignalFunc func, void *data)
{
    loop->on_termination = func;
    loop->termination_data = data;
    for (size_t i = 0; i < G_N_ELEMENTS(loop->termination); i++) {
        if (loop->termination[i] == NULL && !is_ignored_hangup(TERMINATION_SIGNALS[i])) {
            loop->termination[i] =
                evsignal_new(loop->base, TERMINATION_SIGNALS[i], on_signal, loop);
            event_add(loop->termination[i], NULL);
        }
    }
}

int64_t loop_now(const Loop *loop)
{
    return (clock_monotonic_us() + loop->epoch_offset_us) / 1000;
}

void loop_allow_stalls(Loop *loop)
{
    timer_stop(loop->lag_probe);
}

const LoopFigures *loop_figures(const Loop *loop)
{
    return &loop->figures;
}

static void schedule(Timer *timer, int64_t delay_ms)
{
    /* libevent adds the delay to its clock unchecked, and a century is as good as never. */
    const int64_t century_ms = INT64_C(100) * 365 * 24 * 3600 * 1000;
    delay_ms = CLAMP(delay_ms, 0, century_ms);
    struct timeval delay = {.tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000};
    event_add(timer->event, &delay);
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Timer *timer = data;
    if (timer->interval_ms > 0) {
        schedule(timer, timer->interval_ms);
    }
    timer->func(timer->data);
}

Timer *timer_new(Loop *loop, LoopFunc func, void *data)
{
    Timer *timer = g_new(Timer, 1);
    *timer = (Timer){.event = evtimer_new(loop->base, on_timer, timer), .func = func, .data = data};
    return timer;
}

void timer_free(Timer *timer)
{
    if (timer != NULL) {
        event_free(timer->event);
        g_free(timer);
    }
}

void timer_start(Timer *timer, int64_t delay_ms)
{
    timer->interval_ms = 0;
    schedule(timer, delay_ms);
}

void timer_repeat(Timer *timer, int64_t interval_ms)
{
    timer->interval_ms = MAX(interval_ms, 1);
    schedule(timer, timer->interval_ms);
}

void timer_soon(Timer *timer)
{
    event_active(timer->event, EV_TIMEOUT, 0);
}

void timer_stop(Timer *timer)
{
    event_del(timer->event);
}

bool timer_is_pending(const Timer *timer)
{
    return evtimer_pending(timer->event, NULL) != 0;
}
