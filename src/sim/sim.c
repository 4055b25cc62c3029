#include "sim/sim.h"

#include "queueconf/queueconf.h"
#include "sim/actor.h"
#include "sim/arrivals.h"
#include "sim/machines.h"

enum {
    MOMENTS_PER_PROGRESS = 4096,
    ASKS_EXPLAINED = 3, /* of each application that is stuck */
    LEAST_PATIENCE_MS = 60 * 1000,
    PATIENT_ROUNDS = 10, /* of preemption */
    LONGEST_PLAYED_TIMEOUT_MS = 3600 * 1000,
};

/* A thousand years, which keeps every time exact as a double. */
static const int64_t LAST_MOMENT = 100 * WORKLOAD_MAX_MS;

/* A cluster that has been up for long, and whose nodes and masters are never late. */
static ClusterConfig config_of(const Conf *conf)
{
    ClusterConfig config = queueconf_cluster_config(conf);
    config.settle_ms = 0;
    config.port_in_node_name = false;
    config.node_silence_ms = TIME_NEVER;
    config.node_expiry_ms = TIME_NEVER;
    config.master_expiry_ms = TIME_NEVER;
    config.container_expiry_ms = TIME_NEVER;
    config.max_ended_apps = 0;
    return config;
}

static int64_t longest_timeout(const QueueSpec *spec)
{
    int64_t longest = 0;
    if (spec->fair != NULL) {
        const int64_t own[] = {spec->fair->min_share_timeout_ms, spec->fair->fair_share_timeout_ms};
        for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
            longest = own[i] != TIME_NEVER ? MAX(longest, own[i]) : longest;
        }
    }
    for (guint i = 0; i < spec->children->len; i++) {
        int64_t of_child = longest_timeout(spec->children->pdata[i]);
        longest = MAX(longest, of_child);
    }
    return longest;
}

/* Longer than any delay of the scheduler's, but for the timeouts that next_moment() looks up.
 * Without preemption, its ticks end by themselves. */
static int64_t patience_of(const Cluster *cluster)
{
    const QueuePlan *plan = cluster_plan(cluster);
    const PreemptionPlan *preemption = &plan->preemption;
    if (!preemption->enabled) {
        return LAST_MOMENT;
    }
    double beats =
        1.0 + MAX(plan->node_locality_delay, 0) + MAX(plan->rack_locality_additional_delay, 0);
    int64_t timeout_ms = longest_timeout(plan->root);
    double ms = LEAST_PATIENCE_MS + beats * (double)cluster_config(cluster)->heartbeat_ms +
                (double)plan->fair.node_delay_ms + (double)plan->fair.rack_delay_ms +
                PATIENT_ROUNDS * (double)preemption->interval_ms + (double)preemption->grace_ms +
                (double)(preemption->balances ? preemption->balance_grace_ms : 0) +
                (double)preemption->queue_priority_delay_ms +
                (double)MIN(timeout_ms, LONGEST_PLAYED_TIMEOUT_MS);
    return (int64_t)MIN(ms, (double)LAST_MOMENT);
}

static bool place_types(Player *player, GError **error)
{
    const ResourceTypes *given = &player->workload->types;
    for (int type = 0; type < given->count; type++) {
        const char *name = given->type[type].name;
        player->places[type] = resource_types_find(conf_resource_types(player->conf), name);
        if (player->places[type] < 0) {
            return fail(error, ERROR_CONFIG, "the workload has \"%s\", which %s does not list",
                        name, setting_name(SETTING_RESOURCE_TYPES));
        }
    }
    return true;
}

static bool player_open(Player *player, Conf *conf, uint64_t seed, GError **error)
{
    QueuePlan *plan = place_types(player, error) ? queueconf_load(conf, NULL, error) : NULL;
    if (plan == NULL) {
        return false;
    }
    const ClusterConfig config = config_of(conf);
    const ClusterListener listener = actor_listener();
    player->cluster = cluster_new(&config, plan, &listener, player_time(player));
    player->books = books_new(config.types.count, plan->counts_every_type ? config.types.count : 1);
    player->watch.patience_ms = patience_of(player->cluster);
    player->calendar = calendar_new(&player->alarms);
    player->scratch = arena_new();
    player->reasons = reasons_new();
    player->outcome->policy = plan->policy == POLICY_FAIR ? "fair" : "capacity";
    player->outcome->types = config.types;
    player->machines = machines_new(player, error); /* first, so that nodes come before work */
    player->arrivals = arrivals_new(player, seed);
    return player->machines != NULL;
}

static void player_clear(Player *player)
{
    heap_clear(&player->alarms.set);
    g_clear_pointer(&player->cluster, cluster_free);
    g_clear_pointer(&player->arrivals, arrivals_free);
    g_clear_pointer(&player->machines, machines_free);
    g_clear_pointer(&player->reasons, reasons_free);
    g_clear_pointer(&player->calendar, calendar_free);
    g_clear_pointer(&player->books, books_free);
    g_clear_pointer(&player->scratch, arena_free);
}

/* ---- Moments ---- */

