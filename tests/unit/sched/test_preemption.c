/* Stories of preemption, under a fake clock. */
#include "core/exit_status.h"
#include "sched/rig.h"

#include <string.h>

#define QUEUES                                                                     \
    "root.queues=a,b root.a.capacity=50 root.b.capacity=50 user-limit-factor=100 " \
    "maximum-am-resource-percent=1 "
#define MONITOR "yarn.resourcemanager.scheduler.monitor.enable=true "
#define AT_ONCE "preemption.total_preemption_per_round=1 preemption.natural_termination_factor=1 "
#define FAIR                                                    \
    "fair.root.queues=a,b yarn.scheduler.fair.preemption=true " \
    "fair.defaultFairSharePreemptionThreshold=1 "

enum {
    GRACE_MS = 15000,
    INTERVAL_MS = 3000,
    LONG_MS = 50000,
};

/* On one node of eight slots, `lender` in b asks for half of what `borrower` in a has taken. */
typedef struct {
    Rig *rig;
    App *borrower;
    App *lender;
} Dispute;

static void dispute_clear(Dispute *dispute)
{
    rig_free(dispute->rig);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dispute, dispute_clear)

static Dispute dispute_new(const char *settings)
{
    Rig *rig = rig_new(settings);
    rig_node(rig, 8192, 8);
    App *borrower = rig_app(rig, .queue = "a");
    rig_ask(rig, borrower, 1, 8, 1024);
    App *lender = rig_app(rig, .queue = "b", .user = "bob");
    rig_ask(rig, lender, 1, 4, 1024);
    return (Dispute){rig, borrower, lender};
}

static void assert_has(const char *text, const char *part)
{
    if (strstr(text, part) == NULL) {
        g_error("no \"%s\" in: %s", part, text);
    }
}

static void assert_wait_says(const Dispute *dispute, const char *part)
{
    assert_has(rig_wait(dispute->rig, dispute->lender)->text, part);
}

static const Container *any_warned(const App *app)
{
    list_for_each (&app->containers, Container, in_app, container) {
        if (container->eviction != NULL) {
            return container;
        }
    }
    g_assert_not_reached();
}

TEST(preemption, the_warning_comes_a_grace_before_the_kill_which_names_the_claimant)
{
    g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR AT_ONCE);
    const FakeMaster *master = fake_master(dispute.borrower);
    rig_pass(dispute.rig, GRACE_MS - 1);
    g_assert_cmpint(master->warned, ==, 4);
    g_assert_cmpint(master->ended, ==, 0);
    assert_wait_says(&dispute, "making room for 4 of them (rule guarantee)");

    rig_pass(dispute.rig, INTERVAL_MS + 1);
    g_assert_cmpint(dispute.lender->container_count, ==, 4);
    g_assert_cmpint(master->warned, ==, 0);
    g_assert_cmpint(master->last_exit_status, ==, EXIT_STATUS_PREEMPTED);
    assert_has(master->last_diagnostics, "_0002 of user bob in queue root.b");
    g_assert_cmpint(dispute.borrower->preempted.tasks, ==, 4);
}

TEST(preemption, a_container_that_is_given_back_in_time_goes_to_the_claimant)
{
    g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR AT_ONCE);
    rig_ask(dispute.rig, dispute.borrower, 1, 8, 1024);
    rig_pass(dispute.rig, INTERVAL_MS);
    for (int i = 0; i < 4; i++) {
        ContainerId id = any_warned(dispute.borrower)->id;
        rig_call(dispute.rig, dispute.borrower, &(MasterCall){.releases = &id, .release_count = 1});
    }
    g_assert_cmpint(dispute.lender->container_count, ==, 4);
    rig_pass(dispute.rig, LONG_MS);
    g_assert_cmpint(dispute.borrower->preempted.tasks, ==, 0);
}

