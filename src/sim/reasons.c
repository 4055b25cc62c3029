#include "sim/reasons.h"

enum {
    /*
     * A review of n waiting asks lasts for n times this, which bounds the cost of a simulated hour.
     */
    REST_MS_PER_ASK = 100,
    /* It is paid for from a credit, which bounds the cost of a few events that are far apart. */
    FIRST_CREDIT = 1000000,
    CREDIT_PER_MOMENT = 4,
};

struct Reasons {
    List fresh; /* of Waiter.link, as is the next: their reasons are not known yet */
    List known;
    int64_t next_review;
    int64_t credit;
};

Reasons *reasons_new(void)
{
    Reasons *reasons = g_new(Reasons, 1);
    *reasons = (Reasons){.credit = FIRST_CREDIT};
    list_init(&reasons->fresh);
    list_init(&reasons->known);
    return reasons;
}

void reasons_free(Reasons *reasons)
{
    g_free(reasons);
}

static void book(const Player *player, Waiter *waiter)
{
    if (waiter->count > 0 && player->now > waiter->since) {
        books_note_reason(waiter->queue, waiter->kind,
                          (double)waiter->count * (double)(player->now - waiter->since) / 1000);
    }
    waiter->since = player->now;
}

void reasons_count(Player *player, Waiter *waiter, int64_t change)
{
    book(player, waiter);
    books_note_waiting(waiter->queue, change, player->now);
    waiter->count += change;
    if (waiter->count == 0) {
        link_remove(&waiter->link);
    } else if (!link_is_listed(&waiter->link)) {
        list_append(&player->reasons->fresh, &waiter->link);
    }
}

static void ask_why(const Player *player, Waiter *waiter)
{
    book(player, waiter);
    const char *partition = NULL;
    if (!cluster_first_wait(player->cluster, waiter->app, &waiter->kind, &partition)) {
        waiter->kind = WAIT_TURN;
    }
}

void reasons_review(Player *player, int64_t next)
{
    Reasons *reasons = player->reasons;
    reasons->credit += CREDIT_PER_MOMENT;
    if (next > reasons->next_review && reasons->credit > 0) {
        int64_t asks = 0;
        list_for_each (&reasons->known, Waiter, link, waiter) {
            ask_why(player, waiter);
            asks += MAX(waiter->asks, 1);
        }
        reasons->credit -= asks;
        reasons->next_review = player->now + asks * REST_MS_PER_ASK;
    }
    list_for_each (&reasons->fresh, Waiter, link, waiter) {
        ask_why(player, waiter);
        list_append(&reasons->known, &waiter->link);
    }
}
