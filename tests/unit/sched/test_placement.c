#include "sched/rig.h"

static void ask_on(Rig *rig, App *app, const Node *node, int32_t count, bool strict)
{
    const AskLine lines[] = {
        {1, 0, node->host, resource_of(1024, 1), count, true, NULL},
        {1, 0, node->rack, resource_of(1024, 1), count, !strict, NULL},
        {1, 0, "*", resource_of(1024, 1), count, !strict, NULL},
    };
    g_assert_true(rig_call(rig, app, &(MasterCall){.asks = lines, .ask_count = 3}));
}

TEST(placement, a_wish_widens_from_the_host_to_its_rack_and_then_anywhere)
{
    g_autoptr(Rig) rig = rig_new("node-locality-delay=1 rack-locality-additional-delay=2");
    Node *wished = rig_node_in(rig, "/a", resource_of(1024, 8));
    Node *near = rig_node_in(rig, "/a", resource_of(1024, 8));
    Node *far = rig_node_in(rig, "/b", resource_of(8192, 8));
    App *app = rig_app(rig, 0);
    ask_on(rig, app, wished, 3, false);
    g_assert_cmpint(rig_count_on(app, wished), ==, 1);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_LOCALITY_DELAY);
    rig_pass(rig, RIG_HEARTBEAT_MS / 2);
    g_assert_cmpint(rig_count_on(app, near), ==, 1);
    g_assert_cmpint(rig_count_on(app, far), ==, 0);
    rig_pass(rig, RIG_HEARTBEAT_MS);
    g_assert_cmpint(rig_count_on(app, far), ==, 1);
}

TEST(placement, a_strict_ask_waits_for_its_own_host)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *wished = rig_node(rig, 1024, 8);
    rig_node(rig, 8192, 8);
    App *app = rig_app(rig, 0);
    ask_on(rig, app, wished, 2, true);
    rig_pass(rig, INT64_C(5) * RIG_HEARTBEAT_MS);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_STRICT_LOCALITY);
    rig_finish(rig, rig_worker(app, wished), 0);
    g_assert_cmpint(rig_count_on(app, wished), ==, 1);
    g_assert_cmpint(app->pending_count, ==, 0);
}

TEST(placement, a_blacklisted_node_is_used_again_once_it_is_taken_off)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    const char *const names[] = {node->host};
    rig_call(rig, app, &(MasterCall){.avoid = names, .avoid_count = 1});
    rig_ask(rig, app, 1, 1, 1024);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_BLACKLIST);
    rig_call(rig, app, &(MasterCall){.allow = names, .allow_count = 1});
    g_assert_cmpint(fake_master(app)->granted, ==, 1);
}

TEST(placement, small_asks_cannot_take_the_room_that_a_large_one_waits_for)
{
    g_autoptr(Rig) rig = rig_new("maximum-am-resource-percent=1");
    rig_node(rig, 4096, 8);
    App *large = rig_app(rig, 0);
    App *small = rig_app(rig, 0);
    rig_ask(rig, small, 1, 99, 1024);
    rig_ask(rig, large, 1, 1, 3072);
    for (int ends = 0; ends < 3; ends++) {
        g_assert_cmpint(large->container_count, ==, 0);
        rig_finish(rig, rig_worker(small, NULL), 0);
    }
    g_assert_cmpint(large->container_count, ==, 1);
    g_assert_cmpint(large->reserved_count, ==, 0);
}

TEST(placement, a_node_kept_for_what_nobody_has_free_still_serves_those_ahead)
{
    g_autoptr(Rig) rig = rig_new(
        "yarn.resource-types=gpu root.queues=a,b root.a.capacity=50 root.b.capacity=50 "
        "root.b.user-limit-factor=-1 maximum-am-resource-percent=1 "
        "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator");
    rig_node_in(rig, "/r", (Resource){{16384, 16, 2}});
    App *hungry = rig_app(rig, .queue = "b");
    App *behind = rig_app(rig, .queue = "b");
    App *ahead = rig_app(rig, .queue = "a");
    rig_ask_for(rig, hungry, 1, 3, (Resource){{1024, 1, 1}});
    rig_ask(rig, behind, 1, 1, 1024);
    rig_ask(rig, ahead, 1, 1, 1024);
    rig_round(rig);
    g_assert_cmpint(ahead->container_count, ==, 1);
    g_assert_cmpint(behind->container_count, ==, 0);
}

TEST(placement, a_node_that_is_too_small_is_never_reserved)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *roomy = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 1, 4096);
    Node *tiny = rig_node(rig, 1024, 8);
    rig_ask(rig, app, 2, 1, 2048);
    rig_ask(rig, app, 3, 1, 1024);
    g_assert_cmpint(rig_count_on(app, roomy), ==, 1);
    g_assert_cmpint(rig_count_on(app, tiny), ==, 1);
}

TEST(placement, a_budget_is_refilled_by_each_heartbeat_and_never_saved_up)
{
    g_autoptr(Rig) rig = rig_new("per-node-heartbeat.maximum-container-assignments=2");
    Node *node = rig_node(rig, 8192, 8);
    App *app = rig_app(rig, 0);
    rig_pass(rig, INT64_C(5) * RIG_HEARTBEAT_MS);
    rig_ask(rig, app, 1, 5, 1024);
    g_assert_cmpint(app->container_count, ==, 2);
    assert_contains(rig_wait(rig, app)->setting, "maximum-container-assignments");
    rig_beat(rig, node);
    g_assert_cmpint(app->container_count, ==, 4);
}
