#include "sim/calendar.h"

#include <glib.h>

enum {
    PAGE_MS = 4096,
};

struct Calendar {
    Alarms *alarms;
    GHashTable *pages; /* &Page.begins -> Page */
};

/* None is empty. */
typedef struct Page {
    int64_t begins;
    Calendar *calendar;
    List appointments; /* of Appointment.on_page */
    Alarm turn;
} Page;

Calendar *calendar_new(Alarms *alarms)
{
    Calendar *calendar = g_new(Calendar, 1);
    *calendar =
        (Calendar){alarms, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    return calendar;
}

void calendar_free(Calendar *calendar)
{
    g_hash_table_unref(calendar->pages);
    g_free(calendar);
}

static void remove_page(Page *page)
{
    alarm_cancel(page->calendar->alarms, &page->turn);
    g_hash_table_remove(page->calendar->pages, &page->begins);
}

static void turn_to(void *context G_GNUC_UNUSED, void *subject)
{
    Page *page = subject;
    list_for_each (&page->appointments, Appointment, on_page, each) {
        each->page = NULL;
        link_remove(&each->on_page);
        alarm_set(page->calendar->alarms, &each->alarm, each->when, each->alarm.ring,
                  each->alarm.subject);
    }
    remove_page(page);
}

static Page *page_at(Calendar *calendar, int64_t begins)
{
    Page *page = g_hash_table_lookup(calendar->pages, &begins);
    if (page == NULL) {
        page = g_new(Page, 1);
        *page = (Page){.begins = begins, .calendar = calendar};
        list_init(&page->appointments);
        alarm_set(calendar->alarms, &page->turn, begins, turn_to, page);
        g_hash_table_insert(calendar->pages, &page->begins, page);
    }
    return page;
}

void calendar_set(Calendar *calendar, Appointment *appointment, int64_t now, int64_t ms,
                  AlarmFunc *ring, void *subject)
{
    int64_t when = now + ms;
    int64_t begins = when - when % PAGE_MS;
    if (begins <= now) {
        alarm_set(calendar->alarms, &appointment->alarm, when, ring, subject);
        return;
    }
    *appointment = (Appointment){
        .alarm = {.ring = ring, .subject = subject},
        .when = when,
        .page = page_at(calendar, begins),
    };
    list_append(&appointment->page->appointments, &appointment->on_page);
}

void calendar_cancel(Calendar *calendar, Appointment *appointment)
{
    Page *page = g_steal_pointer(&appointment->page);
    alarm_cancel(calendar->alarms, &appointment->alarm);
    link_remove(&appointment->on_page);
    if (page != NULL && list_is_empty(&page->appointments)) {
        remove_page(page);
    }
}
