/* Small workloads whose outcome can be worked out by hand. The audit runs at every moment. */
#include "scratch.h"
#include "sim/sim.h"
#include "sim/typed.h"
#include "test.h"

#include <string.h>

#define CAPACITY "yarn.scheduler.capacity."
#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DEFAULTS SETTINGS(NULL)
#define HALVES                                                                                   \
    CAPACITY "root.queues", "a,b", CAPACITY "root.a.capacity", "50", CAPACITY "root.b.capacity", \
        "50", CAPACITY "root.a.user-limit-factor", "2", CAPACITY "root.b.user-limit-factor", "2"
#define PREEMPTS "yarn.resourcemanager.scheduler.monitor.enable", "true"
#define LABELS "yarn.node-labels.enabled", "true"
#define FAIR                                \
    "yarn.resourcemanager.scheduler.class", \
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"

static Outcome *try_play(const char *const *settings, const char *text, SimOptions options,
                         GError **error)
{
    g_autoptr(GError) mistake = NULL;
    g_autoptr(Conf) conf = conf_from_pairs(settings, ROLE_RESOURCEMANAGER, &mistake);
    g_assert_no_error(mistake);
    g_autoptr(Workload) workload = workload_new();
    typed_read(workload, "w", text, strlen(text), &mistake);
    g_assert_no_error(mistake);
    options.audits = true;
    return sim_run(conf, workload, &options, error);
}

static Outcome *play_with(const char *const *settings, const char *text, SimOptions options)
{
    g_autoptr(GError) error = NULL;
    Outcome *outcome = try_play(settings, text, options, &error);
    g_assert_no_error(error);
    return outcome;
}

static Outcome *play(const char *const *settings, const char *text)
{
    return play_with(settings, text, (SimOptions){0});
}

TEST(play, waves_and_stages)
{
    g_autoptr(Outcome) outcome = play(DEFAULTS, "nodes 1 size=5G\n"
                                                "app startup=10s\n"
                                                "tasks 8 size=1G time=20s\n"
                                                "then 0 size=1G time=1h\n"
                                                "then 1 size=3.5G time=45s after=5s");
    g_assert_cmpint(outcome->ending, ==, ENDING_COMPLETE);
    g_assert_cmpint(outcome->duration_ms, ==, 100000);
    g_assert_cmpint(outcome->apps[0].fate, ==, FATE_FINISHED);
    g_assert_cmpint(outcome->apps[0].first_task_ms, ==, 10000);
    const Figures *figures = &outcome->queues[0].figures;
    g_assert_cmpstr(outcome->queues[0].path, ==, "root.default");
    g_assert_cmpint(figures->waits.count, ==, 10);
    g_assert_cmpfloat(figures->waits.mean_ms, ==, 8000);
    g_assert_true(figures->waits.p50_ms == 0 && figures->waits.p90_ms == 20000);
    g_assert_cmpfloat(figures->wait_seconds[WAIT_NO_ROOM], ==, 80);

    /* Of 500 GB-seconds, the master has 100, the first stage 160, and the last, rounded up, 180. */
    const PartitionOutcome *partition = &outcome->partitions[0];
    g_assert_cmpfloat_with_epsilon(partition->utilisation, 0.88, 1e-9);
    g_assert_cmpfloat_with_epsilon(partition->series[0], 0.2, 1e-9);
    g_assert_cmpfloat_with_epsilon(partition->series[20000 / outcome->step_ms], 1, 1e-9);
    g_assert_cmpfloat(outcome->queues[0].waiting[20000 / outcome->step_ms], ==, 4);
    g_assert_cmpfloat(outcome->queues[0].shares[0].mean, ==, partition->utilisation);
}

TEST(play, a_wait_is_booked_under_each_reason_for_as_long_as_it_held)
{
    g_autoptr(Outcome) outcome = play(SETTINGS(CAPACITY "root.default.max-parallel-apps", "1"),
                                      "nodes 1 size=64G joins=10s\n"
                                      "app copies=2 lasts=1m");
    g_assert_cmpfloat(outcome->total.wait_seconds[WAIT_NO_NODES], ==, 20);
    g_assert_cmpfloat(outcome->total.wait_seconds[WAIT_PARALLEL_APPS], ==, 60);
    g_assert_cmpint(outcome->total.master_waits.longest_ms, ==, 70000);
    g_assert_cmpstr(outcome->apps[1].name, ==, "app-2");
    g_assert_cmpint(outcome->apps[1].start_rank, ==, 2);
    g_assert_cmpfloat(outcome->total.mean_app_ms, ==, 100000);
}

