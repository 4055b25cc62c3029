#include "sched/preempt/planner.h"

#include "core/hash.h"
#include "sched/amounts.h"
#include "sched/engine/eviction.h"
#include "sched/engine/ledger.h"
#include "sched/engine/placement.h"
#include "sched/preempt/claimant.h"

enum {
    WORK_PER_SLICE = 8000, /* in containers and applications that are looked at */
    WORK_PER_STEP = 20,
    REST_MS = 3, /* between slices, so that a long round leaves half of the time to others */
};

struct Round {
    Heap claimants;    /* of Claimant.place */
    Claimant *current; /* taken out of the heap, while its search goes on */
    Search search;
    Circuit circuit;
    GHashTable *hopeless; /* a set of the texts of suits that have found no node */
};

static void round_free(Round *round)
{
    for (Claimant *claimant; (claimant = heap_first(&round->claimants, Claimant, place)) != NULL;) {
        heap_remove(&round->claimants, &claimant->place);
        claimant_free(claimant);
    }
    heap_clear(&round->claimants);
    g_clear_pointer(&round->current, claimant_free);
    circuit_clear(&round->circuit);
    g_hash_table_unref(round->hopeless);
    g_free(round);
}

void planner_init(Planner *planner, Engine *engine)
{
    *planner = (Planner){
        .engine = engine,
        .rounds = 1, /* so that none follows 0, which a Hunger has until it is looked at */
        .observed = g_ptr_array_new_with_free_func((GDestroyNotify)eviction_report_unref),
    };
}

void planner_clear(Planner *planner)
{
    g_clear_pointer(&planner->round, round_free);
    g_ptr_array_unref(planner->observed);
}

static bool is_forbidden(const Eviction *eviction, const PreemptionPlan *plan)
{
    bool has_protected = false;
    for (guint i = 0; i < eviction->victims->len; i++) {
        const Container *victim = eviction->victims->pdata[i];
        const QueueSpec *leaf = victim->app->sched->queue->spec;
        has_protected |= rule_is_within_leaf(eviction->rule)
                             ? queue_spec_inner_protection(leaf).is_protected
                             : leaf->preemption_disabled;
    }
    return has_protected || !plan->enabled || plan->observe_only || eviction->is_observed;
}

void planner_restart(Planner *planner)
{
    g_clear_pointer(&planner->round, round_free);
    g_ptr_array_set_size(planner->observed, 0);
    g_autoptr(GPtrArray) evictions = eviction_list(planner->engine);
    for (guint i = 0; i < evictions->len; i++) {
        const Eviction *eviction = evictions->pdata[i];
        if (is_forbidden(eviction, &planner->engine->plan->preemption)) {
            reservation_cancel(eviction->reservation);
        }
    }
    planner->next_round = MIN(planner->next_round, planner->engine->now);
    planner->rounds += !planner->engine->plan->preemption.enabled;
}

int64_t planner_next_slice(const Planner *planner)
{
    const Engine *engine = planner->engine;
    if (planner->round != NULL) {
        return planner->next_slice;
    }
    bool has_work = !engine->is_paused && (engine->pending_count > 0 || planner->observed->len > 0);
    return engine->plan->preemption.enabled && has_work ? MAX(planner->next_round, engine->now)
                                                        : TIME_NEVER;
}

static void begin_round(Planner *planner)
{
    Engine *engine = planner->engine;
    int64_t interval_ms = engine->plan->preemption.interval_ms;
    /* No round is held while nothing is pending, and then nobody was starved. That breaks the
     * series, while a round that is merely late does not. */
    planner->rounds += engine->pending_since - planner->next_round > interval_ms ? 2 : 1;
    planner->round = g_new0(Round, 1);
    planner->round->hopeless = string_table_new(g_free, NULL);
    for (int i = 0; i < engine->partition_count; i++) {
        engine->policy->preemption->begin_round(engine->partitions[i], planner->rounds);
    }
    claimant_gather(engine, &planner->round->claimants);
}

