#include "stage.h"

#include <time.h>

static const int64_t A_YEAR_MS = INT64_C(365) * 24 * 3600 * 1000;

static void add_share(QueueSpec *leaf, const char *partition)
{
    ShareSpec *share = queue_spec_add_share(leaf, partition);
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        share->guarantee[type] = (Portion){PORTION_WEIGHT, 1};
    }
}

static QueueSpec *new_queue(PolicyKind policy, const QueueSpec *parent, const char *name)
{
    QueueSpec *spec = queue_spec_new(parent, name);
    spec->accessible_labels = g_strsplit("*", ",", -1);
    if (policy == POLICY_FAIR) {
        FairQueueSpec *fair = queue_spec_add_fair(spec);
        fair->fair_share_timeout_ms = 0;
        fair->fair_share_threshold = 1;
        spec->order = ORDER_FAIR;
    }
    return spec;
}

QueuePlan *stage_plan(PolicyKind policy, int leaves, const char *const *partitions)
{
    QueuePlan *plan = queue_plan_new();
    plan->policy = policy;
    plan->counts_every_type = policy == POLICY_FAIR;
    plan->fair.increment = resource_of(STAGE_SLOT_MB, 1);
    plan->root = new_queue(policy, NULL, "root");
    plan->root->is_leaf = false;
    for (int i = 0; i < leaves; i++) {
        g_autofree char *name = g_strdup_printf("q%d", i);
        QueueSpec *leaf = new_queue(policy, plan->root, name);
        add_share(leaf, "");
        for (const char *const *partition = partitions; *partition != NULL; partition++) {
            add_share(leaf, *partition);
        }
        g_ptr_array_add(plan->root->children, leaf);
    }
    return plan;
}

void stage_init(Stage *stage, QueuePlan *plan)
{
    const ClusterConfig config = {
        .types = resource_types_standard(),
        .smallest_container = resource_of(STAGE_SLOT_MB, 1),
        .largest_container = resource_filled(RESOURCE_MAX_AMOUNT),
        .heartbeat_ms = 1000,
        .node_silence_ms = A_YEAR_MS,
        .node_expiry_ms = A_YEAR_MS,
        .master_expiry_ms = A_YEAR_MS,
        .container_expiry_ms = A_YEAR_MS,
    };
    *stage = (Stage){cluster_new(&config, plan, &(ClusterListener){0}, 1), arena_new(), 1, 0};
}

void stage_clear(Stage *stage)
{
    cluster_free(stage->cluster);
    arena_free(stage->arena);
}

void stage_add_node(Stage *stage, int number, const char *const *labels)
{
    g_autofree char *host = g_strdup_printf("n%d", number);
    g_autofree char *rack = g_strdup_printf("/r%d", number / 40);
    const NodeRegistration registration = {
        .host = host,
        .rack = rack,
        .labels = labels,
        .capacity = resource_of((int64_t)STAGE_SLOTS * STAGE_SLOT_MB, STAGE_SLOTS),
        .status.healthy = true,
    };
    Node *node = cluster_register_node(stage->cluster, &registration, stage->now, NULL);
    cluster_node_heartbeat(stage->cluster, node, &registration.status, stage->now);
}

App *stage_add_app(Stage *stage, int leaf)
{
    g_autofree char *queue = g_strdup_printf("root.q%d", leaf);
    const Submission submission = {.id = {1, ++stage->apps}, .user = "user", .queue.name = queue};
    App *app = cluster_submit(stage->cluster, &submission, stage->now, NULL);
    cluster_register_master(stage->cluster, app_attempt(app), NULL, 0, NULL, stage->now, NULL);
    return app;
}

MasterNews stage_call(Stage *stage, const App *app, const MasterCall *call)
{
    g_autoptr(GError) error = NULL;
    MasterNews news;
    arena_reset(stage->arena);
    cluster_allocate(stage->cluster, app_attempt(app), call, stage->now, stage->arena, &news,
                     &error);
    g_assert_no_error(error);
    return news;
}

MasterNews stage_ask(Stage *stage, const App *app, int32_t count, int slots, const char *label)
{
    const AskLine line = {1,     0,    "*",  resource_of((int64_t)slots * STAGE_SLOT_MB, 1),
                          count, true, label};
    return stage_call(stage, app, &(MasterCall){.asks = &line, .ask_count = 1});
}

double stage_cpu_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}