TEST(preemption, nobody_is_killed_for_a_claimant_that_has_gone_or_asks_no_more)
{
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR AT_ONCE);
        rig_pass(dispute.rig, INTERVAL_MS);
        g_assert_cmpint(fake_master(dispute.borrower)->warned, ==, 4);
        if (is_killed) {
            cluster_kill_app(dispute.rig->cluster, dispute.lender, "enough", dispute.rig->now);
        } else {
            rig_ask(dispute.rig, dispute.lender, 1, 0, 1024);
        }
        rig_round(dispute.rig);
        g_assert_cmpint(fake_master(dispute.borrower)->warned, ==, 0);
        rig_pass(dispute.rig, LONG_MS);
        g_assert_cmpint(dispute.borrower->container_count, ==, 8);
    }
}

TEST(preemption, nobody_is_killed_when_room_appears_elsewhere)
{
    g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR AT_ONCE);
    rig_pass(dispute.rig, INTERVAL_MS);
    rig_node(dispute.rig, 4096, 4);
    rig_pass(dispute.rig, LONG_MS);
    g_assert_cmpint(dispute.lender->container_count, ==, 4);
    g_assert_cmpint(dispute.borrower->container_count, ==, 8);
}

TEST(preemption, frequent_refreshes_do_not_put_the_kill_off)
{
    g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR AT_ONCE);
    for (int passed = 0; passed <= GRACE_MS + INTERVAL_MS; passed += 1000) {
        g_assert_true(rig_refresh(dispute.rig, ""));
        rig_pass(dispute.rig, 1000);
    }
    g_assert_cmpint(dispute.lender->container_count, ==, 4);
}

TEST(preemption, only_the_most_urgent_asks_cost_a_look_at_every_other_application)
{
    g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR "root.a.disable_preemption=true");
    Rig *rig = dispute.rig;
    for (int priority = 2; priority <= 30; priority++) {
        rig_ask(rig, dispute.lender, priority, 1, 1024);
    }
    Wait *waits = NULL;
    g_assert_cmpuint(cluster_explain(rig->cluster, dispute.lender, 100, rig->arena, &waits), ==,
                     30);
    for (int i = 0; i < 30; i++) {
        g_assert_cmpint(strstr(waits[i].text, "protects") != NULL, ==, i < 10);
    }
}

TEST(preemption, a_refresh_that_forbids_the_kill_withdraws_the_warning_and_is_named)
{
    static const char *const CHANGES[][2] = {
        {"root.a.disable_preemption=true", "root.a.disable_preemption protects"},
        {"root.disable_preemption=true", "capacity.root.disable_preemption protects"},
        {"preemption.observe_only=true", "observe_only"},
        {"yarn.resourcemanager.scheduler.monitor.enable=false", "monitor.enable"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++) {
        g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR AT_ONCE);
        rig_pass(dispute.rig, GRACE_MS - 1);
        g_assert_true(rig_refresh(dispute.rig, CHANGES[i][0]));
        rig_round(dispute.rig);
        g_assert_cmpint(fake_master(dispute.borrower)->warned, ==, 0);
        rig_pass(dispute.rig, LONG_MS);
        g_assert_cmpint(dispute.borrower->container_count, ==, 8);
        assert_wait_says(&dispute, CHANGES[i][1]);
    }
}

TEST(preemption, observing_lists_the_victims_and_holds_no_room)
{
    g_auto(Dispute) dispute = dispute_new(QUEUES MONITOR AT_ONCE "preemption.observe_only=true");
    rig_pass(dispute.rig, LONG_MS);
    size_t total = 0;
    g_autoptr(GPtrArray) plans = cluster_list_evictions(dispute.rig->cluster, 3, &total);
    g_assert_cmpint(total, ==, 4);
    g_assert_cmpint(plans->len, ==, 3);
    g_assert_cmpstr(((const EvictionReport *)plans->pdata[0])->victims[0].queue, ==, "root.a");
    g_assert_cmpint(fake_master(dispute.borrower)->warned + fake_master(dispute.borrower)->ended,
                    ==, 0);
    g_assert_cmpint(cluster_totals(dispute.rig->cluster).reserved_count, ==, 0);
}