static void end_round(Planner *planner)
{
    Engine *engine = planner->engine;
    g_clear_pointer(&planner->round, round_free);
    planner->next_round = time_after(engine->now, engine->plan->preemption.interval_ms);
    g_ptr_array_set_size(planner->observed, 0);
    while (engine->plan->preemption.observe_only && engine->evictions.count > 0) {
        const Eviction *eviction = heap_first(&engine->evictions, Eviction, by_due);
        g_ptr_array_add(planner->observed, planner_report(eviction));
        reservation_cancel(eviction->reservation);
    }
}

bool planner_lacks_room(const Bid *bid)
{
    Refusal refusal;
    if (!admit_container(bid, bid->reserved > 0 ? ADMIT_RESERVED : ADMIT_NEW, NULL)) {
        return true;
    }
    return !placement_explain(bid, &refusal) && refusal.kind != WAIT_LOCALITY_DELAY &&
           refusal.kind != WAIT_BUDGET && refusal.kind != WAIT_NO_LARGE_NODE;
}

/* Sibling leaves have the same victims, unless something of the leaf's own comes into it. */
static bool is_peculiar_to_leaf(const Suit *suit)
{
    const Share *leaf = suit->bid->claim->user->share;
    Resource held = ledger_outlook_of_share(leaf);
    resource_add(&held, suit->bid->ask->size);
    bool passes_guarantee = !amounts_fit(leaf->partition->engine->counted, &held, &leaf->guarantee);
    return suit->rule == RULE_QUEUE_PRIORITY ||
           (suit->rule == RULE_GUARANTEE && passes_guarantee) ||
           (suit->rule == RULE_FAIR_SHARE && leaf->queue->app_count > 1) ||
           !admit_container(suit->bid, ADMIT_NEW_EVICTION, NULL);
}

/* Suits with the same text would find the same nodes. NULL for one that is like no other. */
static char *describe_suit(const Suit *suit)
{
    const Ask *ask = suit->bid->ask;
    const UserShare *user = suit->bid->claim->user;
    if (ask->strict || ask->for_master || g_hash_table_size(ask->member->avoided) > 0) {
        return NULL;
    }
    void *shape = suit->bid->shape;
    if (rule_is_within_leaf(suit->rule)) {
        return g_strdup_printf("%d %p %p %d", suit->rule, shape, (void *)user,
                               ask->member->app->priority);
    }
    return g_strdup_printf("%d %p %p", suit->rule, shape,
                           (void *)(is_peculiar_to_leaf(suit) ? user->share : user->share->parent));
}

static void note_hopeless(Round *round, const Suit *suit)
{
    char *text = describe_suit(suit);
    if (text != NULL) {
        g_hash_table_add(round->hopeless, text);
    }
}

static bool has_case(Round *round, Claimant *claimant, const Suit *suit, int64_t *work)
{
    const Ask *ask = suit->bid->ask;
    const Engine *engine = ask->member->engine;
    if (ask->count <= ask->evictions ||
        engine->policy->preemption->claims(suit).kind != HINDRANCE_NONE ||
        !victims_could_admit(suit)) {
        return false;
    }
    if (claimant->is_surveyed) {
        return true;
    }
    claimant->is_surveyed = true;
    g_autofree char *text = describe_suit(suit);
    if (text != NULL && g_hash_table_contains(round->hopeless, text)) {
        return false;
    }
    *work -= engine->root->app_count + bid_partition(suit->bid)->root->reserved_count;
    if (!planner_lacks_room(suit->bid)) {
        return false;
    }
    bool has_victims = victims_survey(suit).kind == HINDRANCE_NONE;
    if (!has_victims) {
        note_hopeless(round, suit);
    }
    return has_victims;
}

