/*
 * A node can be kept for an ask that does not fit on it yet, so that smaller asks do not take its
 * room piece by piece. A reservation is charged like a container, and lasts only while the ask
 * could still be admitted there.
 */
#pragma once

#include "sched/engine/demand.h"

typedef struct {
    Bid *bid;
    SchedNode *node;
    Eviction *eviction; /* which it owns; NULL for a plain one */
    Link on_node;
    Link in_ask;
    Link in_shape;
    Link in_partition;
} Reservation;

Reservation *reservation_make(Bid *bid, SchedNode *node, Eviction *eviction);

/* Frees it. */
void reservation_cancel(Reservation *reservation);

/* Cancels the ask's reservations, plain and new ones first, until it has at most `count`. */
void reservation_trim(Ask *ask, int32_t count);

void reservation_cancel_all(SchedApp *member);
void reservation_clear_node(SchedNode *node);
