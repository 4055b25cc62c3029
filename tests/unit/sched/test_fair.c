#include "sched/chaos.h"
#include "sched/division.h"

#include <math.h>

#define TWO_QUEUES "fair.root.queues=a,b fair.root.b.weight=3 "
#define NO_MINIMUM \
    "yarn.scheduler.minimum-allocation-mb=0 yarn.scheduler.minimum-allocation-vcores=0 "

TEST(fair, the_instantaneous_share_follows_which_queues_are_active)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES);
    rig_node(rig, 8192, 8);
    rig_app(rig, .queue = "a");
    g_assert_cmpint(memory_of(rig_share(rig, "a")->guarantee), ==, 8192);
    App *other = rig_app(rig, .queue = "b");
    g_assert_cmpint(memory_of(rig_share(rig, "a")->guarantee), ==, 2048);
    g_assert_cmpint(memory_of(fake_master(other)->headroom), ==, 6144);
    cluster_kill_app(rig->cluster, other, "enough", rig->now);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->guarantee), ==, 8192);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->steady), ==, 2048);
}

TEST(fair, a_container_counts_once_towards_max_assign_whatever_it_holds)
{
    const Resource sizes[] = {{{0, 1}}, {{1024, 0}}, {{0, 0, 1}}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(Rig) rig =
            rig_new(TWO_QUEUES NO_MINIMUM "yarn.resource-types=gpu "
                                          "yarn.scheduler.fair.assignmultiple=true "
                                          "yarn.scheduler.fair.dynamic.max.assign=false "
                                          "yarn.scheduler.fair.max.assign=2");
        Node *node = rig_node_in(rig, "/r", (Resource){{5120, 5, 5}});
        App *app = rig_app(rig, .queue = "a");
        rig_ask_for(rig, app, 1, INT32_MAX, sizes[i]);
        for (int beats = 1; beats <= 4; beats++) {
            g_assert_cmpint(app->container_count, ==, MIN(2 * beats, 5));
            rig_beat(rig, node);
        }
    }
}

TEST(fair, an_ask_for_nothing_or_for_what_the_queue_may_not_have_is_refused)
{
    g_autoptr(Rig) rig =
        rig_new(TWO_QUEUES NO_MINIMUM "fair.root.a.maxResources=memory-mb=4096,vcores=0");
    App *app = rig_app(rig, .queue = "a");
    g_assert_false(rig_ask_for(rig, app, 1, 1, resource_of(0, 0)));
    assert_contains(rig->error->message, "at least one resource");
    g_assert_false(rig_ask_for(rig, app, 1, 1, resource_of(1024, 1)));
    assert_contains(rig->error->message, "maxResources of queue root.a");
    g_assert_true(rig_ask_for(rig, app, 1, 1, resource_of(1024, 0)));
}

TEST(fair, with_hadoops_pacing_a_heartbeat_gives_out_just_over_half_the_free_room)
{
    g_autoptr(Rig) rig = rig_new(
        TWO_QUEUES "yarn.scheduler.fair.assignmultiple=true weft.scheduler.hadoop-pacing=true");
    Node *node = rig_node(rig, 16384, 16);
    App *app = rig_app(rig, .queue = "a");
    rig_ask(rig, app, 1, 99, 1024);
    g_assert_cmpint(app->container_count, ==, 9);
    rig_beat(rig, node);
    g_assert_cmpint(app->container_count, ==, 13);
}

TEST(fair, masters_that_wait_together_are_admitted_one_by_one)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES);
    rig_node(rig, 8192, 64);
    App *filler = rig_app(rig, .queue = "a");
    rig_ask(rig, filler, 1, 8, 1024);
    App *last = NULL;
    for (int i = 0; i < 3; i++) {
        last = rig_app(rig, .queue = "a", .master_mb = 2048);
    }
    cluster_kill_app(rig->cluster, filler, "enough", rig->now);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->masters), ==, 4096);
    g_assert_cmpint(rig_wait(rig, last)->kind, ==, WAIT_MASTER_LIMIT);
    assert_contains(rig_wait(rig, last)->setting, "AMShare");
}

TEST(fair, an_unmanaged_application_passes_masters_that_wait)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES "fair.root.a.maxAMShare=0");
    rig_node(rig, 8192, 8);
    rig_app(rig, .queue = "a", .master_mb = 1024);
    App *unmanaged = rig_app(rig, .queue = "a");
    rig_ask(rig, unmanaged, 1, 1, 1024);
    g_assert_cmpint(unmanaged->container_count, ==, 1);
}