static const char LENT_AND_WANTED_BACK[] = "nodes 1 size=10G,10\n"
                                           "app queue=a master=none\n"
                                           "tasks 10 size=1G time=10m\n"
                                           "app queue=b master=none at=1m\n"
                                           "tasks 2 size=1G time=1m";

static void assert_two_tasks_were_rerun(const Outcome *outcome)
{
    const LostWork *lost = &outcome->queues[0].figures.preempted;
    g_assert_cmpint(lost->containers, ==, 2);
    g_assert_cmpint(outcome->apps[0].containers, ==, 12);
    const Figures *claimant = &outcome->queues[1].figures;
    g_assert_cmpfloat_with_epsilon(lost->vcore_seconds, 2 * (60 + claimant->waits.mean_ms / 1000),
                                   1e-6);
    g_assert_cmpint(claimant->waits.longest_ms, <, 60000);
    g_assert_cmpint(outcome->duration_ms, ==, outcome->apps[1].ended_ms + 600000);
}

TEST(play, preempted_tasks_are_rerun_in_full)
{
    g_autoptr(Outcome) without = play(SETTINGS(HALVES), LENT_AND_WANTED_BACK);
    g_assert_cmpint(without->total.preempted.containers, ==, 0);
    g_assert_cmpint(without->apps[1].first_task_ms, ==, 600000);
    g_autoptr(Outcome) capacity = play(SETTINGS(HALVES, PREEMPTS), LENT_AND_WANTED_BACK);
    assert_two_tasks_were_rerun(capacity);

    g_autoptr(Scratch) scratch = scratch_new();
    const char *allocations = scratch_write(scratch, "fair.xml",
                                            "<allocations><defaultFairSharePreemptionTimeout>10"
                                            "</defaultFairSharePreemptionTimeout></allocations>");
    g_autoptr(Outcome) fair = play(SETTINGS(FAIR, "yarn.scheduler.fair.preemption", "true",
                                            "yarn.scheduler.fair.allocation.file", allocations),
                                   LENT_AND_WANTED_BACK);
    g_assert_cmpstr(fair->policy, ==, "fair");
    assert_two_tasks_were_rerun(fair);
}

TEST(play, a_lost_master_reruns_only_what_had_not_finished)
{
    g_autoptr(Outcome) outcome = play(DEFAULTS, "nodes 2 size=2G lost=90s\n"
                                                "nodes 1 size=4G joins=2m\n"
                                                "app\n"
                                                "tasks 6 size=1G time=1m");
    g_assert_cmpint(outcome->apps[0].fate, ==, FATE_FINISHED);
    g_assert_cmpint(outcome->duration_ms, ==, 180000);
    g_assert_cmpint(outcome->apps[0].containers, ==, 11);
    const LostWork *lost = &outcome->total.lost_with_nodes;
    g_assert_true(lost->containers == 4 && lost->masters == 1);
    g_assert_cmpfloat(lost->vcore_seconds, ==, 90 + 3 * 30);
    g_assert_cmpfloat(outcome->partitions[0].utilisation, ==, 1);
}

TEST(play, an_application_without_attempts_fails_with_its_node)
{
    g_autoptr(Outcome) outcome = play(SETTINGS("yarn.resourcemanager.am.max-attempts", "1"),
                                      "nodes 1 size=4G lost=1m\napp\ntasks 9 size=1G time=1h");
    g_assert_cmpint(outcome->apps[0].fate, ==, FATE_FAILED);
    assert_contains(outcome->apps[0].cause, "lost with its node");
    g_assert_cmpint(outcome->total.lost_with_nodes.containers, ==, 4);
}

