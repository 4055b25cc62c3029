#include "core/turnstile.h"

#include "core/hash.h"

typedef struct TurnstileLane {
    char *source;
    List waiting;
    Link turn;
} TurnstileLane;

void turnstile_init(Turnstile *turnstile, int places)
{
    *turnstile = (Turnstile){.lanes = string_table_new(g_free, g_free), .free_places = places};
    list_init(&turnstile->turns);
}

static TurnstileLane *lane_of(Turnstile *turnstile, const char *source)
{
    TurnstileLane *lane = g_hash_table_lookup(turnstile->lanes, source);
    if (lane == NULL) {
        lane = g_new(TurnstileLane, 1);
        *lane = (TurnstileLane){.source = g_strdup(source)};
        list_init(&lane->waiting);
        list_append(&turnstile->turns, &lane->turn);
        g_hash_table_insert(turnstile->lanes, lane->source, lane);
    }
    return lane;
}

static void leave_lane(Turnstile *turnstile, TurnstileEntry *entry)
{
    TurnstileLane *lane = g_steal_pointer(&entry->lane);
    link_remove(&entry->link);
    if (list_is_empty(&lane->waiting)) {
        link_remove(&lane->turn);
        g_hash_table_remove(turnstile->lanes, lane->source);
    }
}

static void admit_next(Turnstile *turnstile)
{
    TurnstileLane *lane = list_first(&turnstile->turns, TurnstileLane, turn);
    if (lane != NULL && turnstile->free_places > 0) {
        TurnstileEntry *next = list_first(&lane->waiting, TurnstileEntry, link);
        turnstile->free_places--;
        list_append(&turnstile->turns, &lane->turn);
        leave_lane(turnstile, next);
        next->admit(next->data);
    }
}

void turnstile_join(Turnstile *turnstile, TurnstileEntry *entry, const char *source,
                    void (*admit)(void *data), void *data)
{
    assert(entry->turnstile == NULL);
    TurnstileLane *lane = lane_of(turnstile, source);
    *entry = (TurnstileEntry){.turnstile = turnstile, .lane = lane, .admit = admit, .data = data};
    list_append(&lane->waiting, &entry->link);
    admit_next(turnstile);
}

void turnstile_leave(TurnstileEntry *entry)
{
    Turnstile *turnstile = g_steal_pointer(&entry->turnstile);
    if (turnstile == NULL) {
        return;
    }
    if (entry->lane != NULL) {
        leave_lane(turnstile, entry);
    } else {
        turnstile->free_places++;
        admit_next(turnstile);
    }
}

void turnstile_close(Turnstile *turnstile)
{
    for (TurnstileLane *lane;
         (lane = list_first(&turnstile->turns, TurnstileLane, turn)) != NULL;) {
        turnstile_leave(list_first(&lane->waiting, TurnstileEntry, link));
    }
    g_clear_pointer(&turnstile->lanes, g_hash_table_unref);
}
