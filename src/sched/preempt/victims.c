#include "sched/preempt/victims.h"

#include "sched/amounts.h"
#include "sched/engine/ledger.h"
#include "sched/engine/placement.h"
#include "sched/preempt/precedence.h"

static const unsigned EVERY_TYPE = ~0U;

/* What still keeps the ask off the node: a limit, or else room. */
typedef struct {
    bool is_refused;
    Refusal refusal;
    unsigned lacking;
} Want;

typedef struct {
    Container *container; /* NULL once it is taken */
    Standing standing;
    HeapKey key; /* within its application */
} Candidate;

static const PreemptionRules *rules_of(const Suit *suit)
{
    return suit->bid->ask->member->engine->policy->preemption;
}

/* Returns false if nothing is wanting. */
static bool find_want(const Suit *suit, const SchedNode *node, Want *want)
{
    want->is_refused = !admit_container(suit->bid, ADMIT_NEW_EVICTION, &want->refusal);
    want->lacking = want->is_refused ? EVERY_TYPE : 0;
    const Node *facts = node->node;
    const Resource *size = suit->bid->ask->size;
    for (int type = 0; type < node->partition->engine->counted; type++) {
        int64_t free =
            facts->capacity.amount[type] - facts->used.amount[type] - node->promised.amount[type];
        want->lacking |= (unsigned)(size->amount[type] > MAX(free, 0)) << (unsigned)type;
    }
    return want->lacking != 0;
}

static bool is_under(const Share *share, const Share *ancestor)
{
    while (share != NULL && share != ancestor) {
        share = share->parent;
    }
    return share != NULL;
}

static bool helps(const Suit *suit, const Want *want, const Container *container)
{
    const UserShare *user = container->claim->user;
    if (want->is_refused) {
        return want->refusal.kind == WAIT_USER_LIMIT
                   ? user == suit->bid->claim->user
                   : want->refusal.kind == WAIT_QUEUE_MAXIMUM &&
                         is_under(user->share, want->refusal.share);
    }
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        if ((want->lacking >> (unsigned)type & 1U) != 0 && container->size->amount[type] > 0) {
            return true;
        }
    }
    return false;
}

static bool yields(const Suit *suit, const Container *container, unsigned lacking)
{
    const Stake stake = {container->claim, container->size, container->is_master, lacking};
    return rules_of(suit)->yields(suit, &stake).kind == HINDRANCE_NONE;
}

/* A master takes its whole application with it, so it goes only when all the rest is going. */
static bool is_its_turn(const Container *container)
{
    const App *app = container->app;
    return !container->is_master || app->sched->doomed_count == app->container_count - 1;
}

/* Masters go last and borrowers first. Then the order is that of service, backwards. */
static Standing standing_of(const Container *container)
{
    const Claim *claim = container->claim;
    const Share *leaf = claim->user->share;
    return (Standing){
        .queue = {{2 * container->is_master + !container->is_borrowed, precedence_priority(leaf),
                   -precedence_use(precedence_branch(leaf)), -precedence_use(leaf)}},
        .app = claim->member->engine->policy->rank_app(claim),
    };
}

/* The least urgent for its master, and of those the one that has done least. */
static HeapKey key_of(const Container *container)
{
    return (HeapKey){
        {-(double)container->priority, -(double)container->created, -(double)container->id.number}};
}

static int compare_standings(const Standing *a, const Standing *b)
{
    int order = heap_key_compare(&a->queue, &b->queue);
    return order != 0 ? order : heap_key_compare(&b->app, &a->app);
}

static int compare_candidates(gconstpointer a, gconstpointer b)
{
    const Candidate *left = a;
    const Candidate *right = b;
    int order = compare_standings(&left->standing, &right->standing);
    return order != 0 ? order : heap_key_compare(&left->key, &right->key);
}

bool cost_is_less(const Cost *a, const Cost *b)
{
    int order = heap_key_compare(&a->amounts, &b->amounts);
    order = order != 0 ? order : compare_standings(&a->dearest, &b->dearest);
    return order != 0 ? order < 0 : a->work < b->work;
}

