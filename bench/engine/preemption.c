/* How long preemption holds the loop at a time, on a full cluster of half a million containers. */
#include "stage.h"

#include <stdio.h>

enum {
    LEAVES = 200, /* the first half holds everything, and the second then asks */
    APPS_PER_LEAF = 5,
    INTERVAL_MS = 3000,
    GRACE_MS = 15000,
};

typedef struct {
    const char *name;
    PolicyKind policy;
    int slots;        /* of each container that is asked for */
    bool is_hopeless; /* every node has a container of a protected queue, and a whole one is needed
                       */
} Case;

static const Case CASES[] = {
    {"Capacity, small asks", POLICY_CAPACITY, 1, false},
    {"Capacity, asks for a fifth of a node", POLICY_CAPACITY, STAGE_SLOTS / 5, false},
    {"Capacity, no node can be cleared", POLICY_CAPACITY, STAGE_SLOTS, true},
    {"Fair, small asks", POLICY_FAIR, 1, false},
};

static QueuePlan *plan_for(const Case *what)
{
    QueuePlan *plan = stage_plan(what->policy, LEAVES, (const char *[]){NULL});
    plan->preemption = (PreemptionPlan){
        .enabled = true,
        .interval_ms = INTERVAL_MS,
        .grace_ms = GRACE_MS,
        .round_fraction = 0.1,
        .dead_zone = 0.1,
        .termination_factor = 0.2,
        .utilization_threshold = 0.8,
    };
    for (int i = 0; what->is_hopeless && i < 2; i++) {
        ((QueueSpec *)plan->root->children->pdata[i])->preemption_disabled = true;
    }
    return plan;
}

/* Grants spread, so the first two leaves get one container on every node. */
static void fill(Stage *stage)
{
    int apps = LEAVES / 2 * APPS_PER_LEAF;
    for (int i = 0; i < apps; i++) {
        stage_ask(stage, stage_add_app(stage, i / APPS_PER_LEAF), STAGE_NODES * STAGE_SLOTS / apps,
                  1, NULL);
    }
    g_assert_cmpint(cluster_totals(stage->cluster).container_count, ==,
                    (int64_t)STAGE_NODES * STAGE_SLOTS);
}

typedef struct {
    double longest_us;
    double total_us;
} Timing;

static void tick_until(Stage *stage, int64_t end, Timing *timing)
{
    for (int64_t due; (due = cluster_next_tick(stage->cluster)) <= end;) {
        stage->now = MAX(stage->now, due);
        double start = stage_cpu_us();
        cluster_tick(stage->cluster, stage->now);
        double spent = stage_cpu_us() - start;
        timing->longest_us = MAX(timing->longest_us, spent);
        timing->total_us += spent;
    }
}

static void run_case(const Case *what)
{
    Stage stage;
    stage_init(&stage, plan_for(what));
    for (int number = 0; number < STAGE_NODES; number++) {
        stage_add_node(&stage, number, NULL);
    }
    fill(&stage);
    for (int i = 0; i < LEAVES / 2 * APPS_PER_LEAF; i++) {
        stage_ask(&stage, stage_add_app(&stage, LEAVES / 2 + i / APPS_PER_LEAF), 200 / what->slots,
                  what->slots, NULL);
    }
    Timing timing = {0};
    tick_until(&stage, stage.now + GRACE_MS + INTERVAL_MS, &timing);
    printf("| %s | %" G_GINT64_FORMAT " | %.1f | %.1f |\n", what->name,
           cluster_totals(stage.cluster).containers_preempted, timing.total_us / 1e6,
           timing.longest_us / 1e3);
    stage_clear(&stage);
}

void bench_preemption(void)
{
    puts("| Case | Kills in 18 s | CPU in all, s | Longest hold, ms |\n|---|--:|--:|--:|");
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        run_case(&CASES[i]);
    }
}
