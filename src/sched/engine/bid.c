#include "sched/engine/bid.h"

#include "sched/engine/order.h"
#include "sched/engine/reservation.h"

void bid_new(Ask *ask, Selector *selector)
{
    Bid *bid = g_new(Bid, 1);
    *bid = (Bid){
        .ask = ask,
        .claim = member_claim(ask->member, selector->partition),
        .shape = shape_acquire(selector, ask->size),
        .borrows = ask->grows != NULL ? ask->grows->is_borrowed : selector_borrows(selector),
    };
    list_append(&ask->bids, &bid->in_ask);
    bid_sync(bid);
}

void bid_free(Bid *bid)
{
    list_for_each (&bid->ask->reservations, Reservation, in_ask, reservation) {
        if (reservation->bid == bid) {
            reservation_cancel(reservation);
        }
    }
    link_remove(&bid->in_shape);
    bid_park(bid, (Parking){UNTIL_WOKEN, TIME_NEVER}); /* which takes it out of everything else */
    link_remove(&bid->in_parked);
    link_remove(&bid->in_ask);
    shape_release(bid->shape);
    g_free(bid);
}

bool bid_is_owed(const Bid *bid)
{
    return bid->ask->for_master ? bid->claim == bid->ask->member->master_claim : !bid->borrows;
}

bool bid_is_ready(const Bid *bid)
{
    const Ask *ask = bid->ask;
    return ask->count > bid->reserved && !bid->parked && ask->member->stage == STAGE_ACTIVE &&
           (bid->borrows || bid_is_owed(bid));
}

void bid_sync(Bid *bid)
{
    const Ask *ask = bid->ask;
    Heap *ready = &bid->claim->contender.ready;
    bool is_ready = bid_is_ready(bid);
    if (is_ready == heap_holds(&bid->place)) {
        return;
    }
    if (is_ready) {
        HeapKey key = {{ask->priority, (double)ask->request_id, (double)ask->serial}};
        heap_put(ready, &bid->place, order_key(bid->borrows, key));
    } else {
        heap_remove(ready, &bid->place);
    }
    shape_count_ready(bid->shape, is_ready ? 1 : -1);
    order_update(bid->claim);
}

static void wake_on_alarm(void *context G_GNUC_UNUSED, void *bid)
{
    bid_wake(bid);
}

void bid_park(Bid *bid, Parking parking)
{
    bid->parked = true;
    list_append(&bid_partition(bid)->parked, &bid->in_parked);
    if (parking.room == UNTIL_MASTER_ENDS) {
        list_append(&bid->ask->member->engine->crowded_out, &bid->in_shape);
    } else if (parking.room != UNTIL_WOKEN) {
        Shape *shape = bid->shape;
        list_append(parking.room == UNTIL_ROOM_NOW ? &shape->wanting : &shape->parked,
                    &bid->in_shape);
    }
    alarm_set(&bid->ask->member->engine->alarms, &bid->delay, parking.until, wake_on_alarm, bid);
    bid_sync(bid);
}

void bid_wake(Bid *bid)
{
    if (bid->parked) {
        bid->parked = false;
        link_remove(&bid->in_parked);
        link_remove(&bid->in_shape);
        alarm_cancel(&bid->ask->member->engine->alarms, &bid->delay);
    }
    bid_sync(bid);
}
