#include "core/exit_status.h"
#include "sched/rig.h"

static void crash(Rig *rig, const App *app, int32_t exit_status)
{
    rig_finish(rig, rig_master(rig, app), exit_status);
    rig_round(rig);
}

TEST(apps, a_managed_application_finishes_when_its_master_has_exited)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 4096, 8);
    App *app = rig_app(rig, .master_mb = 1024);
    rig_ask(rig, app, 1, 9, 1024);
    g_assert_true(cluster_unregister_master(rig->cluster, app_attempt(app), RESULT_FAILED, "sorry",
                                            NULL, rig->now, NULL));
    cluster_kill_app(rig->cluster, app, "too late", rig->now);
    g_assert_cmpint(app->state, ==, APP_FINISHING);
    g_assert_cmpint(app->pending_count, ==, 0);
    crash(rig, app, 1);
    g_assert_cmpint(app->state, ==, APP_FINISHED);
    g_assert_cmpint(app->result, ==, RESULT_FAILED);
    g_assert_cmpstr(rig_diagnostics(rig, app), ==, "sorry");
    g_assert_cmpint(cluster_totals(rig->cluster).container_count, ==, 0);
}

TEST(apps, only_a_masters_own_failures_use_up_attempts)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 4096, 8);
    App *app = rig_app(rig, .master_mb = 1024, .attempts = 2);
    crash(rig, app, 1);
    crash(rig, app, EXIT_STATUS_DISKS_FAILED);
    crash(rig, app, EXIT_STATUS_PREEMPTED);
    g_assert_cmpint(app->state, ==, APP_RUNNING);
    crash(rig, app, 42);
    g_assert_cmpint(app->state, ==, APP_FAILED);
    g_assert_cmpuint(app->attempts->len, ==, 4);
    assert_contains(rig_diagnostics(rig, app), "exitCode: 42");
}

TEST(apps, failures_before_the_window_do_not_count)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 4096, 8);
    App *app = rig_app(rig, .master_mb = 1024, .attempts = 2, .failure_window_ms = 5000);
    crash(rig, app, 1);
    rig_pass(rig, 6000);
    crash(rig, app, 1);
    g_assert_cmpint(app->state, ==, APP_RUNNING);
    crash(rig, app, 1);
    g_assert_cmpint(app->state, ==, APP_FAILED);
}

TEST(apps, the_next_master_avoids_the_node_where_the_last_one_failed)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *roomy = rig_node(rig, 8192, 8);
    Node *other = rig_node(rig, 2048, 8);
    App *app = rig_app(rig, .master_mb = 1024, .attempts = 3);
    g_assert_true(app_attempt(app)->master_node == roomy);
    crash(rig, app, 1);
    g_assert_true(app_attempt(app)->master_node == other);
    crash(rig, app, 1);
    g_assert_cmpint(app->state, ==, APP_RUNNING); /* to avoid every node would be to never run */
}

TEST(apps, the_next_attempt_inherits_running_containers_and_unread_ends)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 4096, 8);
    App *app = rig_app(rig, .master_mb = 1024, .attempts = 2, .keeps_containers = true);
    rig_ask(rig, app, 1, 4, 1024);
    rig_round(rig);
    rig_finish(rig, rig_worker(app, NULL), 3); /* its room goes to one that is never delivered */
    crash(rig, app, 1);
    g_assert_cmpint(app->container_count, ==, 3);
    g_assert_cmpint(app->pending_count, ==, 0);
    g_assert_cmpint(fake_master(app)->granted, ==, 3);
    g_assert_cmpint(fake_master(app)->ended, ==, 1);
    g_assert_cmpint(fake_master(app)->last_exit_status, ==, 3);
}

TEST(apps, a_silent_master_expires_and_one_that_calls_does_not)
{
    g_autoptr(Rig) rig = rig_new("maximum-am-resource-percent=1");
    rig_node(rig, 4096, 8);
    App *silent = rig_app(rig, .master_mb = 1024);
    App *steady = rig_app(rig, .master_mb = 1024);
    fake_master(silent)->is_silent = true;
    rig_pass(rig, RIG_EXPIRY_MS - 1);
    g_assert_cmpint(silent->state, ==, APP_RUNNING);
    rig_pass(rig, RIG_EXPIRY_MS);
    g_assert_cmpint(silent->state, ==, APP_FAILED);
    assert_contains(rig_diagnostics(rig, silent), "timed out");
    g_assert_cmpint(steady->state, ==, APP_RUNNING);
}

TEST(apps, a_lifetime_is_capped_by_the_queue_also_when_it_is_extended)
{
    g_autoptr(Rig) rig = rig_new("root.default.maximum-application-lifetime=10");
    App *app = rig_app(rig, .lifetime_s = 3);
    g_assert_false(cluster_set_expiry(rig->cluster, app, rig->now - 1, rig->now, NULL));
    g_assert_true(cluster_set_expiry(rig->cluster, app, TIME_NEVER, rig->now, NULL));
    rig_pass(rig, 9999);
    g_assert_cmpint(app->state, ==, APP_RUNNING);
    rig_pass(rig, 1);
    g_assert_cmpint(app->state, ==, APP_KILLED);
    assert_contains(rig_diagnostics(rig, app), "lifetime of 10 s");
}

TEST(apps, the_history_forgets_those_that_ended_first)
{
    g_autoptr(Rig) rig = rig_new("yarn.resourcemanager.max-completed-applications=2");
    App *apps[] = {rig_app(rig, 0), rig_app(rig, 0), rig_app(rig, 0)};
    AppId ids[] = {apps[0]->id, apps[1]->id, apps[2]->id};
    for (int i = 2; i >= 0; i--) {
        cluster_kill_app(rig->cluster, apps[i], "enough", rig->now);
    }
    rig_pass(rig, 1);
    g_assert_nonnull(cluster_find_app(rig->cluster, ids[0]));
    g_assert_nonnull(cluster_find_app(rig->cluster, ids[1]));
    g_assert_null(cluster_find_app(rig->cluster, ids[2]));
    g_assert_cmpint(cluster_totals(rig->cluster).apps[APP_KILLED], ==, 3);
}

TEST(apps, a_refused_application_says_why_and_leaves_no_queue_behind)
{
    g_autoptr(Rig) rig = rig_new("root.queues=p root.p.capacity=1w "
                                 "root.p.auto-queue-creation-v2.enabled=true");
    assert_contains(rig_diagnostics(rig, rig_app(rig, .queue = "nowhere")),
                    "unknown queue: nowhere");
    assert_contains(rig_diagnostics(rig, rig_app(rig, .queue = "root.p")), "not a leaf");
    g_assert_cmpint(rig_app(rig, .queue = "root.p.")->state, ==, APP_FAILED);
    g_assert_null(rig_app(rig, .queue = "root.p.x.y", .master_mb = 1 << 20));
    assert_contains(rig->error->message, "yarn.scheduler.maximum-allocation-mb");
    g_assert_cmpint(rig_share(rig, "root.p")->queue->child_count, ==, 0);
}
