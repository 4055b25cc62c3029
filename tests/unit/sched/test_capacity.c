#include "sched/rig.h"

#define TWO_QUEUES "root.queues=a,b root.a.capacity=25 root.b.capacity=75 "
#define UNLIMITED_USERS "root.a.user-limit-factor=-1 root.b.user-limit-factor=-1 "
#define EVERY_TYPE \
    "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator "

TEST(capacity, a_full_cluster_is_divided_by_guarantee)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES UNLIMITED_USERS);
    App *a = rig_app(rig, .queue = "a");
    App *b = rig_app(rig, .queue = "b");
    rig_ask(rig, a, 1, 99, 1024);
    rig_ask(rig, b, 1, 99, 1024);
    rig_node(rig, 16384, 16);
    g_assert_cmpint(a->container_count, ==, 4);
    g_assert_cmpint(b->container_count, ==, 12);
}

TEST(capacity, outside_legacy_mode_weights_get_what_a_maximum_cuts_from_a_percentage)
{
    g_autoptr(Rig) rig =
        rig_new("legacy-queue-mode.enabled=false root.queues=a,b root.a.capacity=1w "
                "root.b.capacity=50 root.b.maximum-capacity=10");
    rig_node(rig, 10240, 10);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->guarantee), ==, 9216);
    g_assert_cmpint(memory_of(rig_share(rig, "b")->guarantee), ==, 1024);
}

TEST(capacity, the_reason_follows_the_limit_that_binds)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES "root.a.maximum-capacity=50");
    App *app = rig_app(rig, .queue = "a");
    rig_ask(rig, app, 1, 99, 1024);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_NODES);
    rig_node(rig, 16384, 16);
    g_assert_cmpstr(rig_diagnostics(rig, app), ==,
                    "An ask for 94 x <memory:1024, vCores:1> waits. User alice holds 5120 MB in "
                    "queue root.a, which is past the user limit of 4096 MB. Raise "
                    "yarn.scheduler.capacity.root.a.user-limit-factor to lift this.");
    rig_refresh(rig, "root.a.user-limit-factor=10");
    g_assert_cmpint(app->container_count, ==, 8);
    g_assert_cmpstr(rig_wait(rig, app)->setting, ==,
                    "yarn.scheduler.capacity.root.a.maximum-capacity");
    rig_refresh(rig, "root.a.maximum-capacity=100");
    g_assert_cmpint(app->container_count, ==, 16);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_ROOM);
}

TEST(capacity, a_refusal_names_the_ancestor_that_sets_the_maximum)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES "root.a.maximum-capacity=50 root.a.queues=x "
                                            "root.a.x.capacity=100 root.a.x.user-limit-factor=-1");
    rig_node(rig, 16384, 16);
    App *app = rig_app(rig, .queue = "x");
    rig_ask(rig, app, 1, 99, 1024);
    g_assert_cmpstr(rig_wait(rig, app)->queue, ==, "root.a");
}

TEST(capacity, a_maximum_on_the_root_bounds_each_child_and_is_the_one_named)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES UNLIMITED_USERS "root.maximum-capacity=50");
    rig_node(rig, 16384, 16);
    App *app = rig_app(rig, .queue = "a");
    rig_ask(rig, app, 1, 99, 1024);
    g_assert_cmpint(app->container_count, ==, 8);
    g_assert_cmpstr(rig_wait(rig, app)->setting, ==,
                    "yarn.scheduler.capacity.root.maximum-capacity");
}

TEST(capacity, a_managed_parent_rations_only_the_leaves_that_it_makes)
{
    g_autoptr(Rig) rig = rig_new("root.queues=p root.p.capacity=100 root.p.queues=fixed "
                                 "root.p.fixed.capacity=100 root.p.leaf-queue-template.capacity=60 "
                                 "root.p.auto-create-child-queue.enabled=true");
    rig_node(rig, 10240, 16);
    rig_app(rig, .queue = "root.p.first");
    rig_app(rig, .queue = "root.p.second");
    g_assert_cmpint(memory_of(rig_share(rig, "fixed")->guarantee), ==, 10240);
    g_assert_cmpint(memory_of(rig_share(rig, "first")->guarantee), ==, 6144);
    g_assert_cmpint(memory_of(rig_share(rig, "second")->guarantee), ==, 0);
}

