#include "os/batcher.h"

#include "core/error.h"
#include "os/clock.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    WANTED_BATCH = 8,
    /* A look takes one for each so many microseconds since the last, so that long turns of other
     * work do not starve the stream. The rest come with the loop's next turn. */
    US_PER_PLACE = 32,
    MIN_PLACES = 64,
    MAX_PLACES = 4096,
    MIN_PAUSE_US = 20,
    MAX_PAUSE_US = 8000,
    STREAM_COUNT = 500, /* within the next, to begin pausing */
    STREAM_US = 1000000,
    MAX_POOR_BATCHES = 3, /* in a row, to stop */
};

/* Exactly one of its two events is being waited for. */
struct Batcher {
    struct event *readable; /* on an epoll set of its own */
    struct event *pause;    /* on a timerfd: libevent's clock is too coarse */
    int64_t looked_at;
    int places; /* of that look */

    int64_t counted_since; /* these two while it does not pause */
    int count;
    int pause_us; /* and these while it does */
    int poor_batches;

    struct epoll_event found[MAX_PLACES];
};

/* Returns how many were readable. */
static int activate_readable(Batcher *batcher)
{
    int64_t now = clock_monotonic_us();
    int64_t earned = (now - batcher->looked_at) / US_PER_PLACE;
    batcher->looked_at = now;
    batcher->places = (int)CLAMP(earned, MIN_PLACES, MAX_PLACES);
    int count = epoll_wait(event_get_fd(batcher->readable), batcher->found, batcher->places, 0);
    for (int i = 0; i < count; i++) {
        event_active(batcher->found[i].data.ptr, EV_READ, 0);
    }
    return MAX(count, 0);
}

static void start_pause(const Batcher *batcher, int pause_us)
{
    struct itimerspec time = {.it_value.tv_nsec = pause_us * 1000L};
    timerfd_settime(event_get_fd(batcher->pause), 0, &time, NULL);
}

static void on_readable(int fd G_GNUC_UNUSED, short events G_GNUC_UNUSED, void *data)
{
    Batcher *batcher = data;
    batcher->count += activate_readable(batcher);
    if (batcher->count < STREAM_COUNT) {
        return;
    }
    int64_t elapsed = batcher->looked_at - batcher->counted_since;
    batcher->counted_since = batcher->looked_at;
    batcher->count = 0;
    if (elapsed < STREAM_US) {
        batcher->pause_us =
            CLAMP((int)elapsed / STREAM_COUNT * WANTED_BATCH, MIN_PAUSE_US, MAX_PAUSE_US);
        batcher->poor_batches = 0;
        event_del(batcher->readable);
        event_add(batcher->pause, NULL);
        start_pause(batcher, batcher->pause_us);
    }
}

static void on_pause_over(int fd G_GNUC_UNUSED, short events G_GNUC_UNUSED, void *data)
{
    Batcher *batcher = data;
    int count = activate_readable(batcher);
    batcher->poor_batches = count < WANTED_BATCH / 2 ? batcher->poor_batches + 1 : 0;
    if (batcher->poor_batches == MAX_POOR_BATCHES) {
        batcher->counted_since = batcher->looked_at;
        event_del(batcher->pause);
        event_add(batcher->readable, NULL);
        return;
    }
    /* A quarter of the way to the pause that would have gathered just enough. */
    int pause_us = batcher->pause_us * 4 * WANTED_BATCH / (3 * WANTED_BATCH + count);
    batcher->pause_us = CLAMP(pause_us, MIN_PAUSE_US, MAX_PAUSE_US);
    start_pause(batcher, count == batcher->places ? 1 : batcher->pause_us);
}

Batcher *batcher_new(Loop *loop, GError **error)
{
    int set = epoll_create1(EPOLL_CLOEXEC);
    int timer = set < 0 ? -1 : timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (timer < 0) {
        g_set_error(error, WEFT_ERROR, ERROR_SYSTEM, "cannot watch connections: %s",
                    g_strerror(errno));
        if (set >= 0) {
            close(set);
        }
        return NULL;
    }
    Batcher *batcher = g_new0(Batcher, 1);
    batcher->readable = event_new(loop_base(loop), set, EV_READ | EV_PERSIST, on_readable, batcher);
    batcher->pause =
        event_new(loop_base(loop), timer, EV_READ | EV_PERSIST, on_pause_over, batcher);
    batcher->counted_since = batcher->looked_at = clock_monotonic_us();
    event_add(batcher->readable, NULL);
    return batcher;
}

static void close_event(struct event *event)
{
    int fd = event_get_fd(event);
    event_free(event);
    close(fd);
}

void batcher_free(Batcher *batcher)
{
    if (batcher != NULL) {
        close_event(batcher->readable);
        close_event(batcher->pause);
        g_free(batcher);
    }
}

bool batcher_add(Batcher *batcher, struct event *event)
{
    struct epoll_event watch = {.events = EPOLLIN, .data.ptr = event};
    return epoll_ctl(event_get_fd(batcher->readable), EPOLL_CTL_ADD, event_get_fd(event), &watch) ==
           0;
}

void batcher_remove(Batcher *batcher, struct event *event)
{
    epoll_ctl(event_get_fd(batcher->readable), EPOLL_CTL_DEL, event_get_fd(event), NULL);
}
