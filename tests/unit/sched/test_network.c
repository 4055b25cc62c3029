/* Seeded runs over a bad network, with faults of every kind, and then none until all is done. */
#include "sched/chaos_labels.h"
#include "sched/chaos_queues.h"
#include "sched/net/world.h"

#include <inttypes.h>

enum {
    SEEDS = 300,
    STORM_MS = 10000,
    FAULT_INTERVAL_MS = 1200, /* at most */
    LONGEST_CUT_MS = 7000,
    LABEL_PATIENCE_MS = 5000,
    CALM_MS = 120000, /* at most */
};

static Host *any_host(World *world)
{
    return world->hosts[chaos_below(world->chaos, world->host_count)];
}

static void cut_off(World *world, Peer *peer)
{
    int64_t until = world_now(world) + chaos_below(world->chaos, LONGEST_CUT_MS);
    peer->cut_until = MIN(until, world->calm_at);
}

static void operate_node(World *world, Host *host)
{
    Rig *rig = world->chaos->rig;
    Resource half = host->capacity;
    half.amount[RESOURCE_MEMORY] /= 2;
    int choice = chaos_below(world->chaos, 4);
    world_trace(world, "an operator changes %s (%d)", host->name, choice);
    if (choice == 0) {
        cluster_resize_node(rig->cluster, host->node, &half, rig->now);
    } else if (choice == 1) {
        cluster_recommission_node(rig->cluster, host->node, rig->now);
    } else {
        int64_t deadline = rig->now + chaos_below(world->chaos, LONGEST_CUT_MS);
        cluster_drain_node(rig->cluster, host->node, deadline, rig->now);
    }
    rig_audit(rig);
}

static void disturb_host(World *world, Host *host)
{
    int choice = chaos_below(world->chaos, 8);
    if (choice < 2) {
        host_crash(host, choice == 0);
    } else if (choice < 3) {
        host_restart(host);
    } else if (choice < 4) {
        host->is_sick = !host->is_sick;
    } else if (choice < 6) {
        cut_off(world, &host->peer);
    } else if (host->node != NULL && node_is_active(host->node)) {
        operate_node(world, host);
    }
}

static void disturb_master(World *world, Master *master)
{
    App *app = cluster_find_app(world_cluster(world), master->job->id);
    int choice = chaos_below(world->chaos, 4);
    if (choice == 0) {
        cut_off(world, &master->peer);
    } else if (choice == 1 && master->container != NULL) {
        host_end_process(master->container->host, master->container, 1);
    } else if (app != NULL && !app_has_ended(app)) {
        world_trace(world, "a client changes %s", app_id_text(app->id).text);
        chaos_call_as_client(world->chaos, app);
        rig_audit(world->chaos->rig);
    }
}

static void submit(World *world)
{
    manager_submit(world, chaos_any_app(world->chaos));
}

static void disturb(World *world)
{
    Chaos *chaos = world->chaos;
    int choice = chaos_below(chaos, 100);
    if (choice < 6) {
        manager_restart(world);
    } else if (choice < 11) {
        g_autofree char *limits = chaos_new_limits(chaos);
        bool is_taken = rig_refresh(chaos->rig, limits);
        world->has_limits |= is_taken;
        world_trace(world, "a refresh %s: %s", is_taken ? "works" : "fails", limits);
    } else if (choice < 17 && chaos->has_labels) {
        Host *host = any_host(world);
        manager_label(world, host, chaos_any_labels(chaos));
    } else if (choice < 45) {
        disturb_host(world, any_host(world));
    } else if (choice < 68 && world->masters->len > 0) {
        disturb_master(world, world->masters->pdata[chaos_below(chaos, (int)world->masters->len)]);
    } else if (world->job_count < WORLD_MAX_JOBS) {
        submit(world);
    }
}

static void lift_limits(World *world)
{
    if (world->has_limits) {
        g_autofree char *limits = chaos_no_limits(world->chaos);
        rig_refresh(world->chaos->rig, limits);
        g_assert_no_error(world->chaos->rig->error);
        world->has_limits = false;
    }
}

