#include "core/alarm.h"

/* A key is a double, which counts milliseconds exactly for 285,000 years. */
static const int64_t LATEST = INT64_C(1) << 53;

int64_t time_after(int64_t time, int64_t ms)
{
    int64_t sum = 0;
    return __builtin_add_overflow(time, ms, &sum) ? TIME_NEVER : sum;
}

void alarm_set(Alarms *alarms, Alarm *alarm, int64_t when, AlarmFunc *ring, void *subject)
{
    if (when > LATEST) {
        alarm_cancel(alarms, alarm);
        return;
    }
    alarm->ring = ring;
    alarm->subject = subject;
    heap_put(&alarms->set, &alarm->item, (HeapKey){{(double)when, (double)alarms->serial++}});
}

void alarm_cancel(Alarms *alarms, Alarm *alarm)
{
    heap_remove(&alarms->set, &alarm->item);
}

int64_t alarms_next(const Alarms *alarms)
{
    const Alarm *first = heap_first(&alarms->set, Alarm, item);
    return first == NULL ? TIME_NEVER : (int64_t)first->item.key.part[0];
}

bool alarms_ring_next(Alarms *alarms, int64_t now)
{
    Alarm *due = heap_first(&alarms->set, Alarm, item);
    if (due == NULL || alarms_next(alarms) > now) {
        return false;
    }
    alarm_cancel(alarms, due);
    due->ring(alarms->context, due->subject);
    return true;
}

void alarms_ring(Alarms *alarms, int64_t now)
{
    while (alarms_ring_next(alarms, now)) {
    }
}