TEST(capacity, headroom_under_a_maximum_is_held_for_the_larger_ask_that_is_ahead)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES UNLIMITED_USERS "root.a.maximum-capacity=25 "
                                                            "maximum-am-resource-percent=1");
    rig_node(rig, 16384, 16);
    App *large = rig_app(rig, .queue = "a");
    App *small = rig_app(rig, .queue = "a");
    rig_ask(rig, small, 1, 99, 1024);
    rig_ask(rig, large, 1, 1, 2048);
    rig_finish(rig, rig_worker(small, NULL), 0);
    g_assert_cmpint(rig_wait(rig, small)->kind, ==, WAIT_HEADROOM_HELD);
    assert_contains(rig_wait(rig, small)->text, app_id_text(large->id).text);
    rig_finish(rig, rig_worker(small, NULL), 0);
    g_assert_cmpint(large->container_count, ==, 1);
}

TEST(capacity, a_move_to_a_reservable_queue_goes_to_its_default_child)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES "root.b.reservable=true");
    rig_node(rig, 8192, 8);
    App *app = rig_app(rig, .queue = "a");
    g_assert_true(cluster_move_app(rig->cluster, app, &(QueueChoice){.name = "b"}, rig->now, NULL));
    rig_audit(rig);
    g_assert_cmpstr(app->queue, ==, "root.b.b-default");
}

TEST(capacity, a_reservation_is_given_up_when_a_maximum_is_lowered)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES UNLIMITED_USERS);
    rig_node(rig, 8192, 8);
    App *a = rig_app(rig, .queue = "a");
    App *b = rig_app(rig, .queue = "b");
    rig_ask(rig, b, 1, 7, 1024);
    rig_ask(rig, a, 1, 1, 4096);
    rig_ask(rig, b, 1, 1, 1024);
    g_assert_cmpint(a->reserved_count, ==, 1);
    g_assert_cmpint(rig_wait(rig, b)->kind, ==, WAIT_ROOM_RESERVED);
    rig_refresh(rig, "root.a.maximum-capacity=25");
    rig_round(rig);
    g_assert_cmpint(a->reserved_count, ==, 0);
    g_assert_cmpint(b->container_count, ==, 8);
}

TEST(capacity, a_higher_master_limit_starts_those_that_wait)
{
    g_autoptr(Rig) rig = rig_new("maximum-am-resource-percent=0.25");
    rig_node(rig, 16384, 16);
    rig_app(rig, .user = "u1", .master_mb = 2048);
    rig_app(rig, .user = "u2", .master_mb = 2048);
    App *third = rig_app(rig, .user = "u3", .master_mb = 2048);
    g_assert_cmpint(rig_wait(rig, third)->kind, ==, WAIT_MASTER_LIMIT);
    g_assert_cmpint(memory_of(rig_wait(rig, third)->limit), ==, 4096);
    rig_refresh(rig, "maximum-am-resource-percent=0.5");
    g_assert_cmpint(app_attempt(third)->state, ==, ATTEMPT_ALLOCATED);
}

TEST(capacity, an_active_user_whose_next_master_waits_shares_the_queue)
{
    g_autoptr(Rig) rig = rig_new("root.queues=default root.default.capacity=100 "
                                 "root.default.minimum-user-limit-percent=50 "
                                 "maximum-am-resource-percent=0.125");
    rig_node(rig, 16384, 16);
    App *greedy = rig_app(rig, .user = "alice", .master_mb = 1024);
    rig_app(rig, .user = "bob", .master_mb = 1024);
    App *waiting = rig_app(rig, .user = "bob", .master_mb = 1024);
    rig_ask(rig, greedy, 1, 99, 1024);
    g_assert_cmpint(memory_of(greedy->used), ==, 8192 + 1024);
    cluster_kill_app(rig->cluster, waiting, "", rig->now);
    rig_audit(rig);
    g_assert_cmpint(memory_of(greedy->used), ==, 15360);
}

