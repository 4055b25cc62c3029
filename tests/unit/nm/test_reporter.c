/* The node and its ResourceManager; and the daemon's own start and stop. */
#include "nm/layout.h"
#include "nm/rig.h"

#include <unistd.h>

TEST(reporter, registers_its_size_and_reports_its_load)
{
    g_autoptr(Rig) rig =
        rig_start(rig_new(), SETTINGS("yarn.nodemanager.resource.memory-mb", "3000"));
    g_assert_cmpint(rig->registration->resource->memory_mb, ==, 3000);
    g_assert_cmpint(rig->registration->resource->vcores, ==, 8);
    g_assert_cmpint(rig->registration->http_port, ==,
                    nm_address(rig->nm, SETTING_NM_WEBAPP_ADDRESS).port);
    g_assert_nonnull(rig->registration->status->node_utilization);
    g_assert_true(rig->heartbeat->status->health->healthy);

    ContainerId id = rig_launch(rig, rig_spec(rig, "while ((SECONDS < 120)); do :; done"));
    RIG_AWAIT(rig, rig->heartbeat->status->containers_utilization->vcores > 0 &&
                       rig->heartbeat->status->containers_utilization->physical_mb > 0 &&
                       rig->heartbeat->status->node_utilization->vcores > 0 &&
                       rig->heartbeat->status->node_utilization->physical_mb > 0);
    rig_stop(rig, id);
    RIG_AWAIT(rig, rig->heartbeat->status->containers_utilization->physical_mb == 0);
}

TEST(reporter, an_end_does_not_wait_for_the_next_heartbeat)
{
    g_autoptr(Rig) rig = rig_new();
    rig->interval_ms = 60 * 60 * 1000;
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig_start(rig, NULL), "exit 9")), 9,
                   "Exit code: 9");
    g_assert_cmpint(rig->heartbeats, ==, 2);
}

TEST(reporter, an_end_is_sent_until_it_has_arrived_and_then_no_more)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    rig->heartbeats_to_lose = G_MAXINT;
    ContainerId id = rig_launch(rig, rig_spec(rig, "exit 9"));
    RIG_AWAIT(rig, rig_status(rig, id, NULL)->state == PB__CONTAINER_STATE__CONTAINER_COMPLETE);
    rig->heartbeats_to_lose = 2;
    rig_assert_end(rig, id, 9, "");
    RIG_AWAIT(rig, rig->heartbeat->status->n_containers == 0);
}

TEST(reporter, kills_and_signals_when_told_to)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    ContainerId killed = rig_launch_sleeper(rig, &pid);
    ContainerId signalled = rig_launch_sleeper(rig, &pid);
    Pb__SignalRequest *signal = proto_new(rig->arena, signal_request);
    signal->container = container_id_to_proto(rig->arena, signalled);
    signal->command = PB__SIGNAL_REQUEST__COMMAND__GRACEFUL_SHUTDOWN;
    proto_append(rig->arena, rig->orders, signals, signal);
    proto_append(rig->arena, rig->orders, containers_to_kill, proto_new(rig->arena, container_id));
    proto_append(rig->arena, rig->orders, containers_to_kill,
                 container_id_to_proto(rig->arena, killed));
    rig_assert_end(rig, killed, EXIT_STATUS_KILLED_BY_RESOURCEMANAGER, "by ResourceManager");
    rig_assert_end(rig, signalled, 143, "");
}

TEST(reporter, a_finished_application_loses_its_containers_files_and_at_last_its_logs)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), SETTINGS("yarn.nodemanager.log.retain-seconds", "0"));
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    g_assert_cmpstr(scratch_list(rig->scratch, "logs"), ==, app_id_text(id.attempt.app).text);
    proto_append(rig->arena, rig->orders, finished_apps,
                 app_id_to_proto(rig->arena, id.attempt.app));
    rig_assert_end(rig, id, EXIT_STATUS_KILLED_AFTER_APP, "application-finish");
    RIG_AWAIT(rig, *scratch_list(rig->scratch, "local/usercache/alice/appcache") == '\0' &&
                       *scratch_list(rig->scratch, "logs") == '\0');
}

static void resync(Rig *rig)
{
    proto_set(rig->orders, action, PB__NODE_ACTION__ACTION_RESYNC);
    RIG_AWAIT(rig, rig->registrations == 2);
    rig_send_orders(rig);
}

TEST(reporter, a_start_that_its_applications_end_has_overtaken_is_refused)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    ContainerClaims claims = rig_claims(rig);
    proto_append(rig->arena, rig->orders, finished_apps,
                 app_id_to_proto(rig->arena, claims.id.attempt.app));
    rig_send_orders(rig);
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_start(rig, rig_sign(rig, &claims), rig_spec(rig, "true"), &error));
    assert_contains(error->message, "has finished");
}

