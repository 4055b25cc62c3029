#include "core/turnstile.h"

void turnstile_init(Turnstile *turnstile, int places)
{
    *turnstile = (Turnstile){.free_places = places};
    list_init(&turnstile->waiting);
}

void turnstile_close(Turnstile *turnstile)
{
    turnstile->is_closed = true;
}

static void admit_next(Turnstile *turnstile)
{
    TurnstileEntry *next = list_first(&turnstile->waiting, TurnstileEntry, link);
    if (next != NULL && turnstile->free_places > 0 && !turnstile->is_closed) {
        turnstile->free_places--;
        link_remove(&next->link);
        next->admit(next->data);
    }
}

void turnstile_join(Turnstile *turnstile, TurnstileEntry *entry, void (*admit)(void *data),
                    void *data)
{
    assert(entry->turnstile == NULL);
    *entry = (TurnstileEntry){.turnstile = turnstile, .admit = admit, .data = data};
    list_append(&turnstile->waiting, &entry->link);
    admit_next(turnstile);
}

void turnstile_leave(TurnstileEntry *entry)
{
    Turnstile *turnstile = entry->turnstile;
    if (turnstile == NULL) {
        return;
    }
    entry->turnstile = NULL;
    if (link_is_listed(&entry->link)) {
        link_remove(&entry->link);
    } else {
        turnstile->free_places++;
        admit_next(turnstile);
    }
}