TEST(play, refusals_have_the_causes_of_a_resourcemanager)
{
    g_autoptr(Outcome) outcome =
        play(SETTINGS(HALVES, "yarn.acl.enable", "true", CAPACITY "root.acl_submit_applications",
                      " ", CAPACITY "root.acl_administer_queue", " ",
                      CAPACITY "root.a.acl_submit_applications", "* ", CAPACITY "queue-mappings",
                      "g:etl:a", CAPACITY "root.a.maximum-application-lifetime", "100"),
             "nodes 1 size=64G\n"
             "app queue=c\n"
             "app queue=b\n"
             "app queue=a master=1T\n"
             "app queue=a\ntasks 1 size=1T time=1s\n"
             "app queue=a lasts=1h\n"
             "app groups=etl");
    const AppOutcome *apps = outcome->apps;
    g_assert_cmpint(outcome->ending, ==, ENDING_COMPLETE);
    g_assert_true(apps[0].fate == FATE_REJECTED && apps[1].fate == FATE_REJECTED &&
                  apps[2].fate == FATE_REJECTED && apps[3].fate == FATE_FAILED);
    assert_contains(apps[0].cause, "queue");
    assert_contains(apps[1].cause, "does not have permission");
    assert_contains(apps[2].cause, "maximum-allocation-mb");
    assert_contains(apps[3].cause, "maximum-allocation-mb");
    assert_contains(apps[4].cause, "lifetime of 100 s");
    g_assert_cmpstr(apps[5].queue, ==, "root.a");
    g_assert_cmpint(outcome->total.apps, ==, 3);
}

TEST(play, merged_labels_are_one_partition)
{
    g_autoptr(Outcome) outcome =
        play(SETTINGS(LABELS, "weft.node-labels.merge.accel", "gpu,fpga", CAPACITY "root.queues",
                      "default", CAPACITY "root.default.capacity", "100",
                      CAPACITY "root.accessible-node-labels.accel.capacity", "100",
                      CAPACITY "root.default.accessible-node-labels.accel.capacity", "100"),
             "nodes 1 size=4G\nnodes 1 size=2G labels=gpu\nnodes 1 size=2G labels=fpga\n"
             "app\ntasks 4 size=1G time=1m label=gpu\nthen 4 size=1G time=1m label=accel");
    g_assert_cmpint(outcome->duration_ms, ==, 180000);
    g_assert_cmpuint(outcome->partition_count, ==, 2);
    g_assert_cmpstr(outcome->partitions[1].name, ==, "accel");
    g_assert_cmpint(outcome->partitions[1].node_count, ==, 2);
    g_assert_cmpfloat_with_epsilon(outcome->partitions[1].utilisation, 2.0 / 3, 1e-9);
}

TEST(play, budgets_are_refilled_by_heartbeats)
{
    g_autoptr(Outcome) outcome = play(SETTINGS(FAIR, "weft.scheduler.hadoop-pacing", "true"),
                                      "nodes 1 size=8G\napp master=none\ntasks 4 size=1G time=1m");
    g_assert_cmpint(outcome->total.waits.longest_ms, ==, 3000);
    g_assert_cmpfloat(outcome->total.wait_seconds[WAIT_BUDGET], ==, 3 + 2 + 1);
}

TEST(play, a_task_waits_for_the_host_that_it_prefers)
{
    g_autoptr(Outcome) outcome =
        play(SETTINGS(FAIR, "yarn.scheduler.fair.locality.threshold.node", "1",
                      "yarn.scheduler.fair.locality.threshold.rack", "1"),
             "nodes 2 size=1G name=h racks=2\n"
             "app master=none\ntasks 2 size=1G time=1m prefer=h-1");
    g_assert_cmpint(outcome->ending, ==, ENDING_COMPLETE);
    g_assert_cmpint(outcome->total.waits.p50_ms, ==, 0);
    g_assert_cmpfloat(outcome->total.wait_seconds[WAIT_LOCALITY_DELAY], >, 0);
}

TEST(play, masters_that_leave_no_room_are_stuck)
{
    const char *text = "nodes 1 size=4G\napp copies=2 master=2G\ntasks 1 size=1G time=1s";
    g_autoptr(Outcome) plain = play(SETTINGS(CAPACITY "maximum-am-resource-percent", "1"), text);
    g_autoptr(Outcome) preempting =
        play(SETTINGS(CAPACITY "maximum-am-resource-percent", "1", PREEMPTS), text);
    g_assert_true(plain->ending == ENDING_STUCK && preempting->ending == ENDING_STUCK);
    g_assert_cmpint(plain->apps[1].fate, ==, FATE_UNFINISHED);
    assert_contains(plain->apps[1].cause, "An ask for 1 x <memory:1024, vCores:1> waits. ");
    assert_contains(preempting->apps[0].cause, "waits. ");
}

