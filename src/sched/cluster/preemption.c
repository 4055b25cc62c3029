#include "sched/cluster/preemption.h"

#include "sched/cluster/apps.h"
#include "sched/cluster/containers.h"
#include "sched/engine/eviction.h"
#include "sched/engine/grant.h"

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

int64_t cluster_next_starvation_timeout(const Cluster *cluster, int64_t from)
{
    const PreemptionRules *rules = cluster->engine.policy->preemption;
    int64_t first = TIME_NEVER;
    if (rules->next_timeout == NULL) {
        return first;
    }
    for (const Queue *queue = cluster->engine.root; queue != NULL; queue = queue_next(queue)) {
        list_for_each (&queue->apps, SchedApp, in_queue, member) {
            list_for_each (&member->claims, Claim, in_member, claim) {
                int64_t own = rules->next_timeout(claim, from);
                first = MIN(first, own);
            }
        }
    }
    return first;
}

const char *cluster_preemption_switch(const Cluster *cluster)
{
    return cluster->engine.policy->preemption->switch_setting;
}
