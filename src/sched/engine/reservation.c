#include "sched/engine/reservation.h"

#include "sched/engine/ledger.h"

Reservation *reservation_make(Bid *bid, SchedNode *node)
{
    Reservation *reservation = g_new(Reservation, 1);
    *reservation = (Reservation){.bid = bid, .node = node};
    list_append(&node->reservations, &reservation->on_node);
    list_append(&node->partition->reservations, &reservation->in_partition);
    list_append(&bid->shape->reservations, &reservation->in_shape);
    list_prepend(&bid->ask->reservations, &reservation->in_ask);
    bid->reserved++;
    bid->ask->reserved++;
    ledger_charge(bid->claim, bid->ask->size, HELD_BY_RESERVATION);
    bid_sync(bid);
    room_taken(node);
    return reservation;
}

void reservation_cancel(Reservation *reservation)
{
    Bid *bid = reservation->bid;
    link_remove(&reservation->on_node);
    link_remove(&reservation->in_partition);
    link_remove(&reservation->in_shape);
    link_remove(&reservation->in_ask);
    bid->reserved--;
    bid->ask->reserved--;
    ledger_refund(bid->claim, bid->ask->size, HELD_BY_RESERVATION);
    demand_wake(bid->ask);
    room_freed(reservation->node);
    g_free(reservation);
}

void reservation_trim(Ask *ask, int32_t count)
{
    while (ask->reserved > count) {
        reservation_cancel(list_first(&ask->reservations, Reservation, in_ask));
    }
}

void reservation_cancel_all(SchedApp *member)
{
    list_for_each (&member->asks, Ask, in_member, ask) {
        reservation_trim(ask, 0);
    }
}

void reservation_clear_node(SchedNode *node)
{
    list_for_each (&node->reservations, Reservation, on_node, reservation) {
        reservation_cancel(reservation);
    }
}
