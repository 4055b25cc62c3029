#include "sched/engine/eviction.h"

#include "sched/engine/ledger.h"

Eviction *eviction_make(Bid *bid, SchedNode *node, const GPtrArray *victims, PreemptionRule rule,
                        int64_t due)
{
    Engine *engine = node->partition->engine;
    Eviction *eviction = g_new(Eviction, 1);
    *eviction = (Eviction){
        .rule = rule,
        .is_observed = engine->plan->preemption.observe_only,
        .victims = g_ptr_array_sized_new(victims->len),
        .due = due,
    };
    for (guint i = 0; i < victims->len; i++) {
        Container *victim = victims->pdata[i];
        g_ptr_array_add(eviction->victims, victim);
        victim->eviction = eviction;
        ledger_doom(victim, true);
    }
    heap_put(&engine->evictions, &eviction->by_due,
             (HeapKey){{(double)due, (double)engine->serial++}});
    /* It takes the place of a plain reservation, if the ask wants no more than it has of those. */
    reservation_trim(bid->ask, bid->ask->count - 1);
    eviction->reservation = reservation_make(bid, node, eviction);
    room_freed(node); /* there may be room already, which was kept for someone with less right */
    return eviction;
}

static void spare(Container *victim)
{
    victim->eviction = NULL;
    ledger_doom(victim, false);
}

void eviction_free(Eviction *eviction)
{
    for (guint i = 0; i < eviction->victims->len; i++) {
        spare(eviction->victims->pdata[i]);
    }
    heap_remove(&eviction->reservation->node->partition->engine->evictions, &eviction->by_due);
    g_ptr_array_unref(eviction->victims);
    g_free(eviction);
}

void eviction_lose_victim(Container *container)
{
    Reservation *reservation = container->eviction->reservation;
    list_prepend(&reservation->node->reservations, &reservation->on_node);
    g_ptr_array_remove(container->eviction->victims, container);
    spare(container);
}

GPtrArray *eviction_list(const Engine *engine)
{
    GPtrArray *evictions = g_ptr_array_sized_new((guint)engine->evictions.count);
    for (size_t i = 0; i < engine->evictions.count; i++) {
        g_ptr_array_add(evictions, (char *)engine->evictions.items[i] - offsetof(Eviction, by_due));
    }
    return evictions;
}

void eviction_spare_app(const App *app)
{
    list_for_each (&app->containers, Container, in_app, container) {
        if (container->eviction != NULL) {
            reservation_cancel(container->eviction->reservation);
        }
    }
}
