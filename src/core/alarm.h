/* Deadlines for code that has no clock: whoever drives it asks what is due, and says the time. */
#pragma once

#include "core/heap.h"

#include <stdint.h>

#define TIME_NEVER INT64_MAX

typedef void AlarmFunc(void *context, void *subject);

/* Lives inside its subject. A zeroed Alarm is not set. */
typedef struct {
    HeapItem item;
    AlarmFunc *ring;
    void *subject;
} Alarm;

typedef struct {
    Heap set;
    uint64_t serial; /* alarms for one moment ring in the order in which they were set */
    void *context;
} Alarms;

/* `ms` after `time`, or TIME_NEVER if that is out of range. */
int64_t time_after(int64_t time, int64_t ms);

/* Sets the alarm, or moves it. TIME_NEVER cancels it. */
void alarm_set(Alarms *alarms, Alarm *alarm, int64_t when, AlarmFunc *ring, void *subject);
void alarm_cancel(Alarms *alarms, Alarm *alarm);

/* When the next alarm is due, or TIME_NEVER. */
int64_t alarms_next(const Alarms *alarms);

/* Rings the first of the alarms that are due at `now`. False if there is none. */
bool alarms_ring_next(Alarms *alarms, int64_t now);

/* Rings all of them, once each. */
void alarms_ring(Alarms *alarms, int64_t now);