TEST(play, years_of_fruitless_preemption_are_skipped)
{
    g_autoptr(Outcome) outcome =
        play(SETTINGS(PREEMPTS), "nodes 1 size=1G\napp master=none\ntasks 3 size=1G time=3650d");
    g_assert_cmpint(outcome->duration_ms, ==, 3 * WORKLOAD_MAX_MS);
}

TEST(play, a_preemption_timeout_of_years_is_skipped_to)
{
    const int64_t timeout_ms = INT64_C(100000000000);
    const char *const settings[] = {
        "<fairSharePreemptionTimeout>100000000</fairSharePreemptionTimeout>",
        "<minSharePreemptionTimeout>100000000</minSharePreemptionTimeout>"
        "<minResources>1024 mb, 1 vcores</minResources>",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autofree char *xml =
            g_strdup_printf("<allocations><queue name='b'>%s</queue></allocations>", settings[i]);
        const char *allocations = scratch_write(scratch, "fair.xml", xml);
        g_autoptr(Outcome) outcome =
            play(SETTINGS(FAIR, "yarn.scheduler.fair.preemption", "true",
                          "yarn.scheduler.fair.allocation.file", allocations),
                 "nodes 1 size=4G\napp queue=a master=none\ntasks 4 size=1G time=3650d\n"
                 "app queue=b master=none at=1m\ntasks 1 size=1G time=1m");
        int64_t grace_ms = outcome->apps[1].first_task_ms - 60000 - timeout_ms;
        g_assert_cmpint(grace_ms, >=, 15000);
        g_assert_cmpint(grace_ms, <=, 15500);
    }
}

TEST(play, until_cuts_it_short)
{
    g_autoptr(Outcome) outcome =
        play_with(DEFAULTS, "nodes 1 size=2G\napp\ntasks 3 size=1G time=1m\napp at=1h",
                  (SimOptions){.until_ms = 90000});
    g_assert_cmpint(outcome->ending, ==, ENDING_CUT_SHORT);
    g_assert_cmpint(outcome->duration_ms, ==, 90000);
    g_assert_cmpuint(outcome->app_count, ==, 1);
    g_assert_cmpfloat(outcome->total.wait_seconds[WAIT_NO_ROOM], ==, 60 + 90);
}

TEST(play, a_resource_type_must_be_configured)
{
    const char *text = "nodes 1 size=8G,8,gpu=2\napp\ntasks 4 size=1G,1,gpu=1 time=1m";
    g_autoptr(GError) error = NULL;
    g_assert_null(try_play(DEFAULTS, text, (SimOptions){0}, &error));
    assert_contains(error->message, "\"gpu\", which yarn.resource-types does not list");
    g_autoptr(Outcome) outcome = play(SETTINGS(FAIR, "yarn.resource-types", "fpga,gpu"), text);
    g_assert_cmpint(outcome->duration_ms, ==, 120000);
    int gpu = resource_types_find(&outcome->types, "gpu");
    g_assert_cmpfloat(outcome->partitions[0].utilisation_by_type[gpu], ==, 1);
}

static double memory_used(const Outcome *outcome)
{
    return outcome->partitions[0].utilisation_by_type[RESOURCE_MEMORY] *
           (double)outcome->duration_ms;
}

TEST(play, what_is_drawn_depends_on_the_seed_and_not_on_the_scheduler)
{
    const char *text =
        "nodes 2 size=8G\n"
        "app queue=a master=none rate=1/m copies=9\ntasks 1..30 size=1G time=1s..3m\n"
        "app queue=b master=none every=1s..2m copies=9\ntasks 9 size=2G time=1m..2m";
    g_autoptr(Outcome) capacity = play(SETTINGS(HALVES), text);
    g_autoptr(Outcome) fair = play(SETTINGS(FAIR), text);
    g_autoptr(Outcome) other = play_with(SETTINGS(HALVES), text, (SimOptions){.seed = 2});
    for (size_t i = 0; i < capacity->app_count; i++) {
        g_assert_cmpint(capacity->apps[i].submitted_ms, ==, fair->apps[i].submitted_ms);
        g_assert_cmpint(capacity->apps[i].containers, ==, fair->apps[i].containers);
    }
    g_assert_cmpfloat(capacity->total.waits.mean_ms, !=, fair->total.waits.mean_ms);
    g_assert_cmpfloat_with_epsilon(memory_used(capacity), memory_used(fair), 1e-3);
    g_assert_cmpfloat(memory_used(capacity), !=, memory_used(other));
}
