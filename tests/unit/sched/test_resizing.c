/* Changes of a container's size. */
#include "sched/rig_restart.h"

#define ANY_MASTERS "maximum-am-resource-percent=1 "
#define TWO_QUEUES                                                                      \
    "root.queues=a,b root.a.capacity=50 root.b.capacity=50 root.a.user-limit-factor=9 " \
    "root.b.user-limit-factor=9 "
#define CAPPED TWO_QUEUES "root.a.maximum-capacity=50"
#define FAIR_CAPPED "fair.root.queues=a fair.root.a.maxResources=memory-mb=4096,vcores=8"

/* One more running container of the application. */
static const Container *start(Rig *rig, App *app, int64_t memory_mb)
{
    g_assert_true(rig_ask(rig, app, 1, 1, memory_mb));
    rig_round(rig);
    return list_last(&app->containers, Container, in_app);
}

static void assert_size(const Container *container, int64_t memory_mb, int32_t version)
{
    g_assert_cmpint(memory_of(*container->size), ==, memory_mb);
    g_assert_cmpint(container->version, ==, version);
}

static void release(Rig *rig, const Container *container)
{
    ContainerId id = container->id;
    rig_call(rig, container->app, &(MasterCall){.releases = &id, .release_count = 1});
}

TEST(resizing, grows_and_shrinks_in_the_call_that_asks_under_both_policies)
{
    const char *const policies[] = {"", "fair.root.queues=default"};
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        g_autoptr(Rig) rig = rig_new(policies[i]);
        const Node *node = rig_node(rig, 8192, 8);
        App *app = rig_app(rig, 0);
        const Container *container = start(rig, app, 1024);
        rig_grow(rig, container, 4000);
        assert_size(container, 4096, 1);
        g_assert_cmpint(fake_master(app)->grown, ==, 1);
        rig_pass(rig, INT64_C(2) * RIG_EXPIRY_MS);
        g_assert_cmpint(fake_node(node)->resize_orders, ==, 0);

        rig_shrink(rig, container, 2048);
        assert_size(container, 2048, 2);
        g_assert_cmpint(fake_master(app)->shrunk, ==, 1);
        rig_pass(rig, 10000);
        g_assert_cmpint(fake_node(node)->resize_orders, ==, 1);
        g_assert_cmpint(memory_of(fake_node(node)->last_ordered), ==, 2048);
        g_assert_cmpint(app_resource_seconds(app, RESOURCE_MEMORY, rig->now), ==,
                        4096 * 120 + 2048 * 10);
    }
}

TEST(resizing, a_bad_change_is_refused_and_the_call_goes_on)
{
    g_autoptr(Rig) rig =
        rig_new(ANY_MASTERS "yarn.resource-types=yarn.io/gpu resource-calculator="
                            "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator");
    rig_node_in(rig, "/r", (Resource){{16384, 8, 2}});
    App *app = rig_app(rig, 0);
    const ContainerId own = start(rig, app, 2048)->id;
    const ContainerId foreign = start(rig, rig_app(rig, 0), 1024)->id;
    const struct {
        SizeChange change;
        ChangeFault fault;
    } cases[] = {
        {{{own.attempt, 99}, 0, true, {{4096, 1}}, NULL}, CHANGE_NO_CONTAINER},
        {{foreign, 0, true, {{4096, 1}}, NULL}, CHANGE_NO_CONTAINER},
        {{own, 1, true, {{4096, 1}}, NULL}, CHANGE_WRONG_VERSION},
        {{own, 0, true, {{9000, 1}}, NULL}, CHANGE_OUT_OF_RANGE},
        {{own, 0, false, {{-1, 1}}, NULL}, CHANGE_OUT_OF_RANGE},
        {{own, 0, false, {{4096, 1}}, NULL}, CHANGE_OUT_OF_RANGE},
        {{own, 0, true, {{2048, 1, 1}}, NULL}, CHANGE_OUT_OF_RANGE},
        {{own, 0, true, {{1024, 1}}, NULL}, CHANGE_ACCEPTED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_true(
            rig_call(rig, app, &(MasterCall){.changes = &cases[i].change, .change_count = 1}));
        g_assert_cmpint(fake_master(app)->fault, ==, cases[i].fault);
        assert_size(rig_worker(app, NULL), 2048, 0);
    }
    const SizeChange twice[] = {{own, 0, true, {{3072, 1}}, NULL},
                                {own, 0, true, {{4096, 1}}, NULL}};
    rig_call(rig, app, &(MasterCall){.changes = twice, .change_count = 2});
    g_assert_cmpint(fake_master(app)->fault, ==, CHANGE_REPEATED);
    assert_size(rig_worker(app, NULL), 3072, 1);
}

TEST(resizing, a_call_is_judged_by_the_versions_that_it_began_with)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 8192, 8);
    App *app = rig_app(rig, 0);
    const Container *container = start(rig, app, 4096);
    SizeChange twice[] = {{container->id, 0, false, {{3072, 1}}, NULL},
                          {container->id, 0, false, {{1024, 1}}, NULL}};
    rig_call(rig, app, &(MasterCall){.changes = twice, .change_count = 2});
    g_assert_cmpint(fake_master(app)->fault, ==, CHANGE_REPEATED);
    assert_size(container, 3072, 1);

    twice[0].version = 1;
    twice[0].size = resource_of(2048, 1);
    twice[1].version = 2;
    rig_call(rig, app, &(MasterCall){.changes = twice, .change_count = 2});
    g_assert_cmpint(fake_master(app)->fault, ==, CHANGE_WRONG_VERSION);
    assert_size(container, 2048, 2);
}

