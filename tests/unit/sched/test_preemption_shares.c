/* Who gets how much by preemption under the Capacity Scheduler, and who pays. */
#include "sched/rig.h"

#include <string.h>

#define PREEMPTING                                                                     \
    "yarn.resourcemanager.scheduler.monitor.enable=true user-limit-factor=100 "        \
    "preemption.total_preemption_per_round=1 preemption.natural_termination_factor=1 " \
    "maximum-am-resource-percent=1 yarn.cluster.max-application-priority=10 "
#define THREE(a, b, c) \
    "root.queues=a,b,c root.a.capacity=" #a " root.b.capacity=" #b " root.c.capacity=" #c " "
#define B_IS_SPLIT "root.b.queues=left,right root.b.left.capacity=40 root.b.right.capacity=60 "
#define B_HAS_PRIORITY "root.ordering-policy=priority-utilization root.b.priority=1 "

enum {
    LONG_MS = 50000,
};

static App *ask_in(Rig *rig, const char *queue, int count, int64_t memory_mb)
{
    App *app = rig_app(rig, .queue = queue);
    rig_ask(rig, app, 1, count, memory_mb);
    return app;
}

static App *fill_new_node(Rig *rig, App *app, int slots)
{
    rig_node(rig, INT64_C(1024) * slots, slots);
    rig_ask(rig, app, 1, slots, 1024);
    return app;
}

TEST(preemption_shares, a_leaf_claims_its_parents_part_from_other_branches_only)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(25, 25, 50) B_IS_SPLIT);
    App *hog = fill_new_node(rig, rig_app(rig, .queue = "a"), 20);
    App *left = ask_in(rig, "left", 20, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(left->container_count, ==, 10);
    g_assert_nonnull(strstr(fake_master(hog)->last_diagnostics, "rule parent-share"));

    App *right = ask_in(rig, "right", 20, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(right->container_count, ==, 3);
    g_assert_cmpint(left->container_count, ==, 7);
    g_assert_cmpint(hog->preempted.tasks, ==, 10);
}

TEST(preemption_shares, a_sibling_does_not_pay_while_another_branch_is_further_over)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(25, 25, 50) B_IS_SPLIT);
    App *hog = fill_new_node(rig, rig_app(rig, .queue = "a"), 12);
    fill_new_node(rig, rig_app(rig, .queue = "left"), 8);
    ask_in(rig, "right", 2, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(hog->preempted.tasks, ==, 2);
}

TEST(preemption_shares, borrowers_keep_room_by_guarantee_or_else_by_priority)
{
    for (int has_priority = 0; has_priority < 2; has_priority++) {
        g_autoptr(Rig) rig = rig_new(has_priority ? PREEMPTING THREE(40, 10, 50) B_HAS_PRIORITY
                                                  : PREEMPTING THREE(40, 10, 50));
        App *small = fill_new_node(rig, rig_app(rig, .queue = "b"), 8);
        App *large = fill_new_node(rig, rig_app(rig, .queue = "a"), 12);
        ask_in(rig, "c", 5, 1024);
        rig_pass(rig, LONG_MS);
        g_assert_cmpint(small->container_count, ==, has_priority ? 7 : 3);
        g_assert_cmpint(large->container_count, ==, has_priority ? 8 : 12);
    }
}

TEST(preemption_shares, the_claimant_of_higher_priority_is_served_first)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(20, 40, 40) B_HAS_PRIORITY
                                 "preemption.total_preemption_per_round=0.4");
    fill_new_node(rig, rig_app(rig, .queue = "a"), 10);
    App *low = rig_app(rig, .queue = "c");
    App *high = ask_in(rig, "b", 4, 1024);
    rig_ask(rig, low, 1, 4, 1024);
    g_assert_true(rig_refresh(rig, "preemption.observe_only=true"));
    rig_pass(rig, LONG_MS);
    g_assert_true(rig_refresh(rig, "preemption.observe_only=false"));
    rig_pass(rig, 20000);
    g_assert_cmpint(high->container_count, ==, 4);
    g_assert_cmpint(low->container_count, ==, 0);
}

TEST(preemption_shares, the_last_application_in_line_pays_first_on_whichever_node)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(10, 90, 0));
    App *old = rig_app(rig, .queue = "a", .priority = 2);
    App *young = rig_app(rig, .queue = "a", .priority = 2);
    App *low = fill_new_node(rig, rig_app(rig, .queue = "a", .priority = 1), 4);
    rig_pass(rig, 1000);
    fill_new_node(rig, young, 4);
    rig_pass(rig, 1000);
    fill_new_node(rig, old, 4);
    ask_in(rig, "b", 6, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(low->container_count, ==, 0);
    g_assert_cmpint(young->container_count, ==, 2);
    g_assert_cmpint(old->container_count, ==, 4);
}

TEST(preemption_shares, an_application_loses_its_least_urgent_containers_first)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(10, 90, 0));
    rig_node(rig, 2048, 2);
    App *job = rig_app(rig, .queue = "a");
    rig_ask(rig, job, 20, 1, 1024);
    rig_pass(rig, 1000);
    rig_ask(rig, job, 10, 1, 1024);
    ask_in(rig, "b", 1, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(job->container_count, ==, 1);
    g_assert_cmpint(rig_worker(job, NULL)->priority, ==, 10);
}

TEST(preemption_shares, the_container_that_passes_the_guarantee_displaces_one_of_its_size)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(25, 25, 50));
    rig_node(rig, 20480, 20);
    App *hog = ask_in(rig, "a", 10, 2048);
    App *claimant = ask_in(rig, "b", 5, 2048);
    rig_pass(rig, INT64_C(2) * LONG_MS);
    g_assert_cmpint(claimant->container_count, ==, 3);
    g_assert_cmpint(hog->container_count, ==, 7);
}

TEST(preemption_shares, no_balance_is_kept_for_users_who_could_not_take_it)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(
        10, 30,
        60) "root.c.user-limit-factor=0.25 "
            "preemption.preemption-to-balance-queue-after-satisfied.enabled=true "
            "preemption.preemption-to-balance-queue-after-satisfied.max-wait-before-kill=1000");
    rig_node(rig, 20480, 20);
    App *capped = ask_in(rig, "c", 20, 1024);
    g_assert_cmpint(capped->container_count, ==, 4);
    App *hog = ask_in(rig, "a", 16, 1024);
    App *claimant = ask_in(rig, "b", 20, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(claimant->container_count, ==, 12);
    g_assert_cmpint(hog->container_count, ==, 4);
}

TEST(preemption_shares, a_user_claims_their_part_from_a_higher_priority_which_does_not_take_it_back)
{
    g_autoptr(Rig) rig = rig_new(PREEMPTING THREE(
        100, 0, 0) "root.a.minimum-user-limit-percent=50 "
                   "preemption.intra-queue-preemption.enabled=true "
                   "preemption.intra-queue-preemption.preemption-order-policy=priority_first");
    App *high = fill_new_node(rig, rig_app(rig, .queue = "a", .priority = 5), 20);
    rig_ask(rig, high, 1, 20, 1024);
    App *low = rig_app(rig, .queue = "a", .user = "bob");
    rig_ask(rig, low, 1, 3, 1024);
    rig_pass(rig, INT64_C(2) * LONG_MS);
    g_assert_cmpint(low->container_count, ==, 3);
    g_assert_cmpint(low->preempted.tasks, ==, 0);
}
