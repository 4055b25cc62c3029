/* The cache, as containers see it. */
#include "nm/rig.h"

#define PUBLIC PB__LOCAL_FILE__VISIBILITY__PUBLIC
#define PRIVATE PB__LOCAL_FILE__VISIBILITY__PRIVATE
#define APPLICATION PB__LOCAL_FILE__VISIBILITY__APPLICATION

static Pb__LaunchSpec *needing(Rig *rig, const char *name, int visibility, const char *script)
{
    Pb__LaunchSpec *spec = rig_spec(rig, script);
    rig_add_file(rig, spec, "input", name)->visibility = visibility;
    return spec;
}

/* Where the copy that a new container gets lies. */
static char *copy_of(Rig *rig, const char *name, int visibility)
{
    const char *path =
        rig_output(rig, needing(rig, name, visibility, "cat input >/dev/null; readlink -n input"));
    return arena_strdup(rig->arena, path);
}

/* Starts a node whose downloader notes each run in "fetches", and runs `prelude` first. */
static void start_with_fetcher(Rig *rig, const char *prelude)
{
    Scratch *scratch = rig->scratch;
    const char *wrapper =
        arena_printf(rig->arena, "#!/bin/bash\ncd %s; echo -n . >>fetches; %s; exec %s \"$@\"",
                     scratch_path(scratch, "."), prelude, scratch_built(scratch, "weft-fetch"));
    scratch_write(scratch, "bin/weft-fetch", wrapper);
    scratch_run(scratch, arena_printf(rig->arena, "chmod +x bin/*; ln -s %s bin",
                                      scratch_built(scratch, "weft-shim")));
    rig_start(rig, SETTINGS("weft.nodemanager.program-dir", scratch_path(scratch, "bin")));
}

TEST(cache, visibility_decides_who_shares_a_copy)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    scratch_write(rig->scratch, "file", "text");
    const char *first[APPLICATION + 1];
    for (int visibility = PUBLIC; visibility <= APPLICATION; visibility++) {
        first[visibility] = copy_of(rig, "file", visibility);
        g_assert_cmpstr(copy_of(rig, "file", visibility), ==, first[visibility]);
    }
    rig->last_id.attempt.app.number++;
    g_assert_cmpstr(copy_of(rig, "file", APPLICATION), !=, first[APPLICATION]);
    g_assert_cmpstr(copy_of(rig, "file", PRIVATE), ==, first[PRIVATE]);
    rig->last_id.attempt.app.number++;
    rig->user = "bob";
    assert_contains(copy_of(rig, "file", PRIVATE), "/usercache/bob/filecache/");
    g_assert_cmpstr(copy_of(rig, "file", PUBLIC), ==, first[PUBLIC]);
}

TEST(cache, a_file_that_changed_or_whose_copy_was_deleted_is_fetched_again)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const char *script = "cat input; echo ${LOCALIZATION_COUNTERS%,*}";
    scratch_run(rig->scratch, "echo one >file; touch -d @1000 file");
    g_assert_cmpstr(rig_output(rig, needing(rig, "file", PRIVATE, script)), ==, "one\n4,0,1,0\n");
    g_assert_cmpstr(rig_output(rig, needing(rig, "file", PRIVATE, script)), ==, "one\n0,4,0,1\n");
    scratch_write(rig->scratch, "file", "two\n");
    g_assert_cmpstr(rig_output(rig, needing(rig, "file", PRIVATE, script)), ==, "two\n4,0,1,0\n");
    scratch_run(rig->scratch, "rm -rf local/usercache/alice/filecache");
    g_assert_cmpstr(rig_output(rig, needing(rig, "file", PRIVATE, script)), ==, "two\n4,0,1,0\n");
}

TEST(cache, a_failure_names_the_file_and_is_not_remembered)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    ContainerId id = rig_launch(rig, needing(rig, "late", PRIVATE, "true"));
    rig_assert_end(rig, id, EXIT_STATUS_UNKNOWN, "/late: No such file");
    scratch_run(rig->scratch, "echo here >late; touch -d @0 late");
    g_assert_cmpstr(rig_output(rig, needing(rig, "late", PRIVATE, "cat input")), ==, "here\n");
}

