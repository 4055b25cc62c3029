/* Log aggregation to "remote" in the scratch directory, through the real weft-upload. */
#include "nm/aggregation/policy.h"
#include "nm/rig.h"
#include "nm/state.pb-c.h"

#include <string.h>

#define NM "yarn.nodemanager."
#define LOG_DIR "cd $LOG_DIRS; "

static Rig *start_on(Rig *rig, const char *const *settings)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "yarn.log-aggregation-enable");
    g_strv_builder_add(builder, "true");
    g_strv_builder_add(builder, NM "remote-app-log-dir");
    g_strv_builder_add(builder, scratch_path(rig->scratch, "remote"));
    for (; settings != NULL && *settings != NULL; settings++) {
        g_strv_builder_add(builder, *settings);
    }
    g_auto(GStrv) all = g_strv_builder_end(builder);
    return rig_start(rig, (const char *const *)all);
}

static Rig *start(const char *const *settings)
{
    return start_on(rig_new(), settings);
}

static ContainerId launch(Rig *rig, const Pb__LogContext *context, bool is_master,
                          const char *script)
{
    ContainerClaims claims = rig_claims(rig);
    claims.is_master = is_master;
    claims.log_context = context != NULL ? proto_encode(rig->arena, context) : (Blob){0};
    g_assert_true(rig_try_start(rig, rig_sign(rig, &claims), rig_spec(rig, script), NULL));
    return claims.id;
}

static void run(Rig *rig, const Pb__LogContext *context, const char *script)
{
    rig_assert_end(rig, launch(rig, context, false, script), 0, "");
}

static const char *await_report(Rig *rig, Pb__LogState state)
{
    RIG_AWAIT(rig,
              rig->heartbeat->n_log_reports > 0 && rig->heartbeat->log_reports[0]->state == state);
    return rig->heartbeat->log_reports[0]->diagnostics;
}

static const char *finish_app(Rig *rig, Pb__LogState state)
{
    proto_append(rig->arena, rig->orders, finished_apps,
                 app_id_to_proto(rig->arena, rig->last_id.attempt.app));
    return await_report(rig, state);
}

static const char *app_directory(Rig *rig)
{
    return arena_printf(rig->arena, "remote/alice/bucket-logs-tfile/0001/%s",
                        app_id_text(rig->last_id.attempt.app).text);
}

/* The words such as @this@ in all that was uploaded, in order. A script writes them by `say`. */
#define SAY "say() { echo @$1@; }; "
static const char *uploaded(Rig *rig)
{
    return scratch_run(rig->scratch, "find remote -type f ! -name '*.tmp' | sort | xargs -r cat | "
                                     "grep -ao '@[a-z]*@' | tr -d @ | xargs echo -n");
}

static void await_removal(Rig *rig)
{
    RIG_AWAIT(rig, scratch_list(rig->scratch, "logs")[0] == '\0');
}

TEST(aggregation, logs_go_to_hadoops_place_and_leave_the_node)
{
    g_autoptr(Rig) rig = start(SETTINGS("fs.permissions.umask-mode", "077"));
    run(rig, NULL, SAY "say out; say err >&2");
    g_assert_false(scratch_has(rig->scratch, "remote"));
    g_assert_nonnull(strstr(finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED), app_directory(rig)));
    g_assert_cmpstr(uploaded(rig), ==, "err out");
    g_assert_cmpstr(
        scratch_list(rig->scratch, app_directory(rig)), ==,
        arena_printf(rig->arena, "127.0.0.1_%d", nm_address(rig->nm, SETTING_NM_ADDRESS).port));
    g_assert_cmpstr(scratch_run(rig->scratch, "find remote -printf '%m '"), ==,
                    "3777 2770 2770 2770 2770 640 ");
    await_removal(rig);
}

TEST(aggregation, links_and_pipes_are_not_logs)
{
    g_autoptr(Rig) rig = start(SETTINGS(NM "log.retain-seconds", "0"));
    scratch_write(rig->scratch, "secret/file", "@secret@");
    run(rig, NULL,
        SAY LOG_DIR "ln -s $OUT/secret/file soft; ln $OUT/secret/file hard; mkfifo pipe; "
                    "ln -s $OUT/secret ../${CONTAINER_ID%?}9; say odd > $'\\xff\\n'");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    g_assert_cmpstr(uploaded(rig), ==, "odd");
    await_removal(rig);
    g_assert_true(scratch_has(rig->scratch, "secret/file"));
}