TEST(capacity, a_tenth_of_the_cluster_is_exactly_a_tenth)
{
    g_autoptr(Rig) rig = rig_new(EVERY_TYPE "yarn.scheduler.minimum-allocation-mb=512");
    rig_node(rig, 40960, 40);
    g_assert_cmpint(memory_of(share_limits(rig_share(rig, "default"), NULL).masters), ==, 4096);
}

TEST(capacity, users_who_are_heavy_on_different_types_fill_the_queue)
{
    g_autoptr(Rig) rig = rig_new(EVERY_TYPE "root.default.minimum-user-limit-percent=50 "
                                            "yarn.scheduler.maximum-allocation-vcores=100 "
                                            "maximum-am-resource-percent=1");
    App *cores = rig_app(rig, .user = "u1");
    rig_node(rig, 8192, 100);
    rig_node(rig, 8192, 100);
    App *memory = rig_app(rig, .user = "u2");
    rig_ask_for(rig, memory, 1, 10, resource_of(2048, 10));
    rig_ask_for(rig, cores, 1, 10, resource_of(1024, 40));
    g_assert_cmpfloat(share_absolute_used_capacity(rig_share(rig, "default")), >, 0.95);
}

TEST(capacity, an_application_held_by_max_parallel_apps_starts_when_another_ends)
{
    g_autoptr(Rig) rig = rig_new("root.max-parallel-apps=1");
    rig_node(rig, 16384, 16);
    App *first = rig_app(rig, .master_mb = 1024);
    App *second = rig_app(rig, .master_mb = 1024);
    g_assert_cmpstr(rig_wait(rig, second)->setting, ==,
                    "yarn.scheduler.capacity.root.max-parallel-apps");
    cluster_kill_app(rig->cluster, first, "enough", rig->now);
    g_assert_cmpint(second->container_count, ==, 1);
}

TEST(capacity, a_move_takes_usage_and_demand_along)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES);
    rig_node(rig, 16384, 16);
    App *app = rig_app(rig, .queue = "a");
    rig_ask(rig, app, 1, 10, 1024);
    g_assert_true(cluster_move_app(rig->cluster, app, &(QueueChoice){.name = "b"}, rig->now, NULL));
    rig_audit(rig);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->used), ==, 0);
    g_assert_cmpint(memory_of(rig_share(rig, "b")->used), ==, 10240);
}

TEST(capacity, a_queue_with_applications_cannot_be_removed)
{
    g_autoptr(Rig) rig = rig_new(TWO_QUEUES);
    App *app = rig_app(rig, .queue = "a");
    g_assert_true(rig_refresh(rig, "root.a.state=STOPPED"));
    g_assert_cmpint(queue_state(rig_share(rig, "a")->queue), ==, QUEUE_DRAINING);
    g_assert_false(rig_refresh(rig, "root.queues=b root.b.capacity=100"));
    assert_contains(rig->error->message, "root.a cannot be removed");
    g_assert_cmpfloat(rig_share(rig, "b")->capacity, ==, 0.75);
    cluster_kill_app(rig->cluster, app, "enough", rig->now);
    g_assert_true(rig_refresh(rig, "root.queues=b root.b.capacity=100"));
    g_assert_null(cluster_find_queue(rig->cluster, "a", NULL));
}

TEST(capacity, a_queue_made_on_demand_expires_when_it_has_been_empty)
{
    g_autoptr(Rig) rig = rig_new("root.queues=p root.p.capacity=1w "
                                 "root.p.auto-queue-creation-v2.enabled=true "
                                 "auto-queue-creation-v2.queue-expiration-time=5");
    App *app = rig_app(rig, .queue = "root.p.x.y");
    rig_pass(rig, 20000);
    g_assert_cmpfloat(rig_share(rig, "y")->absolute_capacity, ==, 1);
    cluster_kill_app(rig->cluster, app, "enough", rig->now);
    rig_pass(rig, 20000);
    g_assert_cmpint(rig_share(rig, "p")->queue->child_count, ==, 0);
}