TEST(resizing, an_increase_waits_for_its_own_node_and_is_not_passed_for_ever)
{
    g_autoptr(Rig) rig = rig_new(ANY_MASTERS);
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    App *other = rig_app(rig, 0);
    const Container *container = start(rig, app, 1024);
    rig_ask(rig, other, 1, 3, 1024);
    rig_node(rig, 4096, 8);
    rig_grow(rig, container, 3072);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_OWN_NODE_FULL);
    g_assert_nonnull(strstr(rig_diagnostics(rig, app),
                            "by <memory:2048, vCores:0> waits. Its node, n1:8041, has too little "
                            "room: containers hold 4096 MB of 4096 MB"));

    rig_ask(rig, other, 1, 100, 1024);
    rig_finish(rig, rig_worker(other, node), 0);
    g_assert_cmpint(rig_count_on(other, node), ==, 2);
    rig_finish(rig, rig_worker(other, node), 0);
    assert_size(container, 3072, 0);
    rig_round(rig);
    assert_size(container, 3072, 1);

    cluster_drain_node(rig->cluster, node, TIME_NEVER, rig->now);
    rig_grow(rig, container, 4096);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_OWN_NODE_CLOSED);
}

TEST(resizing, an_increase_keeps_to_its_queue_and_moves_with_its_application)
{
    g_autoptr(Rig) rig = rig_new(CAPPED);
    rig_node(rig, 8192, 8);
    App *app = rig_app(rig, .queue = "a");
    const Container *container = start(rig, app, 2048);
    rig_grow(rig, container, 6144);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_QUEUE_MAXIMUM);
    g_assert_true(cluster_move_app(rig->cluster, app, &(QueueChoice){.name = "b"}, rig->now, NULL));
    rig_round(rig);
    assert_size(container, 6144, 1);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->used), ==, 0);
}

TEST(resizing, an_increase_holds_its_queues_headroom_only_if_it_could_ever_fit)
{
    const struct {
        const char *settings;
        int64_t wanted_mb;
        int others;
    } cases[] = {
        {CAPPED, 4096, 0},
        {CAPPED, 5120, 1},
        {FAIR_CAPPED, 4096, 0},
        {FAIR_CAPPED, 5120, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].settings);
        rig_node(rig, 8192, 8);
        App *app = rig_app(rig, .queue = "a");
        const Container *container = start(rig, app, 2048);
        start(rig, app, 1024);
        rig_grow(rig, container, cases[i].wanted_mb);
        rig_ask(rig, app, 2, 1, 1024);
        rig_round(rig);
        g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_QUEUE_MAXIMUM);
        g_assert_cmpint(app->container_count, ==, 2 + cases[i].others);
    }
}

