/* Chooses the back end, and does what is the same for both. */
#include "store/internal.h"

#include <inttypes.h>
#include <string.h>

#define MAX_EPOCH (INT64_MAX >> CONTAINER_EPOCH_SHIFT)

bool store_is_in_zookeeper(const Conf *conf)
{
    return g_str_equal(conf_text(conf, SETTING_STORE_CLASS), STORE_PACKAGE "ZKRMStateStore");
}

static void check_choice(const Conf *conf, Findings *findings)
{
    if (conf_bool(conf, SETTING_HA_ENABLED) && !store_is_in_zookeeper(conf)) {
        conf_report(conf, SETTING_STORE_CLASS, findings, FINDING_ERROR,
                    "with high availability and recovery, the ResourceManagers must share their "
                    "store: set this to " STORE_PACKAGE "ZKRMStateStore");
    }
#ifndef HAVE_ZOOKEEPER
    if (store_is_in_zookeeper(conf)) {
        conf_report(conf, SETTING_STORE_CLASS, findings, FINDING_ERROR,
                    "this weft was built without ZooKeeper's client, libzookeeper_mt");
    }
#endif
}

void store_check(const Conf *conf, Findings *findings)
{
    if (!conf_bool(conf, SETTING_RM_RECOVERY)) {
        return;
    }
    check_choice(conf, findings);
#ifdef HAVE_ZOOKEEPER
    if (store_is_in_zookeeper(conf)) {
        zookeeper_store_check(conf, findings);
    }
#endif
    if (!store_is_in_zookeeper(conf) && !conf_bool(conf, SETTING_HA_ENABLED)) {
        sqlite_store_check(conf, findings);
    }
}

static Store *new_backend(const Conf *conf)
{
#ifdef HAVE_ZOOKEEPER
    if (store_is_in_zookeeper(conf)) {
        return zookeeper_store_new(conf);
    }
#endif
    return sqlite_store_new(conf);
}

Store *store_new(const Conf *conf, GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    check_choice(conf, findings);
    if (!findings_check(findings, error)) {
        return NULL;
    }
    Store *store = new_backend(conf);
    store->conf = conf_ref((Conf *)conf);
    store->known = g_hash_table_new_full(app_id_hash, app_id_equal, g_free, NULL);
    return store;
}

void store_free(Store *store)
{
    if (store == NULL) {
        return;
    }
    store->backend->release(store);
    g_clear_pointer(&store->known, g_hash_table_unref);
    conf_unref(store->conf);
    g_free(store->place);
    g_free(store);
}

void store_interrupt(Store *store)
{
    store->backend->interrupt(store);
}

size_t store_record_limit(const Store *store)
{
    return store->record_limit;
}

const char *store_place(const Store *store)
{
    return store->place;
}

/* ---- Reading ---- */

bool epoch_after(const Store *store, int64_t epoch, int64_t *next, GError **error)
{
    if (epoch < 0 || epoch > MAX_EPOCH) {
        return fail(error, ERROR_INVALID,
                    "the store %s has the epoch %" PRId64 ", which no container id can carry",
                    store->place, epoch);
    }
    int64_t first = conf_int(store->conf, SETTING_EPOCH);
    int64_t range = conf_int(store->conf, SETTING_EPOCH_RANGE);
    *next = range > 0 ? first + (epoch + 1 - first) % range : epoch + 1;
    return true;
}

static void know(Store *store, AppId id)
{
    if (store->known != NULL) {
        g_hash_table_add(store->known, g_memdup2(&id, sizeof id));
    }
}

static int by_id(gconstpointer a, gconstpointer b)
{
    return app_id_compare(*(const AppId *)a, *(const AppId *)b);
}

static int by_age(gconstpointer a, gconstpointer b)
{
    return app_id_compare((*(StoredApp *const *)a)->id, (*(StoredApp *const *)b)->id);
}

Inheritance *store_claim(Store *store, GError **error)
{
    g_autoptr(Inheritance) inheritance = g_new0(Inheritance, 1);
    inheritance->apps = stored_apps_new();
    inheritance->delegation = (StoredTokens){stored_records_new(), stored_records_new(), NULL};
    if (!store->backend->claim(store, inheritance, error)) {
        return NULL;
    }
    g_ptr_array_sort(inheritance->apps, by_age);
    for (guint i = 0; i < inheritance->apps->len; i++) {
        const StoredApp *app = inheritance->apps->pdata[i];
        know(store, app->id);
    }
    return g_steal_pointer(&inheritance);
}

GArray *store_list_ended(Store *store, GError **error)
{
    g_assert(store->known != NULL);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(AppId));
    if (!store->backend->list_apps(store, all, error)) {
        return NULL;
    }
    GArray *ended = g_array_new(false, false, sizeof(AppId));
    for (guint i = 0; i < all->len; i++) {
        AppId id = g_array_index(all, AppId, i);
        if (!g_hash_table_contains(store->known, &id)) {
            g_array_append_val(ended, id);
        }
    }
    g_array_sort(ended, by_id);
    g_clear_pointer(&store->known, g_hash_table_unref);
    return ended;
}

GPtrArray *store_read_apps(Store *store, const AppId *ids, size_t count, GError **error)
{
    g_autoptr(GPtrArray) apps = stored_apps_new();
    return store->backend->read_apps(store, ids, count, apps, error) ? g_steal_pointer(&apps)
                                                                     : NULL;
}

/* ---- Writing ---- */

static bool check_size(const Store *store, const Change *change, GError **error)
{
    if (change->kind == CHANGE_NOTE && strlen(change->name) > MAX_NOTE_NAME) {
        return fail(error, ERROR_LIMIT, "the name of a note has more than %d bytes", MAX_NOTE_NAME);
    }
    size_t size = change->record != NULL ? g_bytes_get_size(change->record) : 0;
    return size <= store->record_limit ||
           fail(error, ERROR_LIMIT, "a record has %zu bytes, and the store %s takes at most %zu",
                size, store->place, store->record_limit);
}

bool store_commit(Store *store, const GArray *changes, GError **error)
{
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (!check_size(store, change, error)) {
            return false;
        }
        if (change->kind == CHANGE_APP) {
            know(store, change->id.app);
        }
    }
    return store->backend->commit(store, changes, error);
}

bool store_verify(Store *store, GError **error)
{
    return store->backend->verify(store, error);
}

int64_t store_verify_interval_ms(const Store *store)
{
    return store->verify_interval_ms;
}
