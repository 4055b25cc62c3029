/*
 * What an active ResourceManager keeps in its store, and how it takes up what its predecessor left.
 * With recovery off it stores nothing, and nobody waits for it.
 */
#pragma once

#include "rm/context.h"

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
