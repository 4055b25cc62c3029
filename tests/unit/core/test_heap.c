#include "core/alarm.h"
#include "test.h"

typedef struct {
    HeapItem item;
    int key;
} Entry;

TEST(heap, gives_the_least_after_any_changes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Entry entries[50] = {0};
    Heap heap = {0};
    for (int step = 0; step < 5000; step++) {
        Entry *entry = &entries[g_rand_int_range(random, 0, G_N_ELEMENTS(entries))];
        if (g_rand_int_range(random, 0, 3) == 0) {
            heap_remove(&heap, &entry->item);
        } else {
            entry->key = g_rand_int_range(random, 0, 100);
            div_t digits = div(entry->key, 10);
            heap_put(&heap, &entry->item, (HeapKey){{digits.quot, digits.rem}});
        }
        int least = INT_MAX;
        for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
            least = heap_holds(&entries[i].item) ? MIN(least, entries[i].key) : least;
        }
        const Entry *first = heap_first(&heap, Entry, item);
        g_assert_cmpint(first != NULL ? first->key : INT_MAX, ==, least);
    }
    heap_clear(&heap);
}

static void note(void *rung, void *name)
{
    g_string_append(rung, name);
}

TEST(alarm, those_that_are_due_ring_by_time_and_then_in_the_order_of_setting)
{
    g_autoptr(GString) rung = g_string_new(NULL);
    Alarms alarms = {.context = rung};
    Alarm all[5] = {0};
    char names[][2] = {"a", "b", "c", "d", "e"};
    const int64_t times[] = {20, 10, 20, 30, 5};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        alarm_set(&alarms, &all[i], times[i], note, names[i]);
    }
    alarm_set(&alarms, &all[4], time_after(5, INT64_MAX), note, names[4]);
    alarms_ring(&alarms, 29);
    g_assert_cmpstr(rung->str, ==, "bac");
    g_assert_cmpint(alarms_next(&alarms), ==, 30);
    heap_clear(&alarms.set);
}
