#include "sched/cluster/preemption.h"

#include "sched/cluster/apps.h"
#include "sched/cluster/containers.h"
#include "sched/engine/eviction.h"
#include "sched/engine/grant.h"
#include "sched/engine/placement.h"

#include <inttypes.h>

/* A few milliseconds of work. The rest waits for the next tick. */
enum {
    MAX_EVICTIONS_PER_TICK = 200
};

static const struct {
    const char *name;
    const char *cause; /* completes "an application, ..." */
} RULES[RULE_COUNT] = {
    [RULE_GUARANTEE] = {"guarantee", "whose queue is below its guarantee"},
    [RULE_QUEUE_PRIORITY] = {"queue-priority",
                             "whose queue has priority and is below its guarantee"},
    [RULE_PARENT_SHARE] = {"parent-share", "whose parent queue is below its part of the room"},
    [RULE_BALANCE] = {"balance", "whose queue is below its part of the room beyond guarantees"},
    [RULE_USER_LIMIT] = {"user-limit", "whose user is below their part of the queue"},
    [RULE_APP_PRIORITY] = {"app-priority", "whose priority is higher"},
    [RULE_MIN_SHARE] = {"min-share", "whose queue is below its minResources"},
    [RULE_FAIR_SHARE] = {"fair-share", "which is below its fair share"},
};

const char *preemption_rule_name(PreemptionRule rule)
{
    return RULES[rule].name;
}

static Eviction *next_eviction(const Engine *engine)
{
    return engine->plan->preemption.observe_only ? NULL
                                                 : heap_first(&engine->evictions, Eviction, by_due);
}

int64_t preemption_next_tick(const Cluster *cluster)
{
    const Eviction *next = next_eviction(&cluster->engine);
    return MIN(next != NULL ? next->due : TIME_NEVER, planner_next_slice(&cluster->planner));
}

static void count_kill(Cluster *cluster, const Container *victim, PreemptionRule rule)
{
    App *app = victim->app;
    double seconds = (double)(cluster->engine.now - victim->created) / 1000;
    for (int type = 0; type < RESOURCE_FIRST_CUSTOM; type++) {
        app->preempted.amount[type] += (double)victim->size->amount[type];
        app->preempted.amount_seconds[type] += (double)victim->size->amount[type] * seconds;
    }
    app->preempted.masters += victim->is_master;
    app->preempted.tasks += !victim->is_master;
    cluster->containers_preempted++;
    cluster->preempted_by_rule[rule]++;
    for (Share *share = victim->claim->user->share; share != NULL; share = share->parent) {
        share->counts.preempted++;
    }
}

/* Masters go last, since the end of one takes its other containers with it. */
static void kill_victims(Cluster *cluster, const Suit *suit, const GPtrArray *victims)
{
    const App *claimant = suit->bid->ask->member->app;
    g_autofree char *why =
        g_strdup_printf("Container preempted by scheduler, to make room for %s of user %s in queue "
                        "%s, %s (rule %s).",
                        app_id_text(claimant->id).text, claimant->user, claimant->queue,
                        RULES[suit->rule].cause, RULES[suit->rule].name);
    g_autoptr(GPtrArray) in_order = g_ptr_array_sized_new(victims->len);
    for (guint i = 0; i < victims->len; i++) {
        Container *victim = victims->pdata[i];
        g_ptr_array_insert(in_order, victim->is_master ? -1 : 0, victim);
    }
    for (guint i = 0; i < in_order->len; i++) {
        Container *victim = in_order->pdata[i];
        containers_log(cluster, DEED_PREEMPTION, victim);
        notify(cluster, container_preempted, victim, claimant, suit->rule);
        if (victim->state != CONTAINER_GRANTED) {
            count_kill(cluster, victim, suit->rule);
        }
        apps_lose_container(cluster, victim, EXIT_STATUS_PREEMPTED, why);
    }
}

/*
 * Much may have changed since the warning, so the case is made again, against those that were
 * warned. If it holds, the kills and the grant are one event. If not, nobody is killed.
 */
static void carry_out(Cluster *cluster, const Eviction *eviction)
{
    const Suit suit = {eviction->reservation->bid, eviction->rule, true};
    SchedNode *node = eviction->reservation->node;
    g_autoptr(GPtrArray) warned = g_ptr_array_ref(eviction->victims);
    reservation_cancel(eviction->reservation);
    engine_settle(&cluster->engine);

    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    if (victims_confirm(&suit, node, warned, victims)) {
        kill_victims(cluster, &suit, victims);
        event_take_grant(cluster, engine_grant_to(suit.bid, node));
    }
}

void preemption_tick(Cluster *cluster)
{
    Engine *engine = &cluster->engine;
    for (int done = 0; done < MAX_EVICTIONS_PER_TICK; done++) {
        if (engine->evictions.count > 0) {
            engine_settle(engine);
        }
        const Eviction *next = next_eviction(engine);
        if (next == NULL || next->due > engine->now) {
            event_end(cluster); /* room that is free is granted before any is planned for */
            if (!cluster->has_backlog) {
                planner_work(&cluster->planner);
            }
            return;
        }
        carry_out(cluster, next);
    }
}

/* Victims are mostly the newest, so the search begins there, and ends with the last of them. */
void preemption_warn(const App *app, Arena *arena, MasterNews *news)
{
    size_t left = (size_t)app->sched->doomed_count;
    if (left == 0) {
        return;
    }
    news->warned = arena_array(arena, const Container *, left) + left;
    for (const Container *container = list_last(&app->containers, Container, in_app); left > 0;
         container = list_previous(&app->containers, container, Container, in_app)) {
        left -= container->eviction != NULL;
        if (container->eviction != NULL && !container->eviction->is_observed) {
            *--news->warned = container;
            news->warned_count++;
        }
    }
}

static int compare_by_due(gconstpointer a, gconstpointer b)
{
    return heap_key_compare(&(*(Eviction *const *)a)->by_due.key,
                            &(*(Eviction *const *)b)->by_due.key);
}

GPtrArray *cluster_list_evictions(const Cluster *cluster, size_t limit, size_t *total)
{
    GPtrArray *reports = g_ptr_array_new_with_free_func((GDestroyNotify)eviction_report_unref);
    if (cluster->engine.plan->preemption.observe_only) {
        const GPtrArray *observed = cluster->planner.observed;
        *total = observed->len;
        for (guint i = 0; i < MIN(observed->len, limit); i++) {
            g_ptr_array_add(reports, g_rc_box_acquire(observed->pdata[i]));
        }
        return reports;
    }
    g_autoptr(GPtrArray) evictions = eviction_list(&cluster->engine);
    g_ptr_array_sort(evictions, compare_by_due);
    *total = evictions->len;
    for (guint i = 0; i < MIN(evictions->len, limit); i++) {
        g_ptr_array_add(reports, planner_report(evictions->pdata[i]));
    }
    return reports;
}

const char *cluster_preemption_switch(const Cluster *cluster)
{
    return cluster->engine.policy->preemption->switch_setting;
}

/* ---- Explanations ---- */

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
        bid->evictions, RULES[first->rule].name, first->reservation->node->node->name,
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

const char *preemption_explain(const Cluster *cluster, Bid *bid, Arena *arena)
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
