#include "sched/preempt/search.h"

#include "sched/engine/placement.h"
#include "sched/engine/reservation.h"

/* The cheapest of this many tolerable nodes is taken. To find the very cheapest of thousands for
 * each container would cost more than it saves. */
enum {
    NODES_COMPARED = 4
};

void circuit_init(Circuit *circuit, const Engine *engine)
{
    *circuit = (Circuit){.nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_unref)};
    list_for_each (&engine->pools, Pool, in_engine, pool) {
        for (size_t i = 0; i < pool->shelves.count; i++) {
            const Shelf *shelf = shelf_in(pool->shelves.slots[i]);
            for (size_t k = 0; k < shelf->nodes.count; k++) {
                g_ptr_array_add(circuit->nodes,
                                node_ref(room_node_in(shelf->nodes.slots[k])->node));
            }
        }
    }
    /* So that the first nodes do not bear the first kills of every round. */
    circuit->next = (guint)((uint64_t)engine->now % MAX(circuit->nodes->len, 1));
}

void circuit_clear(Circuit *circuit)
{
    g_clear_pointer(&circuit->nodes, g_ptr_array_unref);
}

/* A plain reservation stands if its ask has as good a right as any. */
static bool is_kept_by_right(const Suit *suit, const SchedNode *node)
{
    const PreemptionRules *rules = node->partition->engine->policy->preemption;
    list_for_each (&node->reservations, Reservation, on_node, reservation) {
        const Suit rival = {reservation->bid, suit->rule, true};
        if (reservation->eviction == NULL && rival.bid->claim != suit->bid->claim &&
            !rule_is_within_leaf(suit->rule) && rules->claims(&rival).kind == HINDRANCE_NONE) {
            return true;
        }
    }
    return false;
}

bool search_may_use(const Suit *suit, const SchedNode *node)
{
    return node != NULL && placement_keeps(suit->bid, node) && !is_kept_by_right(suit, node);
}

static void look_at(Search *search, Node *node, const Suit *suit, GPtrArray *victims)
{
    Cost cost;
    if (!victims_choose(suit, node->sched, NULL, victims, &cost)) {
        return;
    }
    search->found += cost.harm <= search->tolerated;
    if (search->best == NULL || cost_is_less(&cost, &search->best_cost)) {
        search->best = node;
        search->best_cost = cost;
    }
}

bool search_go_on(Search *search, Circuit *circuit, const Suit *suit, int64_t *work)
{
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    while (search->seen < circuit->nodes->len && search->found < NODES_COMPARED) {
        if (*work <= 0) {
            return false;
        }
        Node *node = circuit->nodes->pdata[circuit->next];
        circuit->next = (circuit->next + 1) % circuit->nodes->len;
        search->seen++;
        *work -= 1;
        if (search_may_use(suit, node->sched)) {
            look_at(search, node, suit, victims);
            *work -= node->container_count;
        }
    }
    return true;
}
