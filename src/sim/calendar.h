/*
 * Alarms by the ten thousand, most of which are far off. Those wait on the page of their few
 * seconds, and join the heap only when these come, so that the heap stays small enough for a cache.
 */
#pragma once

#include "core/alarm.h"
#include "core/list.h"

typedef struct Calendar Calendar;

/* Lives inside its subject. A zeroed one is not set. */
typedef struct {
    Alarm alarm;
    int64_t when;
    struct Page *page; /* while it is on one */
    Link on_page;
} Appointment;

Calendar *calendar_new(Alarms *alarms);

/* No appointment may be left. */
void calendar_free(Calendar *calendar);

/* For one that is not set. It rings among the calendar's alarms, `ms` after `now`. */
void calendar_set(Calendar *calendar, Appointment *appointment, int64_t now, int64_t ms,
                  AlarmFunc *ring, void *subject);
void calendar_cancel(Calendar *calendar, Appointment *appointment);