TEST(aggregation, what_is_left_out_is_named_and_stays)
{
    g_autoptr(Rig) rig = start(NULL);
    run(rig, NULL, LOG_DIR "seq 10000 | xargs touch");
    g_assert_nonnull(
        strstr(finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED), "more than 10000 files"));
    nm_stop(rig->nm); /* which waits for all removals */
    RIG_AWAIT(rig, rig->stopped);
    g_assert_cmpstr(scratch_run(rig->scratch, "find logs/*/* -type f"), !=, "");
}

TEST(aggregation, a_disk_that_cannot_be_read_is_named)
{
    g_autoptr(Rig) rig = rig_new();
    start_on(rig, SETTINGS(NM "log-dirs",
                           arena_printf(rig->arena, "%s,%s", scratch_path(rig->scratch, "logs"),
                                        scratch_path(rig->scratch, "more"))));
    run(rig, NULL, SAY "cd $OUT/logs/*/*; say out > mine");
    scratch_run(rig->scratch, "rm -r more; touch more");
    g_assert_nonnull(strstr(finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED), "/more/application_"));
    g_assert_cmpstr(uploaded(rig), ==, "out");
}

TEST(aggregation, patterns_choose_the_files)
{
    g_autoptr(Rig) rig = start(NULL);
    Pb__LogContext context = PB__LOG_CONTEXT__INIT;
    context.include = "log|err";
    context.exclude = "^gc";
    context.rolled_include = "(";
    run(rig, &context, SAY LOG_DIR "say out; say err >&2; say app > a.log.1; say gc > gc.log");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    g_assert_cmpstr(uploaded(rig), ==, "app err");
}

TEST(aggregation, a_malformed_pattern_fails_and_keeps_the_logs)
{
    g_autoptr(Rig) rig = start(NULL);
    Pb__LogContext context = PB__LOG_CONTEXT__INIT;
    context.exclude = "*.key";
    run(rig, &context, "true");
    g_assert_nonnull(strstr(finish_app(rig, PB__LOG_STATE__LOG_RUNNING_WITH_FAILURE), "*.key"));
    g_assert_cmpstr(scratch_list(rig->scratch, "logs"), !=, "");
}

TEST(aggregation, the_applications_policy_beats_the_nodes)
{
    g_autoptr(Rig) rig = start(SETTINGS(NM "log-aggregation.policy.class",
                                        LOG_POLICY_PACKAGE "NoneContainerLogAggregationPolicy"));
    Pb__LogContext context = PB__LOG_CONTEXT__INIT;
    context.policy_class = LOG_POLICY_PACKAGE "AMOrFailedContainerLogAggregationPolicy";
    run(rig, &context, SAY "say fine");
    rig_assert_end(rig, launch(rig, &context, true, SAY "say master"), 0, "");
    rig_assert_end(rig, launch(rig, &context, false, SAY "say failed; exit 3"), 3, "");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    g_assert_cmpstr(uploaded(rig), ==, "master failed");

    rig->last_id.attempt.app.number++;
    context.policy_class = "com.example.Unknown";
    run(rig, &context, SAY "say other");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    g_assert_cmpstr(scratch_list(rig->scratch, "remote/alice/bucket-logs-tfile"), ==, "0001");
    await_removal(rig);
}

TEST(aggregation, each_policy_judges_as_hadoops)
{
    /* For a master that succeeded, and then for workers with each of these statuses. */
    static const int statuses[] = {0, 1, 137, 143, EXIT_STATUS_EXCESS_LOGS};
    static const char *const cases[][2] = {
        {"AllContainer", "yyyyyy"},    {"NoneContainer", "------"},
        {"AMOnly", "y-----"},          {"AMOrFailedContainer", "y-y--y"},
        {"FailedContainer", "--y--y"}, {"FailedOrKilledContainer", "--yyyy"},
        {"SampleContainer", "y-yyyy"}, {"LimitSizeContainer", "yyyyy-"},
    };
    ContainerId id = {{{1700000000000, 1}, 1}, 7};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name =
            g_strconcat(LOG_POLICY_PACKAGE, cases[i][0], "LogAggregationPolicy", NULL);
        LogPolicyKind kind = LOGS_OF_ALL;
        g_assert_true(log_policy_find(name, &kind));
        LogPolicy policy = log_policy_of(kind, "SR:0,MIN:0");
        char verdicts[] = "------";
        for (size_t j = 0; j <= G_N_ELEMENTS(statuses); j++) {
            bool wanted = log_policy_wants(&policy, id, j == 0, j == 0 ? 0 : statuses[j - 1]);
            verdicts[j] = wanted ? 'y' : '-';
        }
        g_assert_cmpstr(verdicts, ==, cases[i][1]);
    }
}