TEST(reporter, tells_a_new_resourcemanager_of_its_containers)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    rig_launch_sleeper(rig, &pid);
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig, "exit 4")), 4, "");
    rig->rm_id++;
    resync(rig);
    g_assert_cmpuint(rig->registration->n_apps, ==, 1);
    g_assert_cmpuint(rig->registration->n_containers, ==, 2);
    g_assert_cmpint(rig->registration->containers[0]->state, ==,
                    PB__CONTAINER_STATE__CONTAINER_RUNNING);
    g_assert_cmpint(rig->registration->containers[0]->priority->value, ==, 7);
    g_assert_cmpint(rig->registration->containers[1]->exit_status, ==, 4);
    g_assert_true(process_is_alive(pid));
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, "echo fine")), ==, "fine\n");
}

TEST(reporter, without_work_preservation_a_resync_ends_every_container)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(), SETTINGS("yarn.resourcemanager.work-preserving-recovery.enabled", "false"));
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    resync(rig);
    rig_assert_end(rig, id, EXIT_STATUS_ABORTED, "forgotten this node");
}

TEST(reporter, stops_when_it_is_decommissioned)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    rig_launch_sleeper(rig, &pid);
    proto_set(rig->orders, action, PB__NODE_ACTION__ACTION_SHUTDOWN);
    RIG_AWAIT(rig, rig->stopped);
    g_assert_null(rig->failure);
    g_assert_false(process_is_alive(pid) || rig->unregistered);
}

TEST(reporter, fails_when_it_is_refused)
{
    g_autoptr(Rig) rig = rig_new();
    rig->refusal = "Disallowed NodeManager";
    g_assert_true(rig_try_node(rig, NULL, NULL));
    RIG_AWAIT(rig, rig->stopped);
    assert_contains(rig->failure, "Disallowed NodeManager");
}

TEST(reporter, a_full_disk_makes_the_node_unhealthy)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(), SETTINGS("yarn.nodemanager.disk-health-checker.min-free-space-per-disk-mb",
                            "999999999999"));
    g_assert_false(rig->heartbeat->status->health->healthy);
    assert_contains(rig->heartbeat->status->health->report, "min-free-space-per-disk-mb");
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig, "true")), EXIT_STATUS_DISKS_FAILED,
                   "MB free");
}

TEST(reporter, one_bad_directory_is_passed_over)
{
    g_autoptr(Rig) rig = rig_new();
    const char *bad = scratch_write(rig->scratch, "file", "");
    const char *both =
        arena_printf(rig->arena, " %s , file://%s/", bad, scratch_path(rig->scratch, "local"));
    rig_start(rig, SETTINGS("yarn.nodemanager.local-dirs", both));
    g_assert_true(rig->heartbeat->status->health->healthy);
    assert_contains(rig->heartbeat->status->health->report, bad);
    for (int i = 0; i < 2; i++) {
        assert_contains(rig_output(rig, rig_spec(rig, "pwd")), "/local/usercache/");
    }
}

TEST(daemon, a_stop_unregisters_and_ends_every_container)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    rig_launch_sleeper(rig, &pid);
    nm_stop(rig->nm);
    RIG_AWAIT(rig, rig->stopped);
    g_assert_true(rig->unregistered && !process_is_alive(pid));
    g_assert_cmpstr(scratch_list(rig->scratch, "local/usercache/alice/appcache"), ==, "");
}

TEST(daemon, a_start_removes_only_what_an_earlier_run_left)
{
    g_autoptr(Rig) rig = rig_new();
    scratch_run(rig->scratch, "mkdir -p local/{filecache/10,usercache_DEL_5/a,nmPrivate,theirs} "
                              "logs/{application_1_0001,theirs};"
                              "echo junk >local/nmPrivate/container_1_0001_01_000001.shim");
    rig_start(rig, SETTINGS("yarn.nodemanager.log.retain-seconds", "0"));
    RIG_AWAIT(rig, strcmp(scratch_list(rig->scratch, "local"), ".weft-lock theirs") == 0 &&
                       strcmp(scratch_list(rig->scratch, "logs"), "theirs") == 0);
}

TEST(daemon, does_not_start_without_its_programs)
{
    g_autoptr(Rig) rig = rig_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_node(rig, SETTINGS("weft.nodemanager.program-dir", "/absent"), &error));
    assert_contains(error->message, "/absent/weft-shim");
}

TEST(daemon, two_never_share_a_local_directory)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(nm_new(rig->loop, rig->conf, NULL, NULL, &error));
    assert_contains(error->message, "another NodeManager is using");
}