TEST(fair, a_maximum_on_the_root_binds)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES "fair.root.maxResources=50%");
    rig_node(rig, 8192, 8);
    App *app = rig_app(rig, .queue = "a");
    rig_ask(rig, app, 1, 99, 1024);
    g_assert_cmpint(app->container_count, ==, 4);
    g_assert_cmpstr(rig_wait(rig, app)->setting, ==, "maxResources of queue root");
}

TEST(fair, a_queue_that_is_dropped_from_the_file_stays_until_it_is_empty)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES);
    App *app = rig_app(rig, .queue = "b");
    g_assert_false(rig_refresh(rig, "fair.root.b.queues=child"));
    g_assert_true(rig_refresh(rig, "fair.root.queues=a"));
    rig_pass(rig, 20000);
    g_assert_cmpfloat(rig_share(rig, "b")->queue->spec->fair->weight, ==, 1);
    cluster_kill_app(rig->cluster, app, "enough", rig->now);
    rig_pass(rig, 20000);
    g_assert_null(cluster_find_queue(rig->cluster, "b", NULL));
}

TEST(fair, extreme_weights_and_maxima_give_sane_shares)
{
    Sharer sharers[] = {{1e-300, 0, INT64_C(1) << 62, 0}, {1e300, 0, 100, 0}, {0, 7, 50, 0}};
    division_share_out(sharers, G_N_ELEMENTS(sharers), 1000);
    g_assert_cmpint(sharers[0].share, ==, 893);
    g_assert_cmpint(sharers[1].share, ==, 100);
    g_assert_cmpint(sharers[2].share, ==, 7);
}

/* ---- A plain reference: everyone starts at their minimum, and units are handed out one by one
 * ---- */

typedef struct {
    const Share *share;
    int64_t maximum;
    int64_t amount;
} Taker;

static double next_level(const Taker *taker)
{
    double weight = taker->share->queue->spec->fair->weight;
    return weight > 0 && taker->amount < taker->maximum ? (double)(taker->amount + 1) / weight
                                                        : INFINITY;
}

static void hand_out(Taker *takers, int count, int64_t left)
{
    for (; left > 0 && count > 0; left--) {
        Taker *next = &takers[0];
        for (int i = 1; i < count; i++) {
            next = next_level(&takers[i]) < next_level(next) ? &takers[i] : next;
        }
        if (isinf(next_level(next))) {
            return;
        }
        next->amount++;
    }
}

static Taker taker_of(const Share *share, int type, int64_t in_partition)
{
    const FairQueueSpec *spec = share->queue->spec->fair;
    double maximum = spec->maximum[type].value;
    if (spec->maximum[type].kind == PORTION_PERCENT) {
        maximum *= (double)in_partition / 100;
    }
    int64_t minimum = spec->minimum.amount[type];
    return (Taker){share, MAX((int64_t)maximum, minimum), minimum};
}

static int64_t fair_share_of(const Share *share, bool steady, int type)
{
    return (steady ? share->steady : share->guarantee).amount[type];
}

static void compare_children(const Queue *parent, int index, bool steady, int type, int64_t whole)
{
    g_autofree Taker *takers = g_new(Taker, parent->child_count);
    int count = 0;
    int64_t left = fair_share_of(queue_share(parent, index), steady, type);
    bool is_divided = type == RESOURCE_MEMORY || parent->spec->order == ORDER_DRF;
    list_for_each (&parent->children, Queue, in_parent, child) {
        const Share *share = queue_share(child, index);
        if (is_divided && share->is_accessible && (steady || child->runnable_apps > 0)) {
            takers[count] = taker_of(share, type, whole);
            left -= takers[count++].amount;
        } else {
            g_assert_cmpint(fair_share_of(share, steady, type), ==, 0);
        }
    }
    hand_out(takers, count, left);
    /* Those that tie for the last unit all get it. */
    for (int i = 0; i < count; i++) {
        g_assert_cmpint(llabs(fair_share_of(takers[i].share, steady, type) - takers[i].amount), <=,
                        1);
    }
}

static void compare_with_the_reference(Chaos *chaos)
{
    Cluster *cluster = chaos->rig->cluster;
    if (cluster_plan(cluster)->policy != POLICY_FAIR) {
        return;
    }
    for (int step = 0; step < 100; step++) {
        chaos_step(chaos);
    }
    for (const Queue *queue = cluster_root(cluster); queue != NULL; queue = queue_next(queue)) {
        for (int index = 0; index < cluster_partition_count(cluster); index++) {
            for (int type = 0; type < cluster_config(cluster)->types.count; type++) {
                int64_t whole = cluster_partition(cluster, index).capacity.amount[type];
                compare_children(queue, index, true, type, whole);
                compare_children(queue, index, false, type, whole);
            }
        }
    }
}

TEST(fair, shares_agree_with_a_plain_reference_on_random_trees)
{
    chaos_run(compare_with_the_reference);
}
