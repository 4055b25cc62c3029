/*
 * How the scheduler's costs grow. Each cluster is filled, and then played for a while: nodes report
 * ends, masters ask for as many again, and applications and nodes come and go.
 */
#include "stage.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CONTAINERS_PER_NODE = 40, /* of STAGE_SLOTS */
    APPS_PER_USER = 5,
    CHURNED_CONTAINERS = 200000,
    ENDS_PER_HEARTBEAT = 4,
    HEARTBEATS_PER_CALL = 5,
    SCARCE_ASK = 50,
    RARE_EVENTS = 200,
    LARGE_APP_PART = 20, /* it holds this fraction of all containers */
    QUEUED_APPS = 10000,
};

typedef struct {
    int nodes;
    int apps;
    int leaves;
} Size;

static const Size SIZES[] = {
    {1000, 100, 20}, {10000, 100, 20}, {1000, 1000, 20}, {1000, 100, 200}, {50000, 10000, 200},
};

typedef enum {
    EVENT_HEARTBEAT,
    EVENT_ALLOCATE,
    EVENT_SUBMIT,
    EVENT_KILL,
    EVENT_REGISTER,
    EVENT_LOSE_NODE,
    EVENT_LIST_NODES,
    EVENT_REFRESH,
    EVENT_LARGE_ASK,
    EVENT_LARGE_KILL,
    EVENT_TICK,
    EVENT_QUEUED_SUBMIT,
    EVENT_QUEUED_KILL,
    EVENT_COUNT,
} Event;

static const char *const EVENT_NAMES[EVENT_COUNT] = {
    [EVENT_HEARTBEAT] = "A heartbeat with ends",
    [EVENT_ALLOCATE] = "A master's call",
    [EVENT_SUBMIT] = "A submission",
    [EVENT_KILL] = "A kill",
    [EVENT_REGISTER] = "A node joins",
    [EVENT_LOSE_NODE] = "A node leaves",
    [EVENT_LIST_NODES] = "The nodes are listed",
    [EVENT_REFRESH] = "A refresh",
    [EVENT_LARGE_ASK] = "An ask for 100,000 containers",
    [EVENT_LARGE_KILL] = "The kill of that application",
    [EVENT_TICK] = "A tick",
    [EVENT_QUEUED_SUBMIT] = "A submission, as 10,000 queue at a master limit",
    [EVENT_QUEUED_KILL] = "A kill of the first of those",
};

typedef struct {
    int64_t count;
    double total_us;
    double longest_us;
} Timing;

typedef struct {
    Stage stage;
    PolicyKind policy;
    Size size;
    bool is_contended; /* all want more than there is, in three sizes */
    GPtrArray *apps;
    GPtrArray *nodes;
    Timing timings[EVENT_COUNT];
} Run;

static void note(Run *run, Event event, double start_us)
{
    double spent = stage_cpu_us() - start_us;
    Timing *timing = &run->timings[event];
    timing->count++;
    timing->total_us += spent;
    timing->longest_us = MAX(timing->longest_us, spent);
}

static void tick_while_due(Run *run)
{
    while (cluster_next_tick(run->stage.cluster) <= run->stage.now) {
        double start = stage_cpu_us();
        cluster_tick(run->stage.cluster, run->stage.now);
        note(run, EVENT_TICK, start);
    }
}

static QueuePlan *plan_for(PolicyKind policy, int leaves)
{
    QueuePlan *plan = stage_plan(policy, leaves, (const char *[]){NULL});
    plan->max_apps = NO_LIMIT;
    for (int i = 0; i < leaves; i++) {
        QueueSpec *leaf = plan->root->children->pdata[i];
        leaf->max_apps = NO_LIMIT;
        leaf->user_limit_factor = -1;
    }
    return plan;
}

static App *submit(Run *run, int leaf, bool is_managed)
{
    Stage *stage = &run->stage;
    g_autofree char *queue = g_strdup_printf("root.q%d", leaf);
    g_autofree char *user = g_strdup_printf("u%d", stage->apps / run->size.leaves / APPS_PER_USER);
    const AskLine master = {
        .place = "*", .size = resource_of(STAGE_SLOT_MB, 1), .count = 1, .relax_locality = true};
    const Submission submission = {.id = {1, ++stage->apps},
                                   .user = user,
                                   .queue.name = queue,
                                   .master = &master,
                                   .master_lines = is_managed};
    App *app = cluster_submit(stage->cluster, &submission, stage->now, NULL);
    g_assert_false(app_has_ended(app));
    if (!is_managed) {
        cluster_register_master(stage->cluster, app_attempt(app), NULL, 0, NULL, stage->now, NULL);
    }
    return app;
}

