/* Claims the store, and recovers from it. */
#include "os/log.h"
#include "proto/build.h"
#include "proto/recovery.pb-c.h"
#include "rm/journal/commits.h"
#include "rm/journal/history.h"
#include "rm/journal/loading.h"
#include "rm/journal/roster.h"
#include "rm/tokens/issuer.h"
#include "sched/recovery.h"

#include <inttypes.h>

/* What is left of a container id's 64 bits. Hadoop's epochs wrap there too. */
static const int64_t EPOCH_MASK = INT64_MAX >> CONTAINER_EPOCH_SHIFT;

typedef struct {
    Journal *journal;
    Store *store;
    Inheritance *inheritance;
    GError *error;
} Claim;

bool journal_take_outcome(Journal *journal, const GError *error, Timer *retry)
{
    if (error == NULL) {
        if (journal->outage != NULL) {
            log_info("%s can be used again", store_place(journal->store));
        }
        g_clear_error(&journal->outage);
        return true;
    }
    if (error_code(error) != ERROR_UNREACHABLE) {
        journal->listener.failed(error, journal->listener.data);
        return false;
    }
    if (journal->outage == NULL) {
        log_error("%s; whatever has to be stored waits until that is mended", error->message);
        journal->outage = g_error_copy(error);
    }
    timer_start(retry, STORE_RETRY_MS);
    return false;
}

void journal_note_change(Journal *journal, Change change)
{
    if (journal_is_on(journal)) {
        commits_add(journal->commits, change);
    } else {
        g_bytes_unref(change.record);
    }
}

bool journal_check_reachable(const Journal *journal, GError **error)
{
    return !journal_is_on(journal) || journal->outage == NULL ||
           fail(error, ERROR_UNREACHABLE, "nothing can be stored now: %s",
                journal->outage->message);
}

static void save_keys(void *data)
{
    Journal *journal = data;
    const KeyRing *ring = journal->rm->master_keys;
    g_autoptr(Arena) arena = arena_new();
    Pb__SavedKeys *saved = proto_new(arena, saved_keys);
    saved->signing = key_ring_signing(ring, arena);
    if (key_ring_newest_id(ring) != key_ring_signing_id(ring)) {
        saved->announced = key_ring_newest(ring, arena);
    }
    Change change = {CHANGE_MASTER_KEYS, .record = proto_encode_bytes(saved)};
    journal->keys_batch = commits_add(journal->commits, change);
}

uint64_t journal_batch_of_keys(const Journal *journal)
{
    return journal->keys_batch;
}

/* Without their keys the masters cannot log in, but each then gets its next attempt. */
static void recover_keys(Journal *journal, GBytes *record)
{
    KeyRing *ring = journal->rm->master_keys;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Pb__SavedKeys *saved =
        record != NULL ? proto_decode(arena, saved_keys, blob_of_bytes(record), &error) : NULL;
    if (saved == NULL || saved->signing == NULL ||
        !key_ring_restore(ring, saved->signing, saved->announced, &error)) {
        save_keys(journal);
    }
    if (error != NULL) {
        log_error("the masters' keys in %s are damaged, and are replaced: %s",
                  store_place(journal->store), error->message);
    }
    key_ring_watch(ring, save_keys, journal);
}

static void recover(Journal *journal, const Inheritance *inheritance)
{
    ResourceManager *rm = journal->rm;
    journal->commits = commits_new(journal);
    journal->history = history_new(journal);
    recover_keys(journal, inheritance->master_keys);
    issuer_recover(rm->issuer, &inheritance->delegation);
    cluster_begin_recovery(rm->cluster, inheritance->epoch & EPOCH_MASK,
                           conf_bool(rm->conf, SETTING_WORK_PRESERVING), rm_event_time(rm));
    for (guint i = 0; i < inheritance->apps->len; i++) {
        loading_recover_app(journal, inheritance->apps->pdata[i]);
    }
    log_info("recovered %u applications from %s, in epoch %" PRId64, inheritance->apps->len,
             store_place(journal->store), inheritance->epoch);
    cluster_await_nodes(rm->cluster, rm_event_time(rm));
    journal->roster = roster_new(journal, inheritance->notes);
    history_load(journal->history);
}

static void claim_store(void *data)
{
    Claim *claim = data;
    claim->inheritance = store_claim(claim->store, &claim->error);
}

static void take_claim(void *data)
{
    const Claim *claim = data;
    Journal *journal = claim->journal;
    if (journal_take_outcome(journal, claim->error, journal->begin)) {
        recover(journal, claim->inheritance);
        journal->listener.recovered(journal->listener.data);
    }
}

static void claim_free(void *data)
{
    Claim *claim = data;
    g_clear_pointer(&claim->inheritance, inheritance_free);
    g_clear_error(&claim->error);
    g_free(claim);
}

static void begin(void *data)
{
    Journal *journal = data;
    if (journal->store == NULL) {
        journal->listener.recovered(journal->listener.data);
        return;
    }
    Claim *claim = g_new(Claim, 1);
    *claim = (Claim){.journal = journal, .store = journal->store};
    worker_submit(journal->worker, &(JobSteps){claim_store, take_claim, claim_free}, claim);
}

Journal *journal_new(ResourceManager *rm, const JournalListener *listener, GError **error)
{
    Store *store = NULL;
    if (conf_bool(rm->conf, SETTING_RM_RECOVERY) && (store = store_new(rm->conf, error)) == NULL) {
        return NULL;
    }
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){
        .rm = rm,
        .listener = *listener,
        .store = store,
        .worker = store != NULL ? worker_pool_new(rm->loop, 1) : NULL,
        .begin = timer_new(rm->loop, begin, journal),
    };
    timer_soon(journal->begin);
    return journal;
}

void journal_free(Journal *journal)
{
    if (journal == NULL) {
        return;
    }
    if (journal->store != NULL) {
        key_ring_watch(journal->rm->master_keys, NULL, NULL);
        store_interrupt(journal->store);
        worker_pool_free(journal->worker);
        store_free(journal->store);
    }
    roster_free(journal->roster);
    history_free(journal->history);
    commits_free(journal->commits);
    timer_free(journal->begin);
    g_clear_error(&journal->outage);
    g_free(journal);
}
