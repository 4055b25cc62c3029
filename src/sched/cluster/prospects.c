#include "sched/cluster/prospects.h"

#include "sched/engine/eviction.h"
#include "sched/preempt/victims.h"

#include <inttypes.h>

static int64_t seconds_until(const Engine *engine, int64_t time)
{
    return (MAX(time - engine->now, 0) - 1) / 1000 + 1;
}

static const char *describe_evictions(const Bid *bid, Arena *arena)
{
    const Eviction *first = NULL;
    list_for_each (&bid->ask->reservations, Reservation, in_ask, reservation) {
        const Eviction *eviction = reservation->eviction;
        if (eviction != NULL && reservation->bid == bid &&
            (first == NULL || eviction->due <= first->due)) {
            first = eviction;
        }
    }
    g_assert(first != NULL);
    return arena_printf(
        arena,
        "Preemption is making room for %d of them (rule %s), the first on %s within %" PRId64 " s.",
        bid->evictions, preemption_rule_name(first->rule), first->reservation->node->node->name,
        seconds_until(bid->ask->member->engine, first->due));
}

static const char *describe_hindrance(const Engine *engine, const Hindrance *hindrance,
                                      Arena *arena)
{
    const char *queue = hindrance->queue != NULL ? hindrance->queue->spec->path : NULL;
    switch (hindrance->kind) {
    case HINDRANCE_NONE:
        return engine->plan->preemption.observe_only
                   ? "Preemption would make room for it, but only observes "
                     "(yarn.resourcemanager.monitor.capacity.preemption.observe_only)."
                   : "Preemption will make room for it, once a node can be cleared without taking "
                     "anyone below their own share.";
    case HINDRANCE_NO_RIGHT:
        return "Preemption cannot help: nobody holds more than their share.";
    case HINDRANCE_OVERSHOOT:
        return arena_printf(
            arena,
            "Nothing is preempted for it: it is short of its share of queue %s, but "
            "one more container is more than it may claim (%s).",
            queue, hindrance->setting);
    case HINDRANCE_NEVER:
        return arena_printf(arena, "Nothing is preempted for it: queue %s has no %s.", queue,
                            hindrance->setting);
    case HINDRANCE_IDLE:
        return arena_printf(arena, "Nothing is preempted for it while less is in use than %s asks.",
                            hindrance->setting);
    case HINDRANCE_TOO_SOON:
        return arena_printf(arena, "Preemption may begin for it in %" PRId64 " s (%s).",
                            seconds_until(engine, hindrance->until), hindrance->setting);
    case HINDRANCE_PACE:
        return arena_printf(arena,
                            "Preemption for it waits, as no more may be under way at once (%s).",
                            hindrance->setting);
    case HINDRANCE_DEAD_ZONE:
        return arena_printf(
            arena, "Queue %s holds more than its share, but too little more to be preempted (%s).",
            queue, hindrance->setting);
    case HINDRANCE_PROTECTED:
        return arena_printf(
            arena, "Preemption would take room from queue %s, but %s protects that.", queue,
            hindrance->setting != NULL ? hindrance->setting : "its configuration");
    }
    g_assert_not_reached();
}

/* Returns false if the rule gives the bid no right to more. */
static bool find_hindrance(const Suit *suit, Hindrance *hindrance)
{
    *hindrance = suit->bid->ask->member->engine->policy->preemption->claims(suit);
    if (hindrance->kind == HINDRANCE_NO_RIGHT || !victims_could_admit(suit)) {
        return false;
    }
    if (hindrance->kind == HINDRANCE_OVERSHOOT) {
        return true;
    }
    /* Within a leaf nearly anyone could claim; the right shows only in there being a victim. */
    Hindrance of_victims = victims_survey(suit);
    if (hindrance->kind == HINDRANCE_NONE || of_victims.kind != HINDRANCE_NONE) {
        *hindrance = of_victims;
    }
    return hindrance->kind != HINDRANCE_NO_RIGHT || !rule_is_within_leaf(suit->rule);
}

const char *prospects_explain(const Cluster *cluster, Bid *bid, Arena *arena)
{
    const Engine *engine = &cluster->engine;
    const PreemptionRules *rules = engine->policy->preemption;
    if (bid->evictions > 0 && !engine->plan->preemption.observe_only) {
        return describe_evictions(bid, arena);
    }
    if (bid->shape->selector->choices->len == 0 || !planner_lacks_room(bid)) {
        return NULL;
    }
    Hindrance best = {.kind = HINDRANCE_NO_RIGHT};
    bool has_right = false;
    for (PreemptionRule rule = rules->first; rule <= rules->last && best.kind != HINDRANCE_NONE;
         rule++) {
        Hindrance hindrance;
        if (find_hindrance(&(Suit){bid, rule, false}, &hindrance)) {
            has_right = true;
            best =
                hindrance.kind == HINDRANCE_NONE || hindrance.kind > best.kind ? hindrance : best;
        }
    }
    if (!engine->plan->preemption.enabled) {
        return best.kind == HINDRANCE_NO_RIGHT || best.kind == HINDRANCE_OVERSHOOT
                   ? NULL
                   : arena_printf(arena,
                                  "Others hold more than their share, but preemption is off (%s).",
                                  rules->switch_setting);
    }
    return has_right ? describe_hindrance(engine, &best, arena) : NULL;
}