/* The best node was chosen some events ago, perhaps, so its victims are chosen again. */
static bool evict(const Suit *suit, const Node *node)
{
    const Engine *engine = suit->bid->ask->member->engine;
    const PreemptionPlan *plan = &engine->plan->preemption;
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    Cost cost;
    if (node == NULL || !search_may_use(suit, node->sched) ||
        !victims_choose(suit, node->sched, NULL, victims, &cost)) {
        return false;
    }
    int64_t grace_ms = suit->rule == RULE_BALANCE ? plan->balance_grace_ms : plan->grace_ms;
    eviction_make(suit->bid, node->sched, victims, suit->rule, time_after(engine->now, grace_ms));
    return true;
}

static void conclude_search(Round *round, const Suit *suit)
{
    Claimant *claimant = g_steal_pointer(&round->current);
    if (evict(suit, round->search.best)) {
        claimant->tolerated = MAX(claimant->tolerated, round->search.best_cost.harm);
    } else {
        note_hopeless(round, suit);
        claimant_try_next(claimant, suit->bid->ask->member->engine);
    }
    claimant_enrol(claimant, suit->bid->claim, &round->claimants);
}

/* Serves the neediest claimant, for one container. Returns false when there is none. */
static bool take_step(Engine *engine, Round *round, int64_t *work)
{
    if (round->current == NULL) {
        round->current = heap_first(&round->claimants, Claimant, place);
        if (round->current == NULL) {
            return false;
        }
        heap_remove(&round->claimants, &round->current->place);
        round->search = (Search){.tolerated = round->current->tolerated};
    }
    *work -= WORK_PER_STEP;
    Suit suit;
    if (!claimant_suit(round->current, engine, &suit)) {
        g_clear_pointer(&round->current, claimant_free);
    } else if (!has_case(round, round->current, &suit, work)) {
        claimant_try_next(round->current, engine);
        round->search = (Search){.tolerated = round->current->tolerated};
    } else {
        if (round->circuit.nodes == NULL) {
            circuit_init(&round->circuit, engine);
            *work -= round->circuit.nodes->len / 4;
        }
        if (search_go_on(&round->search, &round->circuit, &suit, work)) {
            conclude_search(round, &suit);
        }
    }
    return true;
}

void planner_work(Planner *planner)
{
    Engine *engine = planner->engine;
    if (planner_next_slice(planner) > engine->now) {
        return;
    }
    engine_settle(engine);
    int64_t work = WORK_PER_SLICE;
    if (planner->round == NULL) {
        begin_round(planner);
        work -= engine->root->app_count;
    }
    while (work > 0) {
        if (!take_step(engine, planner->round, &work)) {
            end_round(planner);
            return;
        }
    }
    planner->next_slice = engine->now + REST_MS;
}

static void clear_report(void *data)
{
    EvictionReport *report = data;
    g_free(report->queue);
    g_free(report->node);
    for (size_t i = 0; i < report->victim_count; i++) {
        g_free(report->victims[i].queue);
    }
    g_free(report->victims);
}

void eviction_report_unref(EvictionReport *report)
{
    g_rc_box_release_full(report, clear_report);
}

EvictionReport *planner_report(const Eviction *eviction)
{
    const Ask *ask = eviction->reservation->bid->ask;
    EvictionReport *report = g_rc_box_new(EvictionReport);
    *report = (EvictionReport){
        .claimant = ask->member->app->id,
        .queue = g_strdup(ask->member->app->queue),
        .size = *ask->size,
        .rule = eviction->rule,
        .node = g_strdup(eviction->reservation->node->node->name),
        .due = eviction->due,
        .is_observed = eviction->is_observed,
        .victims = g_new(VictimReport, eviction->victims->len),
        .victim_count = eviction->victims->len,
    };
    for (guint i = 0; i < eviction->victims->len; i++) {
        const Container *victim = eviction->victims->pdata[i];
        report->victims[i] = (VictimReport){victim->id, g_strdup(victim->app->queue), *victim->size,
                                            victim->is_master};
    }
    return report;
}
