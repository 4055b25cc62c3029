#include "pacer.h"

#include "answer.h"
#include "os/clock.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    SHORTEST_TICK_US = 250, /* more often, the ticks would cost as much as the calls */
    TURNS_PER_TICK = 256,   /* so that replies are read while it catches up */
};

struct Pacer {
    struct event *event;
    int count;
    int64_t period_us;
    int64_t began_us;
    int64_t turns; /* given or passed over so far */
    PacerFunc func;
    void *data;
};

static void on_tick(int fd, G_GNUC_UNUSED short events, void *data)
{
    Pacer *pacer = data;
    uint64_t ticks = 0;
    if (read(fd, &ticks, sizeof ticks) < 0) {
        return;
    }
    int64_t due = (clock_monotonic_us() - pacer->began_us) * pacer->count / pacer->period_us;
    pacer->turns = MAX(pacer->turns, due - pacer->count);
    for (int64_t end = MIN(due, pacer->turns + TURNS_PER_TICK); pacer->turns < end;) {
        pacer->func((int)(pacer->turns++ % pacer->count), pacer->data);
    }
}

Pacer *pacer_new(Loop *loop, int count, int period_ms, PacerFunc func, void *data)
{
    Pacer *pacer = g_new(Pacer, 1);
    *pacer = (Pacer){
        .count = count,
        .period_us = (int64_t)period_ms * 1000,
        .began_us = clock_monotonic_us(),
        .func = func,
        .data = data,
    };
    int64_t tick_us = MAX(pacer->period_us / count, SHORTEST_TICK_US);
    struct timespec tick = {tick_us / G_USEC_PER_SEC, tick_us % G_USEC_PER_SEC * 1000};
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (fd < 0 || timerfd_settime(fd, 0, &(struct itimerspec){tick, tick}, NULL) != 0) {
        give_up("cannot make a timer: %s", g_strerror(errno));
    }
    pacer->event = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_tick, pacer);
    event_add(pacer->event, NULL);
    return pacer;
}

void pacer_free(Pacer *pacer)
{
    if (pacer != NULL) {
        int fd = event_get_fd(pacer->event);
        event_free(pacer->event);
        close(fd);
        g_free(pacer);
    }
}
