/* What a grant costs with a label expression, beside one without. */
#include "stage.h"

#include <stdio.h>

enum {
    PARTITION_LABELS = 45, /* p0 to p44; the first four are merged as "m" */
    TAGS = 5,              /* t0 to t4 */
    LEAVES = 20,
    APPS = 100,
    PER_CALL = 10,
    ROUNDS = 20,
    REPEATS = 7,
};

static const char *const EXPRESSIONS[] = {
    NULL, "p10", "m", "p10&t0", "!t1", "p10|p11", "(p10|p11|m)&!t0"};

static char **numbered(const char *prefix, int count)
{
    char **names = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) {
        names[i] = g_strdup_printf("%s%d", prefix, i);
    }
    return names;
}

static void add_labels(Stage *stage, char **names)
{
    for (; *names != NULL; names++) {
        cluster_add_labels(stage->cluster, &(NodeLabel){*names, true}, 1, stage->now);
    }
}

/* A quarter of the nodes is in the default partition. Each node has one tag or none. */
static void set_up(Stage *stage)
{
    g_auto(GStrv) labels = numbered("p", PARTITION_LABELS);
    g_auto(GStrv) tags = numbered("t", TAGS);
    g_auto(GStrv) partitions = g_strdupv(labels);
    g_free(partitions[0]);
    partitions[0] = g_strdup("m");
    QueuePlan *plan = stage_plan(POLICY_CAPACITY, LEAVES, (const char *const *)partitions);
    plan->labels.mode = LABELS_ON;
    label_plan_add_merge(&plan->labels, "m", (const char *[]){"p0", "p1", "p2", "p3", NULL});
    for (int i = 0; i < TAGS; i++) {
        g_hash_table_add(plan->labels.tags, g_strdup(tags[i]));
    }
    stage_init(stage, plan);
    add_labels(stage, labels);
    add_labels(stage, tags);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int number = 0; number < STAGE_NODES; number++) {
        const char *own[] = {labels[number % PARTITION_LABELS],
                             tags[g_rand_int_range(random, 0, TAGS + 1)], NULL};
        stage_add_node(stage, number, number % 4 == 0 ? own + 1 : own);
    }
}

static void release_all(Stage *stage, const App *app)
{
    ContainerId ids[PER_CALL];
    size_t count = 0;
    list_for_each (&app->containers, Container, in_app, container) {
        ids[count++] = container->id;
    }
    stage_call(stage, app, &(MasterCall){.releases = ids, .release_count = count});
}

/* Only the calls that ask are timed, with all that they do. */
static double time_grants(Stage *stage, App *const *apps, const char *expression)
{
    double total_us = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = stage_cpu_us();
        for (int i = 0; i < APPS; i++) {
            MasterNews news = stage_ask(stage, apps[i], PER_CALL, 1, expression);
            g_assert_cmpuint(news.granted_count, ==, PER_CALL);
        }
        total_us += stage_cpu_us() - start;
        for (int i = 0; i < APPS; i++) {
            release_all(stage, apps[i]);
        }
    }
    return total_us / (ROUNDS * APPS * PER_CALL);
}

void bench_labels(void)
{
    Stage stage;
    set_up(&stage);
    App *apps[G_N_ELEMENTS(EXPRESSIONS)][APPS];
    double least_us[G_N_ELEMENTS(EXPRESSIONS)];
    for (size_t i = 0; i < G_N_ELEMENTS(EXPRESSIONS); i++) {
        least_us[i] = G_MAXDOUBLE;
        for (int app = 0; app < APPS; app++) {
            apps[i][app] = stage_add_app(&stage, app % LEAVES);
        }
    }
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (size_t i = 0; i < G_N_ELEMENTS(EXPRESSIONS); i++) {
            double us = time_grants(&stage, apps[i], EXPRESSIONS[i]);
            least_us[i] = MIN(least_us[i], us);
        }
    }
    puts("| Expression | CPU per grant, µs | To a plain one |\n|---|--:|--:|");
    for (size_t i = 0; i < G_N_ELEMENTS(EXPRESSIONS); i++) {
        g_auto(GStrv) parts = g_strsplit(i == 0 ? "none" : EXPRESSIONS[i], "|", -1);
        g_autofree char *cell = g_strjoinv("\\|", parts);
        printf("| `%s` | %.2f | %.2f |\n", cell, least_us[i], least_us[i] / least_us[0]);
    }
    stage_clear(&stage);
}