static void open_plain(World *world)
{
    Chaos *chaos = world->chaos;
    for (int hosts = 2 + chaos_below(chaos, 3); hosts > 0; hosts--) {
        Host *host = host_new(world);
        host->labels = chaos->has_labels ? chaos_any_labels(chaos) : "";
    }
    for (int jobs = 2 + chaos_below(chaos, 2); jobs > 0; jobs--) {
        submit(world);
    }
    net_run(world, RIG_HEARTBEAT_MS);
}

/* One application fills the cluster, and then others come to other queues. */
static void open_crowded(World *world)
{
    lift_limits(world);
    for (int hosts = 0; hosts < 2; hosts++) {
        host_new(world)->capacity =
            resource_of(INT64_C(1024) * (3 + chaos_below(world->chaos, 3)), 8);
    }
    g_autoptr(GPtrArray) leaves = g_ptr_array_new_with_free_func(g_free);
    for (const Queue *queue = cluster_root(world_cluster(world)); queue != NULL;
         queue = queue_next(queue)) {
        if (queue->spec->is_leaf) {
            g_ptr_array_add(leaves, g_strdup(queue->spec->path));
        }
    }
    for (int jobs = 0; jobs < 3; jobs++) {
        AppOptions options = chaos_any_app(world->chaos);
        options.queue = leaves->pdata[(guint)jobs % leaves->len];
        options.master_label = NULL;
        options.lifetime_s = 0;
        manager_submit(world, options);
        net_run(world, jobs == 0 ? 2 * RIG_HEARTBEAT_MS : 0);
    }
}

static void storm(World *world)
{
    static const int PERCENTS[] = {0, 3, 10, 25};
    Chaos *chaos = world->chaos;
    world->weather.lost = chaos_pick(chaos, PERCENTS);
    world->weather.repeated = chaos_pick(chaos, PERCENTS);
    world->weather.delayed = chaos_pick(chaos, PERCENTS);
    world->is_crowded = chaos->preempts && world_chance(world, 75);
    (world->is_crowded ? open_crowded : open_plain)(world);
    while (!world_is_calm(world)) {
        disturb(world);
        net_run(world, chaos_below(chaos, FAULT_INTERVAL_MS));
    }
}

/* ---- Once the faults stop ---- */

/* The operator mends the nodes, adds a large one, and lifts the limits that could hold for ever. */
static void mend(World *world)
{
    world_trace(world, "the faults stop");
    for (int i = 0; i < world->host_count; i++) {
        world->hosts[i]->is_sick = false;
    }
    Host *spare = host_new(world);
    spare->capacity = resource_of(128 * 1024, 128);
    spare->capacity.amount[RESOURCE_FIRST_CUSTOM] = 16;
    lift_limits(world);
}

/* No node may ever have the labels that a master was submitted with. Its user is told so. */
static void kill_hopeless_jobs(World *world)
{
    Rig *rig = world->chaos->rig;
    for (int i = 0; i < world->job_count; i++) {
        App *app = cluster_find_app(rig->cluster, world->jobs[i]->id);
        if (world->jobs[i]->has_labelled_master && app != NULL && !app_has_ended(app) &&
            app_attempt(app)->state == ATTEMPT_SCHEDULED) {
            g_assert_cmpint(rig_wait(rig, app)->kind, !=, WAIT_TURN);
            cluster_kill_app(rig->cluster, app, "hopeless", rig->now);
            rig_audit(rig);
        }
    }
}

/* What has yet to come to rest, or NULL. */
static const char *find_unrest(World *world)
{
    list_for_each (cluster_apps(world_cluster(world)), App, in_cluster, app) {
        if (!app_has_ended(app)) {
            return arena_strdup(world->arena, app_id_text(app->id).text);
        }
    }
    for (guint i = 0; i < world->masters->len; i++) {
        const Master *master = world->masters->pdata[i];
        if (master->state != MASTER_GONE) {
            return arena_strdup(world->arena, attempt_id_text(master->attempt).text);
        }
    }
    for (int i = 0; i < world->host_count; i++) {
        const Host *host = world->hosts[i];
        bool is_clean = list_is_empty(&host->processes) && host->jobs == 0;
        if (host->state != HOST_DOWN && !is_clean && !host->is_confused) {
            return host->name;
        }
    }
    return NULL;
}

