/*
 * Books the time that containers wait under the reason that the scheduler gives for it.
 *
 * How long they wait is exact. The reason is asked for when an application begins to wait, and
 * again, for all that wait, as often as that can be afforded: see reasons_review().
 */
#pragma once

#include "sim/player.h"

typedef struct Reasons Reasons;

/* One application's waiting. Start as {.app = ..., .queue = ...}. */
typedef struct {
    App *app;
    QueueBook *queue;
    int64_t count; /* of containers */
    int asks;      /* that it has open, to which the cost of asking for a reason is in proportion */
    int64_t since;
    WaitKind kind;
    Link link;
} Waiter;

Reasons *reasons_new(void);
void reasons_free(Reasons *reasons);

void reasons_count(Player *player, Waiter *waiter, int64_t change);

/* To be called when all has happened that happens now, and nothing will until `next`. */
void reasons_review(Player *player, int64_t next);