TEST(resizing, under_fair_an_increase_that_masters_crowd_out_holds_nothing)
{
    const struct {
        bool of_master;
        int64_t wanted_mb;
        int others;
    } cases[] = {{false, 3072, 0}, {false, 4096, 1}, {true, 4096, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(FAIR_CAPPED);
        rig_node(rig, 8192, 8);
        App *app = rig_app(rig, .queue = "a", .master_mb = 1024);
        rig_round(rig);
        const Container *container = start(rig, app, 1024);
        start(rig, app, 1024);
        rig_grow(rig, cases[i].of_master ? rig_master(rig, app) : container, cases[i].wanted_mb);
        rig_ask(rig, app, 2, 1, 1024);
        rig_round(rig);
        g_assert_cmpint(app->container_count, ==, 3 + cases[i].others);
    }
}

TEST(resizing, a_later_change_or_the_end_replaces_an_increase_that_waits)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 8192, 8);
    App *app = rig_app(rig, 0);
    const Container *container = start(rig, app, 2048);
    const Container *filler = start(rig, app, 6144);
    rig_grow(rig, container, 4096);
    rig_shrink(rig, container, 1024);
    g_assert_cmpint(app->pending_count, ==, 0);

    rig_grow(rig, container, 6144);
    rig_finish(rig, filler, 0);
    assert_size(container, 6144, 1);
    rig_grow(rig, container, 3072); /* before the master has heard of that */
    assert_size(container, 3072, 2);

    start(rig, app, 5120);
    rig_grow(rig, container, 4096);
    release(rig, container);
    g_assert_cmpint(app->pending_count, ==, 0);
    g_assert_cmpint(memory_of(app->used), ==, 5120);
}

TEST(resizing, an_unused_increase_goes_back_to_the_last_that_was_used)
{
    g_autoptr(Rig) rig = rig_new("");
    const Node *node = rig_node(rig, 8192, 8);
    App *app = rig_app(rig, 0);
    fake_master(app)->uses_no_increase = true;
    const Container *container = start(rig, app, 1024);
    rig_grow(rig, container, 2048);
    rig_grow(rig, container, 4096);
    rig_use_increase(container, resource_of(2048, 1));
    rig_pass(rig, RIG_EXPIRY_MS - 1);
    assert_size(container, 4096, 2);
    rig_pass(rig, 1);
    assert_size(container, 2048, 3);
    g_assert_cmpint(fake_master(app)->shrunk, ==, 1);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 1);

    /* The node took the increase at the last moment. */
    rig_use_increase(container, resource_of(4096, 1));
    rig_round(rig);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 2);
    g_assert_cmpint(memory_of(fake_node(node)->last_ordered), ==, 2048);
}

TEST(resizing, the_node_hears_of_an_early_change_once_the_container_runs)
{
    g_autoptr(Rig) rig = rig_new("");
    const Node *node = rig_node(rig, 8192, 8);
    App *app = rig_app(rig, 0);
    fake_master(app)->starts_nothing = fake_master(app)->uses_no_increase = true;
    const Container *container = start(rig, app, 1024);
    rig_grow(rig, container, 2048);
    rig_round(rig);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 0);
    g_array_append_val(fake_node(node)->containers, (ContainerStatus){.id = container->id});
    rig_pass(rig, INT64_C(2) * RIG_EXPIRY_MS);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 1);
    assert_size(container, 2048, 1);
}

/* A container that has grown before its node's first report of it, which is now due. */
static const Container *grow_early(Rig *rig, Node *node)
{
    App *app = rig_app(rig, 0);
    fake_master(app)->starts_nothing = fake_master(app)->uses_no_increase = true;
    const Container *container = start(rig, app, 1024);
    rig_grow(rig, container, 2048);
    g_array_append_val(fake_node(node)->containers, (ContainerStatus){.id = container->id});
    return container;
}

TEST(resizing, a_master_has_a_second_to_take_an_early_increase_to_the_node_itself)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 8192, 8);
    const Container *container = grow_early(rig, node);
    rig_use_increase(container, resource_of(1536, 1)); /* no reason to hurry */
    rig_pass(rig, 999);
    g_assert_cmpint(container->state, ==, CONTAINER_RUNNING);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 0);
    rig_pass(rig, 1);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 1);
    g_assert_cmpint(memory_of(fake_node(node)->last_ordered), ==, 2048);
}

