#include "sim/watch.h"

#include <glib.h>

enum {
    THRASHING_LOSSES = 100,
    THRASHING_TIMES = 10, /* as long as the longest task and the scheduler's patience together */
};

void watch_note_start(Watch *watch, int64_t now, int64_t ms)
{
    watch->changed = now;
    watch->longest_ms = MAX(watch->longest_ms, ms);
}

void watch_note_loss(Watch *watch, int64_t now)
{
    watch->changed = now;
    watch->losses++;
}

void watch_note_advance(Watch *watch, int64_t now)
{
    watch->changed = now;
    watch->advanced = now;
    watch->losses = 0;
}

int64_t watch_next_tick(const Watch *watch, int64_t tick, int64_t event)
{
    if (tick <= time_after(watch->changed, watch->patience_ms)) {
        return tick;
    }
    /* Rounds begin again early, so that they are in their stride when the event comes. */
    return event == TIME_NEVER ? TIME_NEVER : MAX(tick, event - watch->patience_ms);
}

bool watch_sees_thrashing(const Watch *watch, int64_t now)
{
    return watch->losses >= THRASHING_LOSSES &&
           (now - watch->advanced) / THRASHING_TIMES > watch->longest_ms + watch->patience_ms;
}
