/* A container's life, as its master and the ResourceManager see it. */
#include "nm/layout.h"
#include "nm/rig.h"

static void assert_nothing_is_left(Rig *rig)
{
    g_autofree char *app = layout_app(rig->user, rig->last_id.attempt.app);
    const char *directory = arena_printf(rig->arena, "local/%s", app);
    RIG_AWAIT(rig, strstr(scratch_list(rig->scratch, directory), "container") == NULL);
    RIG_AWAIT(rig, *scratch_list(rig->scratch, "local/" LAYOUT_PRIVATE) == '\0');
}

TEST(container, runs_in_a_directory_of_its_own_with_its_tokens)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const char *script =
        "ls; head -c 4 $HADOOP_TOKEN_FILE_LOCATION; stat -c ' %a' container_tokens;"
        "echo $USER; [[ $JVM_PID == $$ && $PWD == $LOCAL_DIRS/$CONTAINER_ID ]]";
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, script)), ==,
                    "container_tokens\nlaunch_container.sh\ntmp\nHDTS 600\nalice\n");
    assert_nothing_is_left(rig);
}

TEST(container, inherits_no_descriptor_and_no_signal_state)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    /* Signals from 32 on begin with the C library's own. */
    const char *script = "ls /proc/self/fd; grep -Ec '^Sig(Blk|Ign):.*[08]0{7}$' /proc/self/status";
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, script)), ==, "0\n1\n2\n3\n2\n");
}

TEST(container, a_failure_quotes_the_end_of_its_errors)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(), SETTINGS("yarn.nodemanager.container-diagnostics-maximum-size", "300"));
    ContainerId id =
        rig_launch(rig, rig_spec(rig, "seq 9999 >&2; printf 'bad \\xff\\0 end' >&2; exit 3"));
    rig_assert_end(rig, id, 3, "9999\nbad \uFFFD\uFFFD end");
    g_assert_cmpint(g_utf8_strlen(rig_status(rig, id, NULL)->diagnostics, -1), ==, 300);
}

TEST(container, a_stop_reports_its_cause_and_can_be_repeated)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t pid;
    ContainerId id = rig_launch_sleeper(rig, &pid);
    g_assert_cmpint(rig_status(rig, id, NULL)->state, ==, PB__CONTAINER_STATE__CONTAINER_RUNNING);
    rig_stop(rig, id);
    rig_stop(rig, id);
    rig_assert_end(rig, id, EXIT_STATUS_KILLED_BY_MASTER, "killed by the ApplicationMaster");
    g_assert_false(process_is_alive(pid));
    g_assert_cmpint(rig_status(rig, id, NULL)->state, ==, PB__CONTAINER_STATE__CONTAINER_COMPLETE);

    proto_append(rig->arena, rig->orders, containers_to_forget,
                 container_id_to_proto(rig->arena, id));
    rig_send_orders(rig);
    rig_stop(rig, id);
    g_autoptr(GError) error = NULL;
    g_assert_null(rig_status(rig, id, &error));
    assert_contains(error->message, "was recently stopped");
}

TEST(container, a_stop_at_any_moment_of_the_launch_leaves_nothing)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    for (int steps = 0; steps < 30; steps++) {
        const char *name = arena_printf(rig->arena, "input%d", steps);
        scratch_write(rig->scratch, name, "text");
        Pb__LaunchSpec *spec = rig_spec(rig, "exec sleep 120");
        rig_add_file(rig, spec, "input", name);
        ContainerId id = rig_launch(rig, spec);
        for (int i = 0; i < steps; i++) {
            loop_step(rig->loop);
        }
        rig_stop(rig, id);
        rig_assert_end(rig, id, EXIT_STATUS_KILLED_BY_MASTER, "");
    }
    assert_nothing_is_left(rig);
}

static void send_signal(Rig *rig, ContainerId id, Pb__SignalRequest__Command command)
{
    Pb__SignalRequest *request = proto_new(rig->arena, signal_request);
    request->container = container_id_to_proto(rig->arena, id);
    request->command = command;
    g_assert_nonnull(rig_call(rig, rig_node_token(rig), "signalToContainer", request, NULL));
}