TEST(resizing, an_unused_increase_expires_though_an_early_one_came_just_before)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 8192, 8);
    const Container *container = grow_early(rig, node);
    rig_pass(rig, 400);
    rig_grow(rig, container, 4096);
    rig_pass(rig, RIG_EXPIRY_MS - 1);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 0);
    rig_pass(rig, 1);
    assert_size(container, 2048, 3);
    g_assert_cmpint(memory_of(fake_node(node)->last_ordered), ==, 2048);
}

TEST(resizing, no_increase_holds_back_the_order_for_a_decrease)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 8192, 8);
    const Container *container = grow_early(rig, node);
    rig_shrink(rig, container, 1024);
    rig_grow(rig, container, 2048);
    rig_round(rig);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 1);
}

TEST(resizing, a_registration_confirms_an_increase_and_repeats_a_lost_order)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 8192, 8);
    App *app = rig_app(rig, 0);
    fake_master(app)->uses_no_increase = true;
    const Container *container = start(rig, app, 1024);
    rig_grow(rig, container, 4096);
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(ContainerTerms));
    g_array_append_val(terms, (ContainerTerms){.size = resource_of(4096, 1)});
    fake_node(node)->terms = terms;
    rig_reregister(rig, node, node->capacity);
    rig_pass(rig, INT64_C(2) * RIG_EXPIRY_MS);
    assert_size(container, 4096, 1);

    rig_shrink(rig, container, 2048);
    rig_round(rig);
    rig_reregister(rig, node, node->capacity);
    rig_round(rig);
    g_assert_cmpint(fake_node(node)->resize_orders, ==, 2);
}

TEST(resizing, the_next_master_inherits_no_increase_that_the_last_was_not_told_of)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 8192, 8);
    App *app = rig_app(rig, .master_mb = 1024, .attempts = 2, .keeps_containers = true);
    rig_round(rig);
    const Container *container = start(rig, app, 1024);
    const Container *filler = start(rig, app, 6144);
    rig_grow(rig, container, 2048);
    rig_finish(rig, filler, 0);
    cluster_fail_attempt(rig->cluster, app_attempt(app), "crash", rig->now);
    rig_pass(rig, 3000);
    assert_size(container, 1024, 0);
}

TEST(resizing, preemption_makes_room_on_its_node)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES "yarn.resourcemanager.scheduler.monitor.enable=true");
    const Node *node = rig_node(rig, 8192, 8);
    App *app = rig_app(rig, .queue = "a");
    App *other = rig_app(rig, .queue = "b");
    const Container *container = start(rig, app, 1024);
    rig_node(rig, 8192, 8);
    rig_ask(rig, other, 1, 15, 1024);
    rig_grow(rig, container, 4096);
    rig_pass(rig, 30000);
    assert_size(container, 4096, 1);
    g_assert_cmpint(other->preempted.tasks, ==, 3);
    g_assert_cmpint(rig_count_on(other, node), ==, 4);
}

TEST(resizing, a_victim_that_shrinks_enough_is_spared)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES "yarn.resourcemanager.scheduler.monitor.enable=true");
    rig_node(rig, 8192, 8);
    App *rich = rig_app(rig, .queue = "b");
    start(rig, rich, 4096);
    const Container *victim = start(rig, rich, 4096);
    App *poor = rig_app(rig, .queue = "a");
    rig_ask(rig, poor, 1, 1, 2048);
    rig_pass(rig, 5000);
    g_assert_nonnull(victim->eviction);
    rig_shrink(rig, victim, 2048);
    rig_pass(rig, 30000);
    g_assert_cmpint(poor->container_count, ==, 1);
    g_assert_cmpint(rich->preempted.tasks, ==, 0);
}

TEST(resizing, a_restart_takes_size_and_version_from_the_node)
{
    g_autoptr(Rig) old = rig_new("");
    const Node *node = rig_node(old, 8192, 8);
    App *app = rig_app(old, 0);
    rig_grow(old, start(old, app, 1024), 4096);
    g_autoptr(Rig) rig = rig_restart(old, "");
    rig_return(rig, old, node);
    rig_pass(rig, 20000);
    const Container *container = rig_worker(rig_recovered(rig, app), NULL);
    assert_size(container, 4096, 1);
    rig_shrink(rig, container, 1024);
    assert_size(container, 1024, 2);
}