TEST(aggregation, the_sample_is_hadoops)
{
    LogPolicy policy = log_policy_of(LOGS_OF_SAMPLE, " sr : 0.2 , MIN:2, SR:7, MIN:x, junk");
    g_autoptr(GString) sample = g_string_new(NULL);
    for (int number = 2; number < 30; number++) {
        if (log_policy_wants(&policy, (ContainerId){{{1700000000000, 1}, 1}, number}, false, 0)) {
            g_string_append_printf(sample, "%d ", number);
        }
    }
    g_assert_cmpstr(sample->str, ==, "2 3 19 20 21 22 ");
}

TEST(aggregation, rolling_sends_each_byte_once_and_keeps_what_is_open)
{
    g_autoptr(Rig) rig = start(SETTINGS(NM "log-aggregation.roll-monitoring-interval-seconds", "1",
                                        NM "log-aggregation.debug-enabled", "true"));
    Pb__LogContext context = PB__LOG_CONTEXT__INIT;
    context.rolled_include = "stdout|old";
    run(rig, &context, SAY "say ended >&2");
    ContainerId id = launch(rig, &context, false,
                            SAY LOG_DIR "say old > old; say one; say late >&2; touch $OUT/ready; "
                                        "until [ -e $OUT/go ]; do sleep 0.02; done; say two");
    RIG_AWAIT(rig, scratch_has(rig->scratch, "ready"));
    const char *logs = arena_printf(rig->arena, "logs/%s/%s", app_id_text(id.attempt.app).text,
                                    container_id_text(id).text);
    RIG_AWAIT(rig, !scratch_has(rig->scratch, arena_printf(rig->arena, "%s/old", logs)));
    RIG_AWAIT(rig, strstr(uploaded(rig), "one") != NULL);
    g_assert_cmpstr(uploaded(rig), ==, "ended old one");
    g_assert_cmpstr(scratch_read(rig->scratch, arena_printf(rig->arena, "%s/stdout", logs)), ==,
                    "@one@\n");

    int port = nm_address(rig->nm, SETTING_NM_ADDRESS).port;
    const char *stem = arena_printf(rig->arena, "%s/127.0.0.1_%d", app_directory(rig), port);
    scratch_run(rig->scratch,
                arena_printf(rig->arena, "touch %s_{9..37}; echo @oldest@ > %s_9", stem, stem));
    const char *of_other = scratch_write(rig->scratch, arena_printf(rig->arena, "%s0_5", stem), "");
    scratch_write(rig->scratch, "go", "");
    rig_assert_end(rig, id, 0, "");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    g_assert_true(g_strv_contains(SETTINGS("ended old one late two", "ended old one two late"),
                                  uploaded(rig)));
    g_assert_cmpstr(scratch_run(rig->scratch, arena_printf(rig->arena, "ls %s_* | wc -l", stem)),
                    ==, "30\n");
    g_assert_true(scratch_has(rig->scratch, of_other));
}