TEST(container, takes_signals)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const char *script = "ulimit -c 0; cd $OUT; trap ': >quit' QUIT; trap ': >term' TERM; : >ready;"
                         "while ((SECONDS < 120)); do sleep 0.02 || true; done";
    ContainerId id = rig_launch(rig, rig_spec(rig, script));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "ready"));
    send_signal(rig, id, PB__SIGNAL_REQUEST__COMMAND__THREAD_DUMP);
    RIG_AWAIT(rig, scratch_has(rig->scratch, "quit"));
    send_signal(rig, id, PB__SIGNAL_REQUEST__COMMAND__GRACEFUL_SHUTDOWN);
    RIG_AWAIT(rig, scratch_has(rig->scratch, "term"));
    send_signal(rig, id, PB__SIGNAL_REQUEST__COMMAND__FORCEFUL_SHUTDOWN);
    rig_assert_end(rig, id, 137, "exit code 137");
    send_signal(rig, id, PB__SIGNAL_REQUEST__COMMAND__FORCEFUL_SHUTDOWN);
}

TEST(container, whose_record_is_gone_does_not_pass_for_a_success)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const char *script = "rm $OUT/local/" LAYOUT_PRIVATE "/*" LAYOUT_RECORD_SUFFIX;
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig, script)), 154, "The exit status is lost");
    assert_nothing_is_left(rig);
}

TEST(container, does_not_outlive_its_shim)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const char *script = "setsid sleep 120 & echo $! >$OUT/stray; kill -KILL $PPID; wait";
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig, script)), 154, "weft-shim was killed");
    pid_t stray = (pid_t)g_ascii_strtoll(scratch_read(rig->scratch, "stray"), NULL, 10);
    RIG_AWAIT(rig, !process_is_alive(stray));
    assert_nothing_is_left(rig);
}

TEST(container, is_ended_though_its_shim_is_suspended)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const char *script = "kill -STOP $PPID; : >$OUT/ready; exec sleep 120";
    ContainerId id = rig_launch(rig, rig_spec(rig, script));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "ready"));
    rig_stop(rig, id);
    rig_assert_end(rig, id, EXIT_STATUS_KILLED_BY_MASTER, "");
}

TEST(container, over_its_memory_is_ended_and_its_neighbour_is_not)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    pid_t neighbour;
    rig_launch_sleeper(rig, &neighbour);
    const char *hog = "(setsid dd if=/dev/zero bs=160M count=1 | sleep 120 &); sleep 120";
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig, hog)), EXIT_STATUS_EXCEEDED_PMEM,
                   "of 128 MB physical memory used");
    g_assert_true(process_is_alive(neighbour));
}

TEST(container, that_asks_for_what_is_not_built_fails_unrun)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    Pb__LaunchSpec *docker = rig_spec(rig, "touch $OUT/ran");
    rig_add_variable(rig, docker, "YARN_CONTAINER_RUNTIME_TYPE", "docker");
    rig_assert_end(rig, rig_launch(rig, docker), EXIT_STATUS_UNKNOWN, "docker is not supported");

    Pb__LaunchSpec *shuffle = rig_spec(rig, "touch $OUT/ran");
    proto_append(rig->arena, shuffle, service_data, proto_new(rig->arena, bytes_entry));
    shuffle->service_data[0]->key = "mapreduce_shuffle";
    ContainerClaims claims = rig_claims(rig);
    g_autoptr(GError) error = NULL;
    g_assert_false(rig_try_start(rig, rig_sign(rig, &claims), shuffle, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_BAD_AUX_SERVICE);
    assert_contains(error->message, "mapreduce_shuffle");
    g_assert_false(scratch_has(rig->scratch, "ran"));
}

TEST(container, whose_directory_cannot_be_made_blames_the_disk)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    scratch_write(rig->scratch, "local/" LAYOUT_USERS, "a file in the way");
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig, "true")), EXIT_STATUS_DISKS_FAILED,
                   "cannot create");
}

TEST(container, runs_after_the_nodes_directories_were_removed)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    scratch_run(rig->scratch, "rm -r local logs");
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, "echo fine")), ==, "fine\n");
}

TEST(container, gets_the_operators_niceness)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(),
        SETTINGS("yarn.nodemanager.container-executor.os.sched.priority.adjustment", "40"));
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, "nice")), ==, "19\n");
}
