#include "sched/engine/choice.h"

#include "sched/amounts.h"
#include "sched/engine/order.h"
#include "sched/policy.h"

static bool is_within_guarantee(const Bid *bid)
{
    const Share *leaf = bid->claim->user->share;
    const Engine *engine = leaf->partition->engine;
    for (int type = 0; type < engine->counted; type++) {
        int64_t guarantee = leaf->guarantee.amount[type];
        if ((guarantee > 0 || type == RESOURCE_MEMORY) &&
            leaf->used.amount[type] + bid->ask->size->amount[type] > guarantee) {
            return false;
        }
    }
    return true;
}

/* The least is the best. An offer to a master may have no node. */
static HeapKey merit_of(const Offer *offer)
{
    const Bid *bid = offer->bid;
    const SchedNode *node = offer->placement.node;
    if (node == NULL) {
        return (HeapKey){{OFF_SWITCH + 1, !is_within_guarantee(bid)}};
    }
    return (HeapKey){{offer->placement.locality, !is_within_guarantee(bid),
                      selector_count_unasked(bid->shape->selector, node->shelf->pool),
                      -(double)room_free_memory(node)}};
}

static bool is_better(const Offer *a, const Offer *b)
{
    HeapKey of_a = merit_of(a);
    HeapKey of_b = merit_of(b);
    return heap_key_precedes(&of_a, &of_b);
}

/* The limits cost most to work out, so they come last. */
Offer choice_of_offer(Offer first)
{
    Offer best = first;
    list_for_each (&first.bid->ask->bids, Bid, in_ask, bid) {
        if (bid == first.bid || bid->borrows || order_first(bid_partition(bid)) != bid) {
            continue;
        }
        Offer other = {bid, placement_find(bid, false)};
        if (other.placement.outcome == PLACED_NOW && is_better(&other, &best) &&
            admit_container(bid, ADMIT_NEW, NULL)) {
            best = other;
        }
    }
    return best;
}

static Offer offer_to_master(Bid *bid)
{
    RoomQuery query = {.kind = ROOM_NOW, .size = bid->ask->size, .selector = bid->shape->selector};
    SchedNode *node = admit_container(bid, ADMIT_NEW, NULL) ? room_find(&query) : NULL;
    return (Offer){bid, {.node = node, .locality = OFF_SWITCH}};
}

bool choice_of_master_partition(SchedApp *member, Refusal *refusal)
{
    const Ask *ask = member->master_ask;
    if (ask == NULL || list_first(&ask->bids, Bid, in_ask) == list_last(&ask->bids, Bid, in_ask)) {
        return admit_master(member, refusal);
    }
    Offer best = {0};
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        if (member->engine->policy->admit_master(bid->claim, NULL)) {
            Offer offer = offer_to_master(bid);
            best = best.bid == NULL || is_better(&offer, &best) ? offer : best;
        }
    }
    if (best.bid != NULL) {
        member_bind_master(member, best.bid->claim);
    }
    return admit_master(member, refusal);
}
