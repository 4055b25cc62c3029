/*
 * The event loop and its timers. All of it belongs to the one thread that runs the loop.
 *
 * Timers, pools, children and whatever else was made from a loop are freed before the loop is.
 */
#pragma once

#include "core/histogram.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct event_base;

typedef struct Loop Loop;
typedef void (*LoopFunc)(void *data);

/* Also makes the process ignore SIGPIPE and SIGXFSZ, so that writing to a peer that has left, or
 * past the limit on a file's size, is an error. */
Loop *loop_new(void);
void loop_free(Loop *loop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loop, loop_free)

/* For watching descriptors, and for evhttp. */
struct event_base *loop_base(const Loop *loop);

/* Runs callbacks until one of them calls loop_stop(). A stopped loop can be run again. */
void loop_run(Loop *loop);
void loop_stop(Loop *loop);

/* Waits until something is ready, and runs it: `while (!done) { loop_step(loop); }`. */
void loop_step(Loop *loop);

/*
 * Calls `func` on the loop at each SIGTERM, SIGINT or SIGHUP, which then no longer end the process.
 * Under nohup, SIGHUP stays ignored. Only one loop of a process may ask for this; asking again
 * replaces the function.
 */
typedef void (*LoopSignalFunc)(int signal_number, void *data);
void loop_on_termination(Loop *loop, LoopSignalFunc func, void *data);

/*
 * The steady clock, in milliseconds since the epoch: the wall time at which the loop was made, plus
 * the time that has passed. Setting the system's time does not move it.
 */
int64_t loop_now(const Loop *loop);

/* What loop_run() measures. A turn runs all that is ready, and so is what a newcomer waits for. */
typedef struct {
    Histogram lag;           /* how late a timer runs that os/lag.h sets; a long stall is logged */
    Histogram turns;         /* the processor time of each, to within a millisecond */
    int64_t longest_turn_us; /* of the last minute or two */
} LoopFigures;

const LoopFigures *loop_figures(const Loop *loop);

/* For a command that blocks on purpose: lag is no longer measured. */
void loop_allow_stalls(Loop *loop);

/* A callback that runs later, to within a few milliseconds. It may restart or free its timer. */
typedef struct Timer Timer;

/* A new timer is stopped. Freeing one stops it; NULL is allowed. */
Timer *timer_new(Loop *loop, LoopFunc func, void *data);
void timer_free(Timer *timer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timer, timer_free)

/* Runs it once, after `delay_ms` (at least 0), in place of any earlier schedule. */
void timer_start(Timer *timer, int64_t delay_ms);

/* Runs it every `interval_ms` (at least 1), first after one interval. */
void timer_repeat(Timer *timer, int64_t interval_ms);

/*
 * Runs it once, after the callbacks that are ready now and before the loop next waits. This costs
 * no system call, and calls made before it has run count as one. Work that is done in slices uses
 * timer_start(timer, 0) instead, which lets the loop look at its sockets in between. A repeating
 * timer goes on repeating, with its next interval counted from this run.
 */
void timer_soon(Timer *timer);

void timer_stop(Timer *timer);
bool timer_is_pending(const Timer *timer);
