#include "core/turnstile.h"

void turnstile_init(Turnstile *turnstile, int places)
{
    list_init(&turnstile->waiting);
    turnstile->free_places = places;
}

static void admit_next(Turnstile *turnstile)
{
    Entrant *next = list_first(&turnstile->waiting, Entrant, link);
    if (next != NULL && turnstile->free_places > 0) {
        turnstile->free_places--;
        link_remove(&next->link);
        next->admit(next->data);
    }
}

void turnstile_join(Turnstile *turnstile, Entrant *entrant, void (*admit)(void *data), void *data)
{
    assert(entrant->turnstile == NULL);
    *entrant = (Entrant){.turnstile = turnstile, .admit = admit, .data = data};
    list_append(&turnstile->waiting, &entrant->link);
    admit_next(turnstile);
}

void turnstile_leave(Entrant *entrant)
{
    Turnstile *turnstile = entrant->turnstile;
    if (turnstile == NULL) {
        return;
    }
    entrant->turnstile = NULL;
    if (link_is_listed(&entrant->link)) {
        link_remove(&entrant->link);
    } else {
        turnstile->free_places++;
        admit_next(turnstile);
    }
}