/* Asks for what the application lacks of its equal part, or under contention always for more. */
static void top_up(Run *run, const App *app)
{
    if (run->is_contended) {
        int more = SCARCE_ASK + (int)app->undelivered->len;
        stage_ask(&run->stage, app, more, 1 + app->id.number % 3 * 2, NULL);
        return;
    }
    int part = run->size.nodes * CONTAINERS_PER_NODE / run->size.apps;
    int lacking = part - app->container_count + (int)app->undelivered->len;
    stage_ask(&run->stage, app, MAX(lacking, 0), 1, NULL);
}

static void build(Run *run)
{
    stage_init(&run->stage, plan_for(run->policy, run->size.leaves));
    for (int i = 0; i < run->size.nodes; i++) {
        stage_add_node(&run->stage, i, NULL);
    }
    run->nodes = cluster_list_nodes(run->stage.cluster);
    run->apps = g_ptr_array_new();
    for (int i = 0; i < run->size.apps; i++) {
        g_ptr_array_add(run->apps, submit(run, i % run->size.leaves, false));
        top_up(run, run->apps->pdata[i]);
    }
    g_assert_cmpint(cluster_totals(run->stage.cluster).container_count, ==,
                    (int64_t)run->size.nodes * CONTAINERS_PER_NODE);
}

/* The node lists all that it has been given, and its oldest have ended. */
static void beat(Run *run, Node *node)
{
    ContainerStatus listed[STAGE_SLOTS];
    NodeStatus status = {.healthy = true, .containers = listed};
    list_for_each (&node->containers, Container, on_node, container) {
        if (container->state != CONTAINER_GRANTED) {
            listed[status.container_count] = (ContainerStatus){
                .id = container->id, .ended = status.container_count < ENDS_PER_HEARTBEAT};
            status.container_count++;
        }
    }
    double start = stage_cpu_us();
    cluster_node_heartbeat(run->stage.cluster, node, &status, run->stage.now);
    node_clear_orders(node);
    note(run, EVENT_HEARTBEAT, start);
}

static double churn_time(const Run *run)
{
    return run->timings[EVENT_HEARTBEAT].total_us + run->timings[EVENT_ALLOCATE].total_us +
           run->timings[EVENT_TICK].total_us;
}

/* The time for each container that is granted and ends. */
static double churn(Run *run)
{
    int64_t before = cluster_totals(run->stage.cluster).containers_granted;
    double before_us = churn_time(run);
    int64_t granted = 0;
    for (guint turn = 0; granted < CHURNED_CONTAINERS; turn++) {
        run->stage.now++;
        for (guint i = 0; i < HEARTBEATS_PER_CALL; i++) {
            beat(run, run->nodes->pdata[(turn * HEARTBEATS_PER_CALL + i) % run->nodes->len]);
        }
        double start = stage_cpu_us();
        top_up(run, run->apps->pdata[turn % run->apps->len]);
        note(run, EVENT_ALLOCATE, start);
        tick_while_due(run);
        granted = cluster_totals(run->stage.cluster).containers_granted - before;
    }
    return (churn_time(run) - before_us) / (double)granted;
}

static void kill_app(Run *run, App *app, Event event)
{
    double start = stage_cpu_us();
    cluster_kill_app(run->stage.cluster, app, "", run->stage.now);
    note(run, event, start);
    tick_while_due(run);
}

/* Each change is followed by a master's call, which reads the shares that it has outdated. */
static void change_things(Run *run)
{
    Stage *stage = &run->stage;
    for (int i = 0; i < RARE_EVENTS; i++) {
        kill_app(run, run->apps->pdata[i], EVENT_KILL);
        double start = stage_cpu_us();
        App *app = run->apps->pdata[i] = submit(run, i % run->size.leaves, false);
        top_up(run, app);
        note(run, EVENT_SUBMIT, start);

        start = stage_cpu_us();
        cluster_unregister_node(stage->cluster, run->nodes->pdata[i], stage->now);
        top_up(run, app);
        note(run, EVENT_LOSE_NODE, start);

        start = stage_cpu_us();
        stage_add_node(stage, run->size.nodes + i, NULL);
        top_up(run, app);
        note(run, EVENT_REGISTER, start);
    }
    double start = stage_cpu_us();
    GPtrArray *nodes = cluster_list_nodes(stage->cluster);
    note(run, EVENT_LIST_NODES, start);
    g_ptr_array_unref(nodes);

    const Resource largest = cluster_config(stage->cluster)->largest_container;
    QueuePlan *plan = plan_for(run->policy, run->size.leaves);
    start = stage_cpu_us();
    g_assert_true(cluster_refresh(stage->cluster, plan, &largest, 0, stage->now, NULL));
    cluster_root(stage->cluster);
    note(run, EVENT_REFRESH, start);
}