static void consider(const Suit *suit, Container *container, GArray *candidates)
{
    if (container->eviction == NULL && container->claim != suit->bid->claim &&
        yields(suit, container, EVERY_TYPE)) {
        Candidate candidate = {container, standing_of(container), key_of(container)};
        g_array_append_val(candidates, candidate);
    }
}

static GArray *list_candidates(const Suit *suit, const SchedNode *node, const GPtrArray *among)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    if (among != NULL) {
        for (guint i = 0; i < among->len; i++) {
            consider(suit, among->pdata[i], candidates);
        }
    } else {
        list_for_each (&node->node->containers, Container, on_node, container) {
            consider(suit, container, candidates);
        }
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static bool is_same_want(const Want *a, const Want *b)
{
    return a->is_refused == b->is_refused && a->lacking == b->lacking &&
           (!a->is_refused ||
            (a->refusal.kind == b->refusal.kind && a->refusal.share == b->refusal.share));
}

/* Dooms candidates until nothing is wanting. Those that were of no help get another look only when
 * what is wanting has changed. */
static bool take_enough(const Suit *suit, const SchedNode *node, GArray *candidates,
                        GPtrArray *victims)
{
    Want want;
    bool is_wanting = find_want(suit, node, &want);
    for (guint next = 0; is_wanting && next < candidates->len;) {
        Candidate *candidate = &g_array_index(candidates, Candidate, next++);
        Container *container = candidate->container;
        if (container == NULL || !helps(suit, &want, container) || !is_its_turn(container) ||
            !yields(suit, container, want.lacking)) {
            continue;
        }
        candidate->container = NULL;
        g_ptr_array_add(victims, container);
        ledger_doom(container, true);
        Want before = want;
        is_wanting = find_want(suit, node, &want);
        next = is_same_want(&want, &before) ? next : 0;
    }
    return !is_wanting;
}

/* A large victim that came late may have made small ones before it needless. */
static void spare_needless(const Suit *suit, const SchedNode *node, GPtrArray *victims)
{
    for (guint i = victims->len; i-- > 0;) {
        Container *victim = victims->pdata[i];
        Want want;
        ledger_doom(victim, false);
        if (find_want(suit, node, &want)) {
            ledger_doom(victim, true);
        } else {
            g_ptr_array_remove_index(victims, i);
        }
    }
}

static Cost cost_of(const GPtrArray *victims, const SchedNode *node)
{
    Cost cost = {.harm = HARM_BORROWERS};
    for (guint i = 0; i < victims->len; i++) {
        const Container *victim = victims->pdata[i];
        Harm harm = victim->is_master     ? HARM_MASTERS
                    : victim->is_borrowed ? HARM_BORROWERS
                                          : HARM_TASKS;
        double size = share_fraction(node->partition->root, victim->size);
        cost.harm = MAX(cost.harm, harm);
        cost.amounts.part[0] += victim->is_master;
        cost.amounts.part[1] += victim->is_borrowed ? 0 : size;
        cost.amounts.part[2] += size;
        cost.work += size * (double)(node->partition->engine->now - victim->created);
        Standing standing = standing_of(victim);
        if (i == 0 || compare_standings(&standing, &cost.dearest) > 0) {
            cost.dearest = standing;
        }
    }
    return cost;
}

bool victims_choose(const Suit *suit, SchedNode *node, const GPtrArray *among, GPtrArray *victims,
                    Cost *cost)
{
    g_ptr_array_set_size(victims, 0);
    g_autoptr(GArray) candidates = list_candidates(suit, node, among);
    bool is_enough = take_enough(suit, node, candidates, victims);
    if (is_enough && cost_of(victims, node).harm != HARM_MASTERS) {
        spare_needless(suit, node, victims);
    }
    for (guint i = 0; i < victims->len; i++) {
        ledger_doom(victims->pdata[i], false);
    }
    *cost = cost_of(victims, node);
    return is_enough;
}

/* Whether `held` stays within `limit` with the ask, and without the victims beneath `share`. */
static bool fits_without(const Suit *suit, Resource held, const Resource *limit,
                         const GPtrArray *victims, const Share *share)
{
    for (guint i = 0; i < victims->len; i++) {
        const Container *victim = victims->pdata[i];
        if (is_under(victim->claim->user->share, share)) {
            resource_subtract(&held, victim->size);
        }
    }
    Resource free = resource_remainder(limit, &held);
    return amounts_fit(share->partition->engine->counted, suit->bid->ask->size, &free);
}

/* Planning may count on what other evictions will free; a grant may not. */
static bool suffice_alone(const Suit *suit, const SchedNode *node, const GPtrArray *victims)
{
    bool suffice =
        fits_without(suit, node->node->used, &node->node->capacity, victims, node->partition->root);
    for (const Share *share = suit->bid->claim->user->share; suffice && share != NULL;
         share = share->parent) {
        suffice = !admission_has_own_maximum(share) ||
                  fits_without(suit, share_allocated(share), &share->maximum, victims, share);
    }
    return suffice;
}

bool victims_confirm(const Suit *suit, SchedNode *node, const GPtrArray *warned, GPtrArray *victims)
{
    Cost cost;
    return placement_keeps(suit->bid, node) &&
           rules_of(suit)->claims(suit).kind == HINDRANCE_NONE &&
           victims_choose(suit, node, warned, victims, &cost) && suffice_alone(suit, node, victims);
}

bool victims_could_admit(const Suit *suit)
{
    Refusal refusal;
    if (admit_container(suit->bid, ADMIT_NEW_EVICTION, &refusal)) {
        return true;
    }
    if (refusal.kind == WAIT_USER_LIMIT) {
        return suit->rule == RULE_APP_PRIORITY;
    }
    bool reaches_own_leaf = rule_is_within_leaf(suit->rule) || suit->rule == RULE_FAIR_SHARE;
    return admission_may_pass_later(suit->bid->ask, &refusal) &&
           (reaches_own_leaf || refusal.share != suit->bid->claim->user->share);
}

/* Where the least is too small a victim, the newest container stands for the application's. */
static Hindrance survey_claim(const Suit *suit, const Claim *claim, const Resource *least)
{
    Resource size = resource_min(least, &claim->used);
    Stake stake = {claim, &size, false, EVERY_TYPE};
    Hindrance hindrance = rules_of(suit)->yields(suit, &stake);
    const Container *newest = list_last(&claim->member->app->containers, Container, in_app);
    if (hindrance.kind != HINDRANCE_OVERSHOOT || newest == NULL) {
        return hindrance;
    }
    stake.size = newest->size;
    Hindrance of_newest = rules_of(suit)->yields(suit, &stake);
    return of_newest.kind == HINDRANCE_NO_RIGHT ? hindrance : of_newest;
}

static Hindrance survey_app(const Suit *suit, const SchedApp *member, const Resource *least)
{
    list_for_each (&member->claims, Claim, in_member, claim) {
        if (claim != suit->bid->claim && claim->partition == suit->bid->claim->partition &&
            !resource_is_zero(&claim->used)) {
            return survey_claim(suit, claim, least);
        }
    }
    return (Hindrance){.kind = HINDRANCE_NO_RIGHT};
}

Hindrance victims_survey(const Suit *suit)
{
    const SchedApp *claimant = suit->bid->ask->member;
    const Engine *engine = claimant->engine;
    Resource least = resource_filled(1);
    least = resource_max(&least, &engine->config.smallest_container);
    Hindrance most = {.kind = HINDRANCE_NO_RIGHT};
    bool is_within = rule_is_within_leaf(suit->rule);
    for (const Queue *queue = is_within ? claimant->queue : engine->root; queue != NULL;
         queue = is_within ? NULL : queue_next(queue)) {
        list_for_each (&queue->apps, SchedApp, in_queue, member) {
            Hindrance hindrance = survey_app(suit, member, &least);
            if (hindrance.kind == HINDRANCE_NONE) {
                return hindrance;
            }
            most = hindrance.kind > most.kind ? hindrance : most;
        }
    }
    return most;
}