TEST(cache, containers_share_a_download_which_outlives_the_first)
{
    g_autoptr(Rig) rig = rig_new();
    start_with_fetcher(rig, "until [ -e go ] || ((SECONDS > 120)); do sleep 0.01; done");
    scratch_write(rig->scratch, "file", "text");
    ContainerId first = rig_launch(rig, needing(rig, "file", PRIVATE, "true"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "fetches"));
    ContainerId second = rig_launch(rig, needing(rig, "file", PRIVATE, "grep text input"));
    /* One that came later has run by now, so the second has had its turn with the workers. */
    rig_output(rig, rig_spec(rig, "true"));
    rig_stop(rig, first);
    rig_assert_end(rig, first, EXIT_STATUS_KILLED_BY_MASTER, "");
    scratch_write(rig->scratch, "go", "");
    rig_assert_end(rig, second, 0, "");
    g_assert_cmpstr(scratch_read(rig->scratch, "fetches"), ==, ".");
}

TEST(cache, a_download_that_is_abandoned_halfway_leaves_nothing)
{
    g_autoptr(Rig) rig = rig_new();
    start_with_fetcher(rig, "[ -e pid ] || { mkdir \"$6\"_tmp; touch \"$6\"_tmp/half; echo $$ "
                            ">new; mv new pid; exec sleep 120; }");
    scratch_write(rig->scratch, "file", "whole");
    ContainerId first = rig_launch(rig, needing(rig, "file", PRIVATE, "true"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "pid"));
    rig_stop(rig, first);
    pid_t download = (pid_t)g_ascii_strtoll(scratch_read(rig->scratch, "pid"), NULL, 10);
    RIG_AWAIT(rig, !process_is_alive(download) &&
                       *scratch_list(rig->scratch, "local/usercache/alice/filecache") == '\0');
    g_assert_cmpstr(rig_output(rig, needing(rig, "file", PRIVATE, "cat input")), ==, "whole");
}

TEST(cache, the_longest_unused_goes_first_and_never_one_in_use)
{
    g_autoptr(Rig) rig =
        rig_start(rig_new(), SETTINGS("yarn.nodemanager.localizer.cache.target-size-mb", "3"));
    scratch_run(rig->scratch, "truncate -s 1M held a b c");
    const char *held = copy_of(rig, "held", PRIVATE);
    rig_launch(rig, needing(rig, "held", PRIVATE, "touch $OUT/up; exec sleep 120"));
    RIG_AWAIT(rig, scratch_has(rig->scratch, "up"));
    const char *a = copy_of(rig, "a", PRIVATE);
    const char *b = copy_of(rig, "b", PRIVATE);
    copy_of(rig, "a", PRIVATE);
    copy_of(rig, "c", PRIVATE);
    RIG_AWAIT(rig, !scratch_has(rig->scratch, b));
    g_assert_true(scratch_has(rig->scratch, a) && scratch_has(rig->scratch, held));
}

TEST(links, any_name_stays_a_name)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const char *odd = "-a \"b\" $(touch $OUT/ran) `c` \\ {{d}}";
    scratch_write(rig->scratch, odd, "text");
    scratch_write(rig->scratch, "lib/x.jar", " jar");
    Pb__LaunchSpec *spec = rig_spec(rig, "find . -type l | LC_ALL=C sort; cat deep/er/file x.jar");
    rig_add_file(rig, spec, odd, odd);
    rig_add_file(rig, spec, "./deep//er/file", odd);
    rig_add_file(rig, spec, "lib/*", "lib");
    g_assert_cmpstr(rig_output(rig, spec), ==,
                    arena_printf(rig->arena, "./%s\n./deep/er/file\n./x.jar\ntext jar", odd));
    g_assert_false(scratch_has(rig->scratch, "ran"));
}