static void play_large_app(Run *run)
{
    int count = run->size.nodes * CONTAINERS_PER_NODE / LARGE_APP_PART;
    App *app = submit(run, 0, false);
    double start = stage_cpu_us();
    stage_ask(&run->stage, app, count, 1, NULL);
    note(run, EVENT_LARGE_ASK, start);
    tick_while_due(run);
    stage_call(&run->stage, app, &(MasterCall){0});
    g_assert_cmpint(app->container_count, ==, count);
    kill_app(run, app, EVENT_LARGE_KILL);
}

/* One leaf on a few nodes, so that nearly all masters wait. */
static void play_queue(Run *run)
{
    QueuePlan *plan = plan_for(run->policy, 1);
    QueueSpec *leaf = plan->root->children->pdata[0];
    if (leaf->fair != NULL) {
        leaf->fair->master_share = 0.1;
    }
    ((ShareSpec *)queue_spec_find_share(leaf, ""))->master_fraction = 0.1;
    stage_init(&run->stage, plan);
    run->size.leaves = 1;
    for (int i = 0; i < 10; i++) {
        stage_add_node(&run->stage, i, NULL);
    }
    g_autoptr(GPtrArray) apps = g_ptr_array_new();
    for (int i = 0; i < QUEUED_APPS; i++) {
        double start = stage_cpu_us();
        g_ptr_array_add(apps, submit(run, 0, true));
        note(run, EVENT_QUEUED_SUBMIT, start);
    }
    for (int i = 0; i < RARE_EVENTS; i++) {
        g_assert_cmpint(((App *)apps->pdata[i])->container_count, ==, 1);
        kill_app(run, apps->pdata[i], EVENT_QUEUED_KILL);
    }
}

static double heap_mb(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / (1024 * 1024);
}

static void play(Run *run, bool with_rare_events)
{
    double empty_mb = heap_mb();
    build(run);
    double roomy_us = churn(run);
    double used_mb = heap_mb() - empty_mb;
    if (with_rare_events) {
        play_large_app(run);
    }
    run->is_contended = true;
    churn(run); /* which fills what is left */
    printf("| %s | %d | %d | %d | %.2f | %.2f | %.0f |\n",
           run->policy == POLICY_FAIR ? "Fair" : "Capacity", run->size.nodes, run->size.apps,
           run->size.leaves, roomy_us, churn(run), used_mb);
    fflush(stdout);
    if (with_rare_events) {
        change_things(run);
        play_queue(run);
    }
}

/* In a process of its own, so that no run inherits the heap of another, or has to free its own. */
static void play_apart(Run *run, bool with_rare_events)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        play(run, with_rare_events);
        _exit(0);
    }
    int status = 0;
    g_assert_true(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

void bench_scale(void)
{
    static const PolicyKind POLICIES[] = {POLICY_CAPACITY, POLICY_FAIR};
    /* The last of each policy, which is the largest. */
    Run *runs = mmap(NULL, G_N_ELEMENTS(POLICIES) * sizeof(Run), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert_true(runs != MAP_FAILED);
    puts("| Policy | Nodes | Applications | Queues | µs per container | The same when full | "
         "Memory, MB |\n"
         "|---|--:|--:|--:|--:|--:|--:|");
    for (size_t i = 0; i < G_N_ELEMENTS(POLICIES); i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(SIZES); k++) {
            runs[i] = (Run){.policy = POLICIES[i], .size = SIZES[k]};
            play_apart(&runs[i], k + 1 == G_N_ELEMENTS(SIZES));
        }
    }
    puts("\n| Event in the largest, ms | Capacity: mean | longest | Fair: mean | longest |\n"
         "|---|--:|--:|--:|--:|");
    for (Event event = 0; event < EVENT_COUNT; event++) {
        printf("| %s |", EVENT_NAMES[event]);
        for (size_t i = 0; i < G_N_ELEMENTS(POLICIES); i++) {
            const Timing *timing = &runs[i].timings[event];
            printf(" %.3f | %.1f |", timing->total_us / (double)MAX(timing->count, 1) / 1e3,
                   timing->longest_us / 1e3);
        }
        putchar('\n');
    }
}
