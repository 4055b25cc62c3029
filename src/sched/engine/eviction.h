/*
 * An eviction is a plan of preemption: a reservation, and the containers on its node that are to be
 * killed for it. It ends with its reservation, however that ends, and its victims are then spared.
 * Evictions are made and carried out in sched/preempt.
 */
#pragma once

#include "sched/engine/reservation.h"

struct Eviction {
    Reservation *reservation;
    PreemptionRule rule;
    bool is_observed;   /* it only shows what would be done: it warns nobody and is never met */
    GPtrArray *victims; /* of Container; those that end leave it */
    int64_t due;
    HeapItem by_due;
};

/* The victims must not be doomed already. */
Eviction *eviction_make(Bid *bid, SchedNode *node, const GPtrArray *victims, PreemptionRule rule,
                        int64_t due);

/* For reservation_cancel(). */
void eviction_free(Eviction *eviction);

/* The container is about to end. Its room goes first to the eviction that was waiting for it. */
void eviction_lose_victim(Container *container);

/* All of them, in no order. The caller frees the array. */
GPtrArray *eviction_list(const Engine *engine);

/* Cancels those that have a victim in the application. */
void eviction_spare_app(const App *app);
