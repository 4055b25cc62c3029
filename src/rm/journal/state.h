/* What the parts of the journal share. One thread makes all calls to the store, in their order. */
#pragma once

#include "os/worker.h"
#include "rm/journal/journal.h"
#include "store/store.h"

enum {
    STORE_RETRY_MS = 1000
};

struct Journal {
    ResourceManager *rm;
    JournalListener listener;
    Store *store; /* NULL with recovery off, as is all that follows but `begin` */
    WorkerPool *worker;
    Timer *begin;
    GError *outage; /* why the store is away, while it is */
    uint64_t keys_batch;
    struct Commits *commits;
    struct History *history;
    struct Roster *roster;
};

static inline bool journal_is_on(const Journal *journal)
{
    return journal != NULL && journal->store != NULL;
}

/*
 * To be told how each call to the store went; returns whether it succeeded. If the store is away it
 * starts `retry`. After any other failure the journal may have been freed.
 */
bool journal_take_outcome(Journal *journal, const GError *error, Timer *retry);
