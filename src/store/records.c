/* The structs that go into a store and come out of it. */
#include "core/hash.h"
#include "store/internal.h"

static void clear_attempt(void *data)
{
    StoredAttempt *attempt = data;
    g_bytes_unref(attempt->record);
}

static void free_app(void *data)
{
    StoredApp *app = data;
    g_bytes_unref(app->record);
    g_array_unref(app->attempts);
    g_free(app);
}

GPtrArray *stored_apps_new(void)
{
    return g_ptr_array_new_with_free_func(free_app);
}

StoredApp *stored_apps_add(GPtrArray *apps, AppId id, GBytes *record)
{
    StoredApp *app = g_new(StoredApp, 1);
    *app = (StoredApp){id, record, g_array_new(false, false, sizeof(StoredAttempt))};
    g_array_set_clear_func(app->attempts, clear_attempt);
    g_ptr_array_add(apps, app);
    return app;
}

void stored_app_add_attempt(StoredApp *app, int32_t number, GBytes *record)
{
    guint place = app->attempts->len;
    while (place > 0 && g_array_index(app->attempts, StoredAttempt, place - 1).number > number) {
        place--;
    }
    StoredAttempt attempt = {number, record};
    g_array_insert_val(app->attempts, place, attempt);
}

static void clear_record(void *data)
{
    StoredRecord *stored = data;
    g_bytes_unref(stored->record);
}

GArray *stored_records_new(void)
{
    GArray *records = g_array_new(false, false, sizeof(StoredRecord));
    g_array_set_clear_func(records, clear_record);
    return records;
}

void stored_records_add(GArray *records, int32_t number, GBytes *record)
{
    StoredRecord stored = {number, record};
    g_array_append_val(records, stored);
}

GHashTable *notes_new(void)
{
    return string_table_new(g_free, (GDestroyNotify)g_bytes_unref);
}

void inheritance_free(Inheritance *inheritance)
{
    if (inheritance == NULL) {
        return;
    }
    g_clear_pointer(&inheritance->master_keys, g_bytes_unref);
    g_clear_pointer(&inheritance->apps, g_ptr_array_unref);
    g_clear_pointer(&inheritance->notes, g_hash_table_unref);
    g_clear_pointer(&inheritance->delegation.keys, g_array_unref);
    g_clear_pointer(&inheritance->delegation.tokens, g_array_unref);
    g_clear_pointer(&inheritance->delegation.counter, g_bytes_unref);
    g_free(inheritance);
}

static void clear_change(void *data)
{
    Change *change = data;
    g_free(change->name);
    g_clear_pointer(&change->record, g_bytes_unref);
}

GArray *changes_new(void)
{
    GArray *changes = g_array_new(false, false, sizeof(Change));
    g_array_set_clear_func(changes, clear_change);
    return changes;
}