TEST(preemption, the_pace_bounds_what_is_under_warning_and_the_claim_is_still_met)
{
    static const char *const PACES[] = {
        QUEUES MONITOR AT_ONCE "preemption.total_preemption_per_round=0.25",
        QUEUES MONITOR AT_ONCE "preemption.natural_termination_factor=0.5",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(PACES); i++) {
        g_auto(Dispute) dispute = dispute_new(PACES[i]);
        rig_pass(dispute.rig, GRACE_MS - 1);
        g_assert_cmpint(fake_master(dispute.borrower)->warned, ==, 2);
        rig_pass(dispute.rig, LONG_MS);
        g_assert_cmpint(dispute.lender->container_count, ==, 4);
    }
}

TEST(preemption, room_beyond_the_guarantees_is_shared_out_only_when_balancing)
{
    Rig *rig = rig_new(QUEUES MONITOR AT_ONCE "root.queues=a,b,idle root.a.capacity=25 "
                                              "root.b.capacity=25 root.idle.capacity=50");
    rig_node(rig, 8192, 8);
    g_auto(Dispute) dispute = {rig, rig_app(rig, .queue = "a"), rig_app(rig, .queue = "b")};
    rig_ask(rig, dispute.borrower, 1, 8, 1024);
    rig_ask(rig, dispute.lender, 1, 8, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(dispute.lender->container_count, ==, 2);

    rig_refresh(rig, "preemption.preemption-to-balance-queue-after-satisfied.enabled=true");
    rig_pass(rig, 299000);
    g_assert_cmpint(dispute.lender->container_count, ==, 2);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(dispute.lender->container_count, ==, 4);
    assert_has(fake_master(dispute.borrower)->last_diagnostics, "rule balance");
}

TEST(preemption, a_container_that_passes_the_guarantee_needs_a_setting_that_allows_it)
{
    static const char *const CHANGES[][2] = {
        {"preemption.select_based_on_reserved_containers=true", "rule guarantee"},
        {"root.ordering-policy=priority-utilization root.b.priority=1 "
         "ordering-policy.priority-utilization.underutilized-preemption.enabled=true",
         "rule queue-priority"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++) {
        Rig *rig = rig_new(QUEUES MONITOR AT_ONCE "root.queues=a,b,idle root.a.capacity=25 "
                                                  "root.b.capacity=25 root.idle.capacity=50");
        rig_node(rig, 8192, 8);
        g_auto(Dispute) dispute = {rig, rig_app(rig, .queue = "a"), rig_app(rig, .queue = "b")};
        rig_ask(rig, dispute.borrower, 1, 8, 1024);
        rig_ask(rig, dispute.lender, 1, 1, 3072);
        rig_pass(rig, INT64_C(2) * LONG_MS);
        g_assert_cmpint(dispute.lender->container_count, ==, 0);
        assert_wait_says(&dispute, "select_based_on_reserved_containers");

        g_assert_true(rig_refresh(rig, CHANGES[i][0]));
        rig_pass(rig, LONG_MS);
        g_assert_cmpint(dispute.lender->container_count, ==, 1);
        g_assert_cmpint(dispute.borrower->container_count, ==, 5);
        assert_has(fake_master(dispute.borrower)->last_diagnostics, CHANGES[i][1]);
    }
}

TEST(preemption, fair_waits_for_the_timeout_and_says_so)
{
    g_auto(Dispute) dispute = dispute_new(FAIR);
    rig_pass(dispute.rig, LONG_MS);
    assert_wait_says(&dispute, "has no fairSharePreemptionTimeout");

    g_auto(Dispute) timed = dispute_new(FAIR "fair.root.fairSharePreemptionTimeout=10");
    rig_pass(timed.rig, 4000);
    assert_wait_says(&timed, "may begin for it in 6 s (fairSharePreemptionTimeout)");
    rig_pass(timed.rig, 6000 + GRACE_MS - 1);
    g_assert_cmpint(timed.lender->container_count, ==, 0);
    rig_pass(timed.rig, 1000);
    g_assert_cmpint(timed.lender->container_count, ==, 4);
    assert_has(fake_master(timed.borrower)->last_diagnostics, "rule fair-share");
}

#define TIMED FAIR "fair.root.fairSharePreemptionTimeout=10 "

TEST(preemption, fair_starvation_counts_through_a_round_that_is_late)
{
    g_auto(Dispute) dispute = dispute_new(TIMED);
    rig_pass(dispute.rig, 4000);
    dispute.rig->now += 2000;
    rig_pass(dispute.rig, 0);
    assert_wait_says(&dispute, "may begin for it in 4 s");
}

TEST(preemption, fair_starvation_counts_through_an_instant_without_demand)
{
    g_auto(Dispute) dispute = dispute_new(TIMED);
    rig_pass(dispute.rig, 4000);
    dispute.rig->now += 2000;
    rig_ask(dispute.rig, dispute.lender, 1, 0, 1024);
    rig_ask(dispute.rig, dispute.lender, 1, 4, 1024);
    rig_pass(dispute.rig, 0);
    assert_wait_says(&dispute, "may begin for it in 4 s");
}

TEST(preemption, fair_starvation_counts_from_the_refresh_that_turns_preemption_on)
{
    g_auto(Dispute) dispute = dispute_new(TIMED "yarn.scheduler.fair.preemption=false");
    for (int turn = 0; turn < 2; turn++) {
        rig_pass(dispute.rig, LONG_MS);
        g_assert_true(rig_refresh(dispute.rig, "yarn.scheduler.fair.preemption=true"));
        rig_pass(dispute.rig, 4000);
        assert_wait_says(&dispute, "may begin for it in 6 s");
        g_assert_true(rig_refresh(dispute.rig, "yarn.scheduler.fair.preemption=false"));
    }
}

TEST(preemption, fair_starvation_counts_anew_after_a_time_without_demand)
{
    g_auto(Dispute) dispute = dispute_new(TIMED);
    for (int refreshes = 0; refreshes < 2; refreshes++) {
        rig_pass(dispute.rig, 4000);
        rig_ask(dispute.rig, dispute.lender, 1, 0, 1024);
        rig_pass(dispute.rig, LONG_MS);
        g_assert_true(refreshes == 0 || rig_refresh(dispute.rig, ""));
        rig_ask(dispute.rig, dispute.lender, 1, 4, 1024);
        rig_pass(dispute.rig, 1000);
        assert_wait_says(&dispute, "may begin for it in 9 s");
    }
}

TEST(preemption, fair_claims_stop_at_the_threshold_and_say_so)
{
    g_auto(Dispute) dispute = dispute_new(FAIR "fair.root.fairSharePreemptionTimeout=1 "
                                               "fair.root.b.fairSharePreemptionThreshold=0.5");
    rig_pass(dispute.rig, LONG_MS);
    g_assert_cmpint(dispute.lender->container_count, ==, 2);
    assert_wait_says(&dispute, "more than it may claim (fairSharePreemptionThreshold)");
}

TEST(preemption, fair_claims_within_a_leaf_though_its_sibling_finds_no_victim)
{
    g_autoptr(Rig) rig = rig_new(FAIR "fair.root.fairSharePreemptionTimeout=1 "
                                      "fair.root.a.minResources=8192mb,0vcores "
                                      "fair.root.b.minResources=2048mb,0vcores");
    rig_node(rig, 8192, 8);
    rig_ask(rig, rig_app(rig, .queue = "a"), 1, 8, 1024);
    App *outsider = rig_app(rig, .queue = "b");
    App *insider = rig_app(rig, .queue = "a");
    rig_ask(rig, outsider, 1, 2, 1024);
    rig_ask(rig, insider, 1, 4, 1024);
    rig_pass(rig, LONG_MS);
    g_assert_cmpint(insider->container_count, ==, 4);
    g_assert_cmpint(outsider->container_count, ==, 0);
}
