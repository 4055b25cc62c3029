/*
 * What an active ResourceManager keeps in its store, and how it takes up what its predecessor left.
 *
 * A change is made in memory at once, and joins the batch that is stored next. Whatever would tell
 * a peer of it waits for that batch. With recovery off nothing is stored, and nobody waits.
 *
 *   journal    its start, with recovery, and its end
 *   commits    batches on their way to the store, and those who wait for them
 *   saving     applications and attempts, made into records
 *   loading    the reverse
 *   history    the ended applications: loading them late, and dropping the oldest
 *   roster     which nodes there were
 */
#pragma once

#include "rm/context.h"
#include "rpc/server.h"
#include "store/store.h"

typedef struct Journal Journal;

/* These are called from the loop, never from within a function of the journal's. */
typedef struct {
    /* The cluster has its applications and keys back, and the ports may open. */
    void (*recovered)(void *data);
    /* Before that or after: the store cannot be used, or another has claimed it. The only thing
     * left to do is to stop being active, which may be done from within this call. */
    void (*failed)(const GError *error, void *data);
    void *data;
} JournalListener;

/* Begins recovery into rm->cluster, which is new and has its labels. The key rings must exist. */
Journal *journal_new(ResourceManager *rm, const JournalListener *listener, GError **error);

/* After the ports have closed, and before the cluster is freed. What is not stored yet was never
 * acknowledged, and is dropped. It does not wait for a store that is away. NULL is allowed. */
void journal_free(Journal *journal);

/* ---- Changes. Each stores only what is news, and takes a NULL journal. ---- */

void journal_note_app(Journal *journal, App *app);

/* Its master has been granted, or it has ended. */
void journal_note_attempt(Journal *journal, Attempt *attempt);

/* Of a record that its owner encodes, after recovery has begun. It takes the record. */
void journal_note_change(Journal *journal, Change change);

/* Fails, with ERROR_UNREACHABLE, if the store is away. */
bool journal_check_reachable(const Journal *journal, GError **error);

/* Fails if the store is away, or could not hold an application whose spec has that many bytes. */
bool journal_check_spec(const Journal *journal, size_t size, GError **error);

/* ---- Waiting for the store ---- */

/* Batches are numbered from 1, so 0 is always stored. */
bool journal_has_stored(const Journal *journal, uint64_t batch);

/* The one with the last change of all, and the one with the masters' newest key. */
uint64_t journal_newest_batch(const Journal *journal);
uint64_t journal_batch_of_keys(const Journal *journal);

/* Callers may hang up and call again for as long as the store is away. */
enum {
    MAX_HELD_REPLIES = 10000
};

/* It belongs to whoever waits, who may give up with link_remove(). */
typedef struct {
    /*
     * `error` is NULL unless the journal is being freed, or this is the oldest of too many replies.
     */
    void (*done)(const GError *error, void *data);
    void *data;
    uint64_t batch;
    bool is_reply;
    Link link;
} StoreWait;

/* For a batch that is not stored yet. */
void journal_await(Journal *journal, StoreWait *wait);

/* The last step of a handler that has succeeded: its reply is sent once the batch is stored. */
void journal_hold_reply(Journal *journal, RpcCall *call, uint64_t batch);

/* The same for a call that is deferred already, in place of rpc_call_finish(). */
void journal_finish_call(Journal *journal, RpcCall *call, uint64_t batch);

/* ---- Ended applications, which are loaded while the cluster already runs ---- */

/* Fails with ERROR_UNREACHABLE if an application that is not in the cluster may yet be loaded. */
bool journal_check_absent(const Journal *journal, AppId id, GError **error);

/* An RpcService.postpone, with the ResourceManager as data, for the calls that have failed so. */
bool journal_postpone(RpcCall *call, const GError *error);
