/*
 * Lets a few in at a time, and turns nobody away. It stands before something that has a fixed
 * queue, so that no one source of work can fill that queue. Those who wait stand in one lane for
 * each source, and the lanes take turns, so a source's backlog delays only itself.
 */
#pragma once

#include "core/list.h"

#include <glib.h>

/* It must not move, and must outlive its entries. */
typedef struct {
    GHashTable *lanes; /* by source; none is empty */
    List turns;        /* of the lanes */
    int free_places;
} Turnstile;

/* A part of whatever waits. Zeroed, it has joined nothing. */
typedef struct {
    Turnstile *turnstile;
    struct TurnstileLane *lane; /* NULL once it has a place */
    Link link;
    void (*admit)(void *data);
    void *data;
} TurnstileEntry;

void turnstile_init(Turnstile *turnstile, int places);

/* Calls `admit`, now or when another leaves. That only starts the work: it must not leave. */
void turnstile_join(Turnstile *turnstile, TurnstileEntry *entry, const char *source,
                    void (*admit)(void *data), void *data);

/* Ends every wait, with no call, and frees what it holds. Entries may still leave, but not join. */
void turnstile_close(Turnstile *turnstile);

/* Gives up its place, or its wait for one, if it has either. */
void turnstile_leave(TurnstileEntry *entry);
