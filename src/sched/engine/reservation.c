#include "sched/engine/reservation.h"

#include "sched/engine/ledger.h"

void reservation_make(Ask *ask, SchedNode *node)
{
    node->reserved_for = ask;
    list_append(&node->partition->reserved, &node->in_reserved);
    list_append(&ask->shape->reservations, &node->in_shape);
    list_prepend(&ask->reservations, &node->in_ask);
    ask->reserved++;
    ledger_charge(ask->claim, ask->size, HELD_BY_RESERVATION);
    demand_sync(ask);
    room_taken(node);
}

void reservation_cancel(SchedNode *node)
{
    Ask *ask = g_steal_pointer(&node->reserved_for);
    if (ask == NULL) {
        return;
    }
    link_remove(&node->in_reserved);
    link_remove(&node->in_shape);
    link_remove(&node->in_ask);
    ask->reserved--;
    ledger_refund(ask->claim, ask->size, HELD_BY_RESERVATION);
    demand_wake(ask);
    room_freed(node);
}

void reservation_trim(Ask *ask, int32_t count)
{
    while (ask->reserved > count) {
        reservation_cancel(list_first(&ask->reservations, SchedNode, in_ask));
    }
}

void reservation_cancel_all(SchedApp *member)
{
    list_for_each (&member->asks, Ask, in_member, ask) {
        reservation_trim(ask, 0);
    }
}
