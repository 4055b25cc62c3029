/*
 * The ResourceManager's durable records, in SQLite or in ZooKeeper. A record is bytes, which are
 * Hadoop's own encoding; a damaged one comes back as it is. docs/stores.md has the formats.
 *
 * Every function that takes a GError blocks, so they are for a worker. One thread at a time may use
 * a store; only store_interrupt() may be called beside it.
 *
 * ERROR_UNREACHABLE means that the store is away or full, and the same call may be made again.
 * After any other error it is of no more use: ERROR_DENIED says that another has claimed it.
 *
 * store.c chooses between sqlite/ and zookeeper/, and does what is the same for both. records.c has
 * the structs that go in and come out.
 */
#pragma once

#include "conf/conf.h"
#include "core/ids.h"

typedef struct Store Store;

/* Whether the store that `conf` names is ZooKeeper, and not SQLite. */
bool store_is_in_zookeeper(const Conf *conf);

/* Adds what there is to say of the store that `conf` names, if recovery is on. It blocks, but it
 * changes nothing and calls no server. */
void store_check(const Conf *conf, Findings *findings);

/* Keeps a reference to `conf`, and does no I/O. */
Store *store_new(const Conf *conf, GError **error);

/* It may block for 1.5 s if ZooKeeper hangs. */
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

typedef struct {
    int32_t number;
    GBytes *record;
} StoredRecord;

/* The ResourceManager's own delegation tokens. */
typedef struct {
    GArray *keys;    /* of StoredRecord, in any order */
    GArray *tokens;  /* likewise; one may be there twice */
    GBytes *counter; /* the number of the last, or NULL */
} StoredTokens;

/* What the last holder left. */
typedef struct {
    int64_t epoch;       /* for this holder's container ids; no other has had it */
    GBytes *master_keys; /* or NULL */
    GPtrArray *apps;     /* of StoredApp, oldest first: all but those known to have ended */
    /* From a name to GBytes. Only Weft keeps notes, so this is NULL if the last holder was another
     * program, or there was none; any older notes are then dropped. */
    GHashTable *notes;
    StoredTokens delegation;
} Inheritance;

void inheritance_free(Inheritance *inheritance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inheritance, inheritance_free)

/* Opens the store, or makes it, and shuts out any other holder. It comes before every call below. A
 * store of a newer version is refused untouched. */
Inheritance *store_claim(Store *store, GError **error);

/* Of AppId, oldest first: what store_claim() left for later, less any that have been changed since.
 * It is not to be called again once it has succeeded. */
GArray *store_list_ended(Store *store, GError **error);

/* Of StoredApp, in the order given, less any that are not there. */
GPtrArray *store_read_apps(Store *store, const AppId *ids, size_t count, GError **error);

/* ---- Writing ---- */

typedef enum {
    CHANGE_APP,     /* removing one removes its attempts */
    CHANGE_ATTEMPT, /* of an application that is stored, or comes earlier among the changes */
    CHANGE_MASTER_KEYS,
    CHANGE_NOTE,
    CHANGE_TOKEN_KEY,
    CHANGE_TOKEN,
    CHANGE_TOKEN_COUNTER,
} ChangeKind;

/* Puts a record, whether there was one or not; or removes it, likewise. */
typedef struct {
    ChangeKind kind;
    AttemptId id;   /* of an attempt, or in id.app of an application */
    bool has_ended; /* the application has */
    char *name;     /* of a note: any text of at most 512 bytes */
    GBytes *record; /* NULL removes it */
    int32_t number; /* of a token or its key */
} Change;

/* An empty array of Change, which owns each one's name and record. */
GArray *changes_new(void);

/* Once it returns true, all are durable. If it fails, any first part of them may be. A record or a
 * name that is too long is ERROR_LIMIT. */
bool store_commit(Store *store, const GArray *changes, GError **error);

/* Fails with ERROR_DENIED if another has claimed the store. A holder with nothing to write calls it
 * at this interval, which is 0 for a store that cannot be taken from its holder. */
bool store_verify(Store *store, GError **error);
int64_t store_verify_interval_ms(const Store *store);
