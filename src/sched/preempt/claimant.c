#include "sched/preempt/claimant.h"

#include "sched/preempt/precedence.h"

void claimant_enrol(Claimant *claimant, const Claim *claim, Heap *claimants)
{
    static const double ABOVE_ANY_PRIORITY = 0x1p32;
    const Share *leaf = claim->user->share;
    double use = precedence_use(leaf);
    double need = use < 1 ? use - precedence_priority(leaf) - ABOVE_ANY_PRIORITY : use;
    HeapKey rank = claim->member->engine->policy->rank_app(claim);
    heap_put(
        claimants, &claimant->place,
        (HeapKey){{need, (double)leaf->queue->serial, rank.part[0], rank.part[1], rank.part[2]}});
}

static void begin_suit(Claimant *claimant, const Partition *partition)
{
    bool lends = partition != NULL && !partition->exclusive;
    claimant->is_surveyed = false;
    claimant->tolerated = lends ? HARM_BORROWERS : HARM_TASKS;
}

static void gather_app(const SchedApp *member, Heap *claimants)
{
    const PreemptionRules *rules = member->engine->policy->preemption;
    list_for_each (&member->claims, Claim, in_member, claim) {
        if (claim->in_headroom && (rules->is_ripe == NULL || rules->is_ripe(claim))) {
            Claimant *claimant = g_new(Claimant, 1);
            *claimant = (Claimant){
                .app = member->app->id,
                .partition = g_strdup(claim->partition->name),
                .rule = rules->first,
            };
            begin_suit(claimant, claim->partition);
            claimant_enrol(claimant, claim, claimants);
        }
    }
}

void claimant_gather(const Engine *engine, Heap *claimants)
{
    for (const Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        list_for_each (&queue->apps, SchedApp, in_queue, member) {
            if (member->asking && member->stage == STAGE_ACTIVE) {
                gather_app(member, claimants);
            }
        }
    }
}

void claimant_free(Claimant *claimant)
{
    g_clear_pointer(&claimant->asks, g_array_unref);
    g_free(claimant->partition);
    g_free(claimant);
}

static GArray *list_asks(const SchedApp *member)
{
    g_autoptr(GPtrArray) asks = demand_list_pending(member);
    GArray *keys = g_array_sized_new(FALSE, FALSE, sizeof(AskKey), asks->len);
    for (guint i = 0; i < asks->len; i++) {
        const Ask *ask = asks->pdata[i];
        AskKey key = {ask->priority, ask->request_id, ask->increase};
        g_array_append_val(keys, key);
    }
    return keys;
}

static Bid *find_bid(const SchedApp *member, AskKey key, const Partition *partition)
{
    const Ask *ask = demand_find_key(member, key);
    if (ask == NULL) {
        return NULL;
    }
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        if (bid_partition(bid) == partition && bid_is_owed(bid)) {
            return bid;
        }
    }
    return NULL;
}

bool claimant_suit(Claimant *claimant, const Engine *engine, Suit *suit)
{
    const SchedApp *member = g_hash_table_lookup(engine->members, &claimant->app);
    if (member == NULL || member->stage != STAGE_ACTIVE) {
        return false;
    }
    if (claimant->asks == NULL) {
        claimant->asks = list_asks(member);
    }
    const Partition *partition = partition_find(engine, claimant->partition);
    for (; claimant->ask < claimant->asks->len; claimant->ask++) {
        Bid *bid =
            find_bid(member, g_array_index(claimant->asks, AskKey, claimant->ask), partition);
        if (bid != NULL) {
            *suit = (Suit){bid, claimant->rule, false};
            return true;
        }
        claimant->rule = engine->policy->preemption->first;
        begin_suit(claimant, partition);
    }
    return false;
}

void claimant_try_next(Claimant *claimant, const Engine *engine)
{
    const PreemptionRules *rules = engine->policy->preemption;
    if (claimant->rule == rules->last) {
        claimant->rule = rules->first;
        claimant->ask++;
    } else {
        claimant->rule++;
    }
    begin_suit(claimant, partition_find(engine, claimant->partition));
}
