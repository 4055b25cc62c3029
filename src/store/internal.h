/* What the two back ends give to store.c, and what they share. */
#pragma once

#include "store/store.h"

enum {
    MAX_NOTE_NAME = 512,
};

/* As in store.h, but sizes have been checked, and `claim` and `list_apps` may give any order. */
typedef struct {
    bool (*claim)(Store *store, Inheritance *inheritance, GError **error);
    bool (*list_apps)(Store *store, GArray *ids, GError **error); /* all of them */
    bool (*read_apps)(Store *store, const AppId *ids, size_t count, GPtrArray *apps,
                      GError **error);
    bool (*commit)(Store *store, const GArray *changes, GError **error);
    bool (*verify)(Store *store, GError **error);
    void (*interrupt)(Store *store);
    void (*release)(Store *store); /* all but the struct itself */
} Backend;

/* The first member of a back end's own struct. */
struct Store {
    const Backend *backend;
    char *place;
    size_t record_limit;
    int64_t verify_interval_ms;

    /* These are store.c's to set. */
    Conf *conf;
    GHashTable *known; /* of AppId: inherited or changed, until the others have been listed */
};

Store *sqlite_store_new(const Conf *conf);
void sqlite_store_check(const Conf *conf, Findings *findings);

Store *zookeeper_store_new(const Conf *conf);
void zookeeper_store_check(const Conf *conf, Findings *findings);

/* An empty array of StoredApp; one more at its end; and an attempt. These take the record. */
GPtrArray *stored_apps_new(void);
StoredApp *stored_apps_add(GPtrArray *apps, AppId id, GBytes *record);
void stored_app_add_attempt(StoredApp *app, int32_t number, GBytes *record);

/* An empty array of StoredRecord, and one more at its end. It takes the record. */
GArray *stored_records_new(void);
void stored_records_add(GArray *records, int32_t number, GBytes *record);

/* An empty table, for Inheritance.notes. */
GHashTable *notes_new(void);

/* Given the epoch that a store holds for its next holder, the one for the holder after. It fails if
 * `epoch` does not fit in a container id. */
bool epoch_after(const Store *store, int64_t epoch, int64_t *next, GError **error);
