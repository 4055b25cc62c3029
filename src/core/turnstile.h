/*
 * Lets a few in at a time, in the order of their coming, and turns nobody away. It stands before
 * something that has a fixed queue, so that no one source of work can fill that queue.
 */
#pragma once

#include "core/list.h"

/* It must not move, and must outlive its entries. */
typedef struct {
    List waiting;
    int free_places;
    bool is_closed;
} Turnstile;

/* A part of whatever waits. Zeroed, it has joined nothing. */
typedef struct {
    Link link;
    Turnstile *turnstile;
    void (*admit)(void *data);
    void *data;
} TurnstileEntry;

void turnstile_init(Turnstile *turnstile, int places);

/* Calls `admit`, now or when another leaves. That only starts the work: it must not leave. */
void turnstile_join(Turnstile *turnstile, TurnstileEntry *entry, void (*admit)(void *data),
                    void *data);

/* Lets nobody in from now on. */
void turnstile_close(Turnstile *turnstile);

/* Gives up its place, or its wait for one, if it has either. */
void turnstile_leave(TurnstileEntry *entry);