static int64_t next_tick(const Player *player)
{
    int64_t tick = cluster_next_tick(player->cluster);
    return tick == TIME_NEVER ? TIME_NEVER : MAX(tick - PLAYER_EPOCH_MS, player->now);
}

static void take_turns(Player *player)
{
    for (Actor *actor; (actor = list_first(&player->due, Actor, in_due)) != NULL;) {
        actor_take_turn(actor);
    }
}

/* The workload goes first: a task that ends as its grace does has not been preempted. */
static void play_moment(Player *player)
{
    do {
        alarms_ring(&player->alarms, player->now);
        take_turns(player);
        if (next_tick(player) == player->now) {
            cluster_tick(player->cluster, player_time(player));
            take_turns(player);
        }
    } while (alarms_next(&player->alarms) == player->now || next_tick(player) == player->now);
}

/* The first that has yet to pass, or that the scheduler may still be acting on at `tick`. */
static int64_t next_timeout(const Player *player, int64_t tick)
{
    int64_t from = PLAYER_EPOCH_MS + tick - player->watch.patience_ms;
    int64_t timeout = cluster_next_starvation_timeout(player->cluster, from) - PLAYER_EPOCH_MS;
    return timeout <= LAST_MOMENT ? timeout : TIME_NEVER;
}

static int64_t next_moment(const Player *player)
{
    int64_t event = alarms_next(&player->alarms);
    int64_t wanted = next_tick(player);
    int64_t tick = watch_next_tick(&player->watch, wanted, event);
    if (tick > wanted) {
        int64_t timeout = next_timeout(player, wanted);
        tick = watch_next_tick(&player->watch, wanted, MIN(event, timeout));
    }
    return MIN(event, tick);
}

static void audit(const Player *player)
{
    g_autoptr(GError) error = NULL;
    if (!cluster_audit(player->cluster, &error)) {
        g_error("the audit has failed: %s", error->message);
    }
}

static Ending play(Player *player, const SimOptions *options)
{
    int64_t until = options->until_ms > 0 ? options->until_ms : LAST_MOMENT;
    for (uint64_t moments = 1;; moments++) {
        play_moment(player);
        if (options->audits) {
            audit(player);
        }
        if (options->progress != NULL && moments % MOMENTS_PER_PROGRESS == 0) {
            player->progress.now_ms = player->now;
            options->progress(options->context, &player->progress);
        }
        if (player->progress.apps_ended == player->progress.app_count) {
            return ENDING_COMPLETE;
        }
        if (watch_sees_thrashing(&player->watch, player->now) &&
            arrivals_are_over(player->arrivals)) {
            return ENDING_THRASHING;
        }
        int64_t next = next_moment(player);
        if (next == TIME_NEVER) {
            return ENDING_STUCK;
        }
        reasons_review(player, next);
        player->now = MIN(next, until);
        if (next > until) {
            return ENDING_CUT_SHORT;
        }
    }
}

/* ---- The end ---- */

static const char *explain(const Player *player, const Actor *actor)
{
    Arena *arena = player->outcome->arena;
    Wait *waits = NULL;
    size_t count = cluster_explain(player->cluster, actor->app, ASKS_EXPLAINED, arena, &waits);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (const Wait *wait = waits; count > 0; count--, wait++) {
        g_autofree char *size = resource_text(&player->outcome->types, &wait->size);
        g_ptr_array_add(lines,
                        wait->for_master
                            ? arena_printf(arena, "Its master, of %s, waits. %s", size, wait->text)
                            : arena_printf(arena, "An ask for %d x %s waits. %s", wait->count, size,
                                           wait->text));
    }
    if (actor->record->preempted > 0) {
        g_ptr_array_add(lines,
                        arena_printf(arena, "Containers lost to preemption: %" G_GINT64_FORMAT ".",
                                     actor->record->preempted));
    }
    g_ptr_array_add(lines, NULL);
    g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
    return *text != '\0' ? arena_strdup(arena, text) : "It runs, and waits for nothing.";
}

static void leave_unfinished(Player *player)
{
    int explained = 0;
    list_for_each (&player->actors, Actor, in_player, actor) {
        if (explained++ < OUTCOME_MAX_STUCK) {
            actor->record->cause = explain(player, actor);
        }
        actor_abandon(actor);
    }
}

Outcome *sim_run(Conf *conf, const Workload *workload, const SimOptions *options, GError **error)
{
    g_autoptr(Outcome) outcome = g_new(Outcome, 1);
    *outcome = (Outcome){.seed = options->seed, .arena = arena_new()};
    Player player = {
        .conf = conf,
        .workload = workload,
        .outcome = outcome,
        .apps = arena_array(outcome->arena, AppOutcome, (size_t)workload->app_count),
        .alarms.context = &player,
        .progress.app_count = workload->app_count,
    };
    list_init(&player.actors);
    list_init(&player.due);
    outcome->apps = player.apps;
    bool is_open = player_open(&player, conf, options->seed, error);
    if (is_open) {
        outcome->ending = play(&player, options);
        outcome->duration_ms = player.now;
        leave_unfinished(&player);
        books_close(player.books, outcome);
    }
    player_clear(&player);
    return is_open ? g_steal_pointer(&outcome) : NULL;
}