static void explain_unrest(World *world)
{
    Rig *rig = world->chaos->rig;
    g_autoptr(GPtrArray) apps = chaos_live_apps(world->chaos);
    for (guint i = 0; i < apps->len; i++) {
        const App *app = apps->pdata[i];
        Wait *wait = NULL;
        bool waits = cluster_explain(rig->cluster, app, 1, rig->arena, &wait) > 0;
        g_test_message("%s is %s. %s", app_id_text(app->id).text, app_state_name(app->state),
                       waits ? wait->text : "It asks for nothing.");
    }
}

static void calm(World *world)
{
    for (const char *unrest; (unrest = find_unrest(world)) != NULL;) {
        int64_t passed = world_now(world) - world->calm_at;
        if (passed > CALM_MS) {
            explain_unrest(world);
            g_error("%s does not come to rest", unrest);
        }
        if (passed > LABEL_PATIENCE_MS) {
            kill_hopeless_jobs(world);
        }
        net_run(world, RIG_HEARTBEAT_MS / 2);
    }
    ClusterTotals totals = cluster_totals(world_cluster(world));
    g_assert_true(resource_is_zero(&totals.used) && resource_is_zero(&totals.reserved));
    g_assert_cmpint(totals.container_count + totals.reserved_count + totals.pending_count, ==, 0);
}

static struct {
    int64_t submitted;
    int64_t finished;
    int64_t granted;
    int64_t preempted;
    int64_t restarts;
} in_all_seeds;

static void run_world(Chaos *chaos)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) masters = g_ptr_array_new();
    g_autoptr(GHashTable) tokens = g_hash_table_new(container_id_hash, container_id_equal);
    World world = {
        .chaos = chaos,
        .arena = arena,
        .alarms.context = &world,
        .calm_at = chaos->rig->now + STORM_MS,
        .has_limits = true,
        .is_traced = g_getenv("WEFT_SEED") != NULL,
        .masters = masters,
        .tokens = tokens,
    };
    manager_open(&world);
    storm(&world);
    mend(&world);
    calm(&world);
    manager_close(&world);
    heap_clear(&world.alarms.set);
    for (int i = 0; i < world.job_count; i++) {
        in_all_seeds.finished += world.jobs[i]->has_unregistered;
    }
    in_all_seeds.submitted += world.job_count;
    in_all_seeds.granted += g_hash_table_size(tokens);
    in_all_seeds.preempted += world.preempted;
    in_all_seeds.restarts += world.epoch;
}

TEST(network, the_peers_are_never_wronged_and_all_comes_to_rest_once_the_faults_stop)
{
    g_autofree char *settings = g_strdup_printf(
        "yarn.nm.liveness-monitor.expiry-interval-ms=%d "
        "yarn.am.liveness-monitor.expiry-interval-ms=%d "
        "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms=%d "
        "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=%d",
        WORLD_NODE_EXPIRY_MS, WORLD_MASTER_EXPIRY_MS, WORLD_CONTAINER_EXPIRY_MS, WORLD_SETTLE_MS);
    chaos_run_with(run_world, settings, SEEDS);
    g_test_message("%" PRId64 " of %" PRId64 " applications finished their work, with %" PRId64
                   " containers, %" PRId64 " of them preempted, and %" PRId64 " restarts",
                   in_all_seeds.finished, in_all_seeds.submitted, in_all_seeds.granted,
                   in_all_seeds.preempted, in_all_seeds.restarts);
    /* Runs in which little happens would pass too. */
    if (in_all_seeds.submitted >= 1000) {
        g_assert_cmpint(in_all_seeds.finished, >, in_all_seeds.submitted / 2);
        g_assert_true(in_all_seeds.preempted > 0 && in_all_seeds.restarts > 0);
    }
}
