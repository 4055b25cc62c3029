/*
 * Gives each of many callers a turn in every period, at even distances. The loop's own timers are
 * too coarse for that: they would send calls in bunches, which a server takes more cheaply.
 */
#pragma once

#include "os/loop.h"

typedef struct Pacer Pacer;
typedef void (*PacerFunc)(int index, void *data);

/* `count` and `period_ms` are above 0. A pacer that is held up makes good at most one period. */
Pacer *pacer_new(Loop *loop, int count, int period_ms, PacerFunc func, void *data);

/* NULL is allowed. */
void pacer_free(Pacer *pacer);