TEST(aggregation, a_failed_upload_is_tried_again)
{
    g_autoptr(Rig) rig = start(NULL);
    scratch_write(rig->scratch, "remote", "");
    run(rig, NULL, SAY "say out");
    g_assert_nonnull(strstr(finish_app(rig, PB__LOG_STATE__LOG_RUNNING_WITH_FAILURE),
                            "remote is not a directory"));
    scratch_run(rig->scratch, "rm remote");
    await_report(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    g_assert_cmpstr(uploaded(rig), ==, "out");
}

/* A directory of programs in which weft-upload first runs `prelude`, in the scratch directory. */
static const char *wrap_uploader(Rig *rig, const char *prelude)
{
    const char *built = scratch_built(rig->scratch, ".");
    scratch_write(rig->scratch, "bin/weft-upload",
                  arena_printf(rig->arena, "#!/bin/sh\ncd %s\n%s\nexec %s/weft-upload\n",
                               scratch_path(rig->scratch, "."), prelude, built));
    scratch_run(rig->scratch,
                arena_printf(rig->arena, "chmod +x bin/*; ln -s %s/weft-{shim,fetch} bin", built));
    return scratch_path(rig->scratch, "bin");
}

/* Without recovery, the next run knows as little of an upload as after a crash in its midst. */
static const char *upload_in_next_run(Rig *rig)
{
    start_on(rig, NULL);
    run(rig, NULL, SAY "say second");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    await_removal(rig);
    return scratch_run(rig->scratch,
                       "grep -rhao '@[a-z]*@' remote | sort | tr -d @ | xargs echo -n");
}

/* Gives the path of its receipt. */
static const char *upload_and_keep(Rig *rig)
{
    start_on(rig, SETTINGS("yarn.log-aggregation.enable-local-cleanup", "false"));
    run(rig, NULL, SAY "say first");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    return scratch_path(rig->scratch, arena_printf(rig->arena, "logs/%s/.weft-receipt",
                                                   app_id_text(rig->last_id.attempt.app).text));
}

/* Puts a receipt back to what it was just before its file was published. */
static void rewind_receipt(Rig *rig, const char *path)
{
    g_autofree char *before = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(path, &before, &size, NULL));
    Pb__LogReceipt *receipt = proto_decode(rig->arena, log_receipt, blob_of(before, size), NULL);
    receipt->file = scratch_list(rig->scratch, app_directory(rig));
    Blob after = proto_encode(rig->arena, receipt);
    g_assert_true(g_file_set_contents(path, (char *)after.data, (gssize)after.len, NULL));
}

TEST(aggregation, an_upload_that_the_node_never_heard_of_is_not_repeated)
{
    g_autoptr(Rig) rig = rig_new();
    upload_and_keep(rig);
    g_assert_cmpstr(upload_in_next_run(rig), ==, "first second");
}

TEST(aggregation, an_upload_that_was_killed_once_its_file_was_in_place_is_not_repeated)
{
    g_autoptr(Rig) rig = rig_new();
    rewind_receipt(rig, upload_and_keep(rig));
    g_assert_cmpstr(upload_in_next_run(rig), ==, "first second");
}

TEST(aggregation, an_upload_that_was_killed_before_that_is_repeated)
{
    g_autoptr(Rig) rig = rig_new();
    rewind_receipt(rig, upload_and_keep(rig));
    scratch_run(rig->scratch, "find remote -type f -delete");
    g_assert_cmpstr(upload_in_next_run(rig), ==, "first second");
}

TEST(aggregation, an_upload_that_was_killed_does_not_undo_the_one_before)
{
    g_autoptr(Rig) rig = rig_new();
    upload_and_keep(rig);
    scratch_run(rig->scratch, "cp -r remote first");
    rewind_receipt(rig, upload_and_keep(rig));
    scratch_run(rig->scratch, "rm -r remote; mv first remote");
    g_assert_cmpstr(upload_in_next_run(rig), ==, "first first second"); /* two containers said it */
}

TEST(aggregation, a_damaged_receipt_loses_no_log)
{
    g_autoptr(Rig) rig = rig_new();
    scratch_write(rig->scratch, upload_and_keep(rig), "junk");
    g_assert_cmpstr(upload_in_next_run(rig), ==, "first first second");
}

TEST(aggregation, uploads_wait_for_a_slot)
{
    g_autoptr(Rig) rig = rig_new();
    const char *programs = wrap_uploader(rig, "mkdir slot || touch clash; sleep 0.03; rmdir slot");
    start_on(rig, SETTINGS("weft.nodemanager.program-dir", programs,
                           NM "logaggregation.threadpool-size-max", "1"));
    for (int i = 0; i < 3; i++) {
        run(rig, NULL, SAY "say out");
        rig->last_id.attempt.app.number++;
    }
    nm_stop(rig->nm);
    RIG_AWAIT(rig, rig->stopped);
    g_assert_cmpstr(uploaded(rig), ==, "out out out");
    g_assert_false(scratch_has(rig->scratch, "clash"));
}

TEST(aggregation, an_upload_that_hangs_is_killed_and_the_logs_go_in_the_end)
{
    g_autoptr(Rig) rig = rig_new();
    start_on(rig, SETTINGS("weft.nodemanager.program-dir", wrap_uploader(rig, "exec sleep 120"),
                           "weft.nodemanager.log-upload.timeout-ms", "20", NM "log.retain-seconds",
                           "0"));
    run(rig, NULL, "true");
    g_assert_nonnull(strstr(finish_app(rig, PB__LOG_STATE__LOG_FAILED), "log-upload.timeout-ms"));
    await_removal(rig);
}

