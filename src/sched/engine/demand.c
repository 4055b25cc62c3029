#include "sched/engine/demand.h"

#include "core/hash.h"
#include "sched/engine/ledger.h"
#include "sched/engine/order.h"
#include "sched/engine/reservation.h"
#include "sched/engine/wish.h"

static guint hash_ask(gconstpointer key)
{
    const Ask *ask = key;
    return (guint)hash_mix(hash_mix(0, (uint64_t)ask->priority), (uint64_t)ask->request_id);
}

static gboolean same_ask(gconstpointer a, gconstpointer b)
{
    const Ask *left = a;
    const Ask *right = b;
    return left->priority == right->priority && left->request_id == right->request_id;
}

GHashTable *demand_table_new(void)
{
    return g_hash_table_new(hash_ask, same_ask);
}

Ask *demand_find(const SchedApp *member, int32_t priority, int64_t request_id)
{
    return g_hash_table_lookup(member->asks_by_key,
                               &(Ask){.priority = priority, .request_id = request_id});
}

static void take_shape(Ask *ask, const Resource *size, Partition *partition)
{
    ask->size = g_rc_box_dup(sizeof *size, size);
    ask->shape = shape_acquire(partition, size);
}

static void drop_shape(Ask *ask)
{
    link_remove(&ask->in_shape);
    shape_release(ask->shape);
    g_rc_box_release((Resource *)ask->size);
}

Ask *demand_add(SchedApp *member, const AskLine *line, const Resource *size, Partition *partition)
{
    Ask *ask = g_new(Ask, 1);
    *ask = (Ask){
        .priority = line->priority,
        .request_id = line->request_id,
        .claim = &member->claims[partition->index],
        .missing_since = TIME_NEVER,
        .serial = member->engine->serial++,
    };
    take_shape(ask, size, partition);
    list_init(&ask->granted);
    list_init(&ask->reservations);
    list_init(&ask->open_hosts);
    list_init(&ask->open_racks);
    list_append(&member->asks, &ask->in_member);
    g_hash_table_add(member->asks_by_key, ask);
    member->line_count++;
    return ask;
}

void demand_remove(Ask *ask)
{
    g_assert(ask->undelivered == 0);
    SchedApp *member = ask->claim->member;
    demand_set_count(ask, 0);
    wish_clear_all(ask);
    drop_shape(ask);
    link_remove(&ask->in_member);
    g_hash_table_remove(member->asks_by_key, ask);
    member->line_count--;
    g_free(ask);
}

void demand_withdraw_all(SchedApp *member)
{
    list_for_each (&member->asks, Ask, in_member, ask) {
        demand_remove(ask);
    }
}

/* Wishes that are left keep an ask, since a client restates only the lines that change. */
void demand_remove_if_spent(Ask *ask)
{
    if (ask->count == 0 && ask->undelivered == 0 &&
        (ask->for_master || ask->host_wishes + ask->rack_wishes == 0)) {
        demand_remove(ask);
    }
}

void demand_reshape(Ask *ask, const Resource *size, Partition *partition)
{
    g_assert(ask->count == 0 && ask->undelivered == 0);
    if (partition != ask_partition(ask)) {
        wish_clear_all(ask);
        ask->claim = &ask->claim->member->claims[partition->index];
    }
    drop_shape(ask);
    take_shape(ask, size, partition);
    wish_reopen_all(ask);
}

void demand_sync(Ask *ask)
{
    Heap *ready = &ask->claim->contender.ready;
    bool is_ready =
        ask->claim->member->stage == STAGE_ACTIVE && ask->count > ask->reserved && !ask->parked;
    if (is_ready == heap_holds(&ask->place)) {
        return;
    }
    if (is_ready) {
        heap_put(ready, &ask->place,
                 (HeapKey){{ask->priority, (double)ask->request_id, (double)ask->serial}});
    } else {
        heap_remove(ready, &ask->place);
    }
    shape_count_ready(ask->shape, is_ready ? 1 : -1);
    order_update(ask->claim);
}

void demand_sync_all(SchedApp *member)
{
    ledger_note_asking(member);
    list_for_each (&member->asks, Ask, in_member, ask) {
        demand_sync(ask);
    }
}

static void wake_on_alarm(void *context G_GNUC_UNUSED, void *ask)
{
    demand_wake(ask);
}

void demand_park(Ask *ask, Parking parking)
{
    ask->parked = true;
    if (parking.room != UNTIL_WOKEN) {
        Shape *shape = ask->shape;
        list_append(parking.room == UNTIL_ROOM_NOW ? &shape->wanting : &shape->parked,
                    &ask->in_shape);
    }
    alarm_set(&ask->claim->member->engine->alarms, &ask->delay, parking.until, wake_on_alarm, ask);
    demand_sync(ask);
}

void demand_wake(Ask *ask)
{
    if (ask->parked) {
        ask->parked = false;
        link_remove(&ask->in_shape);
        alarm_cancel(&ask->claim->member->engine->alarms, &ask->delay);
    }
    demand_sync(ask);
}

static void count_more(Ask *ask, int64_t more)
{
    ask->count = (int32_t)(ask->count + more);
    ledger_count_pending(ask->claim, ask->size, more);
    if (ask->count == 0) {
        ask->missing_since = TIME_NEVER;
    }
    demand_wake(ask);
}

void demand_set_count(Ask *ask, int32_t count)
{
    reservation_trim(ask, count);
    count_more(ask, (int64_t)count - ask->count);
    order_update_usage(ask->claim); /* a key may count demand */
}

void demand_take(Ask *ask, const SchedNode *node)
{
    ask->undelivered++;
    wish_count_grant(ask, node, +1);
    count_more(ask, -1);
}

void demand_restore(Ask *ask, const SchedNode *node)
{
    ask->undelivered--;
    wish_count_grant(ask, node, -1);
    count_more(ask, +1);
}

void demand_wake_all(SchedApp *member)
{
    list_for_each (&member->asks, Ask, in_member, ask) {
        wish_reopen_all(ask);
        demand_wake(ask);
        if (ask->reserved > 0) {
            shape_gains_room(ask->shape);
        }
    }
}

static void wake_list(List *parked)
{
    list_for_each (parked, Ask, in_shape, ask) {
        demand_wake(ask);
    }
}

void demand_offer(const SchedNode *node)
{
    if (!room_offers(node, ROOM_TO_KEEP, &(Resource){0})) {
        return;
    }
    list_for_each (&node->partition->shapes, Shape, in_partition, shape) {
        if (room_offers(node, ROOM_NOW, &shape->size)) {
            shape_gains_room(shape);
            wake_list(&shape->wanting);
        }
        if (!list_is_empty(&shape->parked) && room_offers(node, ROOM_TO_KEEP, &shape->size)) {
            wake_list(&shape->parked);
        }
    }
    wish_wake_at(node->host);
    wish_wake_at(node->rack);
}
