/*
 * The ResourceManager's durable records, in SQLite or in ZooKeeper. A record is bytes, which are
 * Hadoop's own encoding, and nothing here reads them.
 *
 * Every function that takes a GError blocks, so they are for a worker. One thread at a time may use
 * a store; only store_interrupt() may be called beside it.
 *
 * ERROR_UNREACHABLE means that the store is away or full, and the same call may be made again.
 * After any other error it is of no more use: ERROR_DENIED says that another has claimed it.
 */
#pragma once

#include "conf/conf.h"
#include "core/ids.h"

typedef struct Store Store;

/* Takes what it needs from `conf`, and does no I/O. */
Store *store_new(const Conf *conf, GError **error);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Makes the call that is under way, and every later one, fail soon. From any thread. */
void store_interrupt(Store *store);

/* The most bytes that one record may have, and where the store is, for messages. */
size_t store_record_limit(const Store *store);
const char *store_place(const Store *store);

/* ---- Reading ---- */

typedef struct {
    int32_t number;
    GBytes *record;
} StoredAttempt;

typedef struct {
    AppId id;
    GBytes *record;
    GArray *attempts; /* of StoredAttempt, oldest first; there may be gaps */
} StoredApp;

/* What the last holder left. */
typedef struct {
    int64_t epoch;       /* for this holder's container ids; no other has had it */
    GBytes *master_keys; /* or NULL */
    GPtrArray *apps;     /* of StoredApp, oldest first: all but those of `ended` */
    GArray *ended;       /* of AppId, oldest first: known to have ended, and left for later */
    /* From a name to GBytes. Only Weft keeps notes, so this is NULL if the last holder was another
     * program, or there was none; any older notes are then dropped. */
    GHashTable *notes;
} Inheritance;

void inheritance_free(Inheritance *inheritance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inheritance, inheritance_free)

/* Opens the store, or makes it, and shuts out any other holder. It comes before every call below. A
 * store of a newer version is refused untouched. */
Inheritance *store_claim(Store *store, GError **error);

/* Of StoredApp, in the order given, less any that are not there. */
GPtrArray *store_read_apps(Store *store, const AppId *ids, size_t count, GError **error);

/* ---- Writing ---- */

typedef enum {
    CHANGE_APP,     /* removing one removes its attempts */
    CHANGE_ATTEMPT, /* of an application that is stored, or comes earlier among the changes */
    CHANGE_MASTER_KEYS,
    CHANGE_NOTE,
} ChangeKind;

/* Puts a record, whether there was one or not; or removes it, likewise. */
typedef struct {
    ChangeKind kind;
    AttemptId id;   /* of an attempt, or in id.app of an application */
    bool has_ended; /* the application has */
    char *name;     /* of a note: any text of at most 512 bytes */
    GBytes *record; /* NULL removes it */
} Change;

/* An empty array of Change, which owns each one's name and record. */
GArray *changes_new(void);

/* Once it returns true, all are durable. If it fails, any first part of them may be. */
bool store_commit(Store *store, const GArray *changes, GError **error);