TEST(aggregation, a_report_outlasts_lost_heartbeats_and_the_resourcemanager)
{
    g_autoptr(Rig) rig = start(NULL);
    proto_append(rig->arena, rig->orders, finished_apps,
                 app_id_to_proto(rig->arena, rig->last_id.attempt.app));
    RIG_AWAIT(rig, rig->orders->n_finished_apps == 0);
    rig->heartbeats_to_lose = 2;
    await_report(rig, PB__LOG_STATE__LOG_SUCCEEDED); /* of one that started nothing here */
    RIG_AWAIT(rig, rig->heartbeat->n_log_reports == 0);

    proto_set(rig->orders, action, PB__NODE_ACTION__ACTION_RESYNC);
    RIG_AWAIT(rig, rig->registrations == 2);
    g_assert_cmpuint(rig->registration->n_log_reports, ==, 1);
}

TEST(aggregation, a_node_that_stops_uploads_first_and_replaces_no_file)
{
    g_autoptr(Rig) rig = start(NULL);
    scratch_write(rig->scratch,
                  arena_printf(rig->arena, "%s/127.0.0.1_%d", app_directory(rig),
                               nm_address(rig->nm, SETTING_NM_ADDRESS).port),
                  "@earlier@");
    launch(rig, NULL, false, SAY "say out; touch $OUT/ready; exec sleep 120");
    RIG_AWAIT(rig, scratch_has(rig->scratch, "ready"));
    nm_stop(rig->nm);
    RIG_AWAIT(rig, rig->stopped);
    g_assert_cmpstr(uploaded(rig), ==, "earlier out");
    g_assert_cmpstr(scratch_list(rig->scratch, "logs"), ==, "");
}

TEST(aggregation, logs_of_a_forgotten_application_are_not_called_uploaded)
{
    g_autoptr(Rig) rig = rig_new();
    scratch_run(rig->scratch, arena_printf(rig->arena, "mkdir -p logs/%s",
                                           app_id_text(rig->last_id.attempt.app).text));
    start_on(rig, NULL);
    g_assert_nonnull(strstr(finish_app(rig, PB__LOG_STATE__LOG_FAILED), "without recovery"));
}

TEST(aggregation, logs_can_stay_after_their_upload)
{
    g_autoptr(Rig) rig = start(SETTINGS("yarn.log-aggregation.enable-local-cleanup", "false"));
    run(rig, NULL, SAY "say out");
    finish_app(rig, PB__LOG_STATE__LOG_SUCCEEDED);
    rig_send_orders(rig);
    g_assert_cmpstr(scratch_run(rig->scratch, "cat logs/*/*/stdout"), ==, "@out@\n");
}

TEST(size_cap, the_limit_and_the_largest_file_are_named)
{
    g_autoptr(Rig) rig = rig_new();
    const char *roots = arena_printf(rig->arena, "%s,%s", scratch_path(rig->scratch, "logs"),
                                     scratch_path(rig->scratch, "more"));
    rig_start(rig, SETTINGS(NM "log-dirs", roots, NM "container-log-monitor.enable", "true",
                            NM "container-log-monitor.interval-ms", "10",
                            NM "container-log-monitor.dir-size-limit-bytes", "1000000",
                            NM "container-log-monitor.total-size-limit-bytes", "1500000"));
    ContainerId linker = launch(rig, NULL, false,
                                "truncate -s 9M $OUT/big; ln -s $OUT/big $OUT ${LOG_DIRS%,*}; "
                                "touch $OUT/ready; exec sleep 120");
    RIG_AWAIT(rig, scratch_has(rig->scratch, "ready"));
    ContainerId one = launch(rig, NULL, false,
                             "cd ${LOG_DIRS%,*}; mkdir in; truncate -s 2M in/gc.log; sleep 120");
    rig_assert_end(rig, one, EXIT_STATUS_EXCESS_LOGS, "dir-size-limit-bytes is 1000000");
    rig_assert_end(rig, one, EXIT_STATUS_EXCESS_LOGS, "/in/gc.log, with 2097152 bytes");
    ContainerId both =
        launch(rig, NULL, false, "truncate -s 800000 ${LOG_DIRS%,*}/a ${LOG_DIRS#*,}/b; sleep 120");
    rig_assert_end(rig, both, EXIT_STATUS_EXCESS_LOGS, "total-size-limit-bytes is 1500000");
    g_assert_cmpint(rig_status(rig, linker, NULL)->state, ==,
                    PB__CONTAINER_STATE__CONTAINER_RUNNING);
}
