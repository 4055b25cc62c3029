/* Tells a simulation that goes nowhere from one that is only slow. */
#pragma once

#include "core/alarm.h"

/* Start as {.patience_ms = ...}. */
typedef struct {
    /* When nothing has changed for this long, the scheduler will do nothing more by itself. */
    int64_t patience_ms;
    int64_t changed;    /* when anything last started or ended */
    int64_t advanced;   /* when anything last happened that will not have to happen again */
    int64_t losses;     /* of containers, since then */
    int64_t longest_ms; /* of all that has had to be waited out so far, such as a task */
} Watch;

/* Something has begun that takes `ms` unless it is disturbed. */
void watch_note_start(Watch *watch, int64_t now, int64_t ms);
void watch_note_loss(Watch *watch, int64_t now);
void watch_note_advance(Watch *watch, int64_t now);

/* When to tick a scheduler that asks for `tick`, if nothing else happens before `event`.
 * Rounds of preemption that can come to nothing are skipped. TIME_NEVER if all are. */
int64_t watch_next_tick(const Watch *watch, int64_t tick, int64_t event);

/* Whether work has been lost again and again, for far longer than any of it takes. */
bool watch_sees_thrashing(const Watch *watch, int64_t now);
