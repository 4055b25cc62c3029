/* The cache, as containers see it. */
#include "nm/daemon.h"
#include "nm/rig.h"
#include "proto/build.h"

#include <string.h>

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
    rig_start(rig, SETTINGS("weft.nodemanager.program-dir", scratch_path(scratch, "bin"),
                            "yarn.nodemanager.localizer.fetch.thread-count", "1"));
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
    start_with_fetcher(rig, "[ -e pid ] || { mkdir -p \"$6\"_tmp; touch \"$6\"_tmp/half; echo $$ "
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

TEST(cache, one_applications_slow_source_holds_up_no_other)
{
    g_autoptr(Rig) rig = rig_new();
    start_with_fetcher(rig, "[[ $1 != */slow ]] || exec sleep 120");
    scratch_run(rig->scratch, "touch slow; echo -n shared >behind");
    Pb__LaunchSpec *stuck = needing(rig, "slow", PUBLIC, "true");
    rig_add_file(rig, stuck, "second", "behind")->visibility = PUBLIC;
    rig_launch(rig, stuck);
    RIG_AWAIT(rig, scratch_has(rig->scratch, "fetches"));
    rig_output(rig, rig_spec(rig, "true"));
    g_assert_cmpstr(scratch_read(rig->scratch, "fetches"), ==, ".");

    rig->last_id.attempt.app.number++;
    g_assert_cmpstr(rig_output(rig, needing(rig, "behind", PUBLIC, "cat input")), ==, "shared");
    g_assert_cmpstr(scratch_read(rig->scratch, "fetches"), ==, "..");
}

TEST(cache, a_write_that_fails_is_named_and_leaves_nothing)
{
    g_autoptr(Rig) rig = rig_new();
    start_with_fetcher(rig, "[ -e mended ] || ulimit -f 1");
    scratch_run(rig->scratch, "seq 9999 >file");
    rig_assert_end(rig, rig_launch(rig, needing(rig, "file", PUBLIC, "true")), EXIT_STATUS_UNKNOWN,
                   "/local: cannot copy file: File too large");
    RIG_AWAIT(rig, *scratch_list(rig->scratch, "local/filecache") == '\0');
    scratch_write(rig->scratch, "mended", "");
    g_assert_cmpstr(rig_output(rig, needing(rig, "file", PUBLIC, "tail -1 input")), ==, "9999\n");
}

static Rig *start_with_two_disks(void)
{
    Rig *rig = rig_new();
    const char *both = arena_printf(rig->arena, "%s,%s", scratch_path(rig->scratch, "one"),
                                    scratch_path(rig->scratch, "two"));
    scratch_run(rig->scratch, "truncate -s 1K a b c");
    return rig_start(rig, SETTINGS("yarn.nodemanager.local-dirs", both,
                                   "yarn.nodemanager.disk-health-checker.interval-ms", "10"));
}

TEST(cache, copies_take_the_disks_in_turn_and_leave_one_that_fails)
{
    g_autoptr(Rig) rig = start_with_two_disks();
    assert_contains(copy_of(rig, "a", PUBLIC), "/one/");
    const char *kept = copy_of(rig, "b", PUBLIC);
    assert_contains(kept, "/two/");

    /* The copy is there again when the disk returns, and must not be trusted. */
    scratch_run(rig->scratch, "mv one broken; until ln -sT no/where one; do rm -r one; done 2>&-");
    RIG_AWAIT(rig, strstr(rig->heartbeat->status->health->report, "/one") != NULL);
    assert_contains(copy_of(rig, "c", PUBLIC), "/two/");
    scratch_run(rig->scratch, "ln -sfT broken one");
    RIG_AWAIT(rig, *rig->heartbeat->status->health->report == '\0');
    g_assert_null(strstr(copy_of(rig, "a", PUBLIC), "/filecache/10/"));
    g_assert_cmpstr(copy_of(rig, "b", PUBLIC), ==, kept);
}

TEST(cache, room_is_made_on_one_disk_by_the_longest_unused)
{
    g_autoptr(Rig) rig = start_with_two_disks();
    const char *a = copy_of(rig, "a", PUBLIC);
    const char *b = copy_of(rig, "b", PUBLIC);
    const char *c = copy_of(rig, "c", PRIVATE);
    copy_of(rig, "a", PUBLIC);
    g_assert_cmpint(cache_make_room(rig->nm->cache, scratch_path(rig->scratch, "one"), 1), ==,
                    1024);
    RIG_AWAIT(rig, !scratch_has(rig->scratch, c));
    g_assert_true(scratch_has(rig->scratch, a) && scratch_has(rig->scratch, b));
}

TEST(cache, a_size_for_which_no_room_can_be_made_removes_nothing)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    scratch_run(rig->scratch, "truncate -s 1K kept boastful");
    const char *kept = copy_of(rig, "kept", PUBLIC);
    Pb__LaunchSpec *spec = needing(rig, "boastful", PRIVATE, "true");
    proto_set(spec->files[0]->file, size, INT64_MAX);
    rig_output(rig, spec);
    g_assert_cmpstr(copy_of(rig, "kept", PUBLIC), ==, kept);
}

/* Its `hadoop fs` keeps other://b/ in "store", and notes in "users" who has called it. */
static Rig *start_with_other_file_system(void)
{
    Rig *rig = rig_new();
    const char *script = "echo $HADOOP_USER_NAME >>users\n"
                         "[ $2 = -stat ] || exec cp -r store/${3#other://b/} ${4#file://}\n"
                         "shopt -s nullglob\n"
                         "for path in store/${4#other://b/}; do\n"
                         "    format=${3/'%n'/${path##*/}}; format=${format/'%Y'/%Y000}\n"
                         "    stat -c \"${format/'%b'/%s}\" $path || exit\n"
                         "done";
    const char *program = scratch_write(rig->scratch, "hadoop",
                                        arena_printf(rig->arena, "#!/bin/bash\ncd %s\n%s",
                                                     scratch_path(rig->scratch, "."), script));
    scratch_run(rig->scratch,
                "chmod +x hadoop; umask 022; mkdir -p store/{tree/sub,closed}; cd store\n"
                "echo leaf | tee closed/file >tree/sub/leaf; chmod 750 closed\n"
                "tar -czf tree.tgz tree");
    return rig_start(rig, SETTINGS("weft.fs.hadoop-command", program));
}

static Pb__LaunchSpec *needing_remote(Rig *rig, const char *path, int visibility,
                                      const char *script)
{
    Pb__LaunchSpec *spec =
        needing(rig, arena_printf(rig->arena, "store%s", path), visibility, script);
    Pb__LocalFile *file = spec->files[0]->file;
    file->url->scheme = "other";
    file->url->host = "b";
    file->url->path = path;
    file->modified_time -= file->modified_time % 1000;
    file->type = PB__LOCAL_FILE__TYPE__ARCHIVE;
    return spec;
}

TEST(remote, a_source_is_read_as_the_user_unless_it_is_public)
{
    g_autoptr(Rig) rig = start_with_other_file_system();
    const char *script = "cat input/tree/sub/leaf; ls -A $(readlink input)/..";
    g_assert_cmpstr(rig_output(rig, needing_remote(rig, "/tree.tgz", PRIVATE, script)), ==,
                    "leaf\ntree.tgz\n");
    g_assert_cmpstr(scratch_run(rig->scratch, "sort -u users; rm users"), ==, "alice\n");
    g_assert_cmpstr(rig_output(rig, needing_remote(rig, "/tree", PUBLIC, "cat input/sub/leaf")), ==,
                    "leaf\n");
    g_assert_null(strstr(scratch_read(rig->scratch, "users"), "alice"));
}

TEST(remote, a_source_that_has_changed_or_is_not_for_everyone_is_refused)
{
    g_autoptr(Rig) rig = start_with_other_file_system();
    Pb__LaunchSpec *stale = needing_remote(rig, "/tree.tgz", PRIVATE, "true");
    stale->files[0]->file->modified_time++;
    rig_assert_end(rig, rig_launch(rig, stale), EXIT_STATUS_UNKNOWN, "changed on src filesystem");
    rig_assert_end(rig, rig_launch(rig, needing_remote(rig, "/closed/file", PUBLIC, "true")),
                   EXIT_STATUS_UNKNOWN, "others may not use /closed");
    scratch_run(rig->scratch, "chmod 640 store/tree/sub/leaf");
    rig_assert_end(rig, rig_launch(rig, needing_remote(rig, "/tree", PUBLIC, "true")),
                   EXIT_STATUS_UNKNOWN, "others may not use /tree/sub/leaf");
    RIG_AWAIT(rig, *scratch_list(rig->scratch, "local/filecache") == '\0');
}

TEST(remote, a_failure_shows_no_password)
{
    g_autoptr(Rig) rig = start_with_other_file_system();
    Pb__LaunchSpec *spec = needing_remote(rig, "/tree.tgz", PRIVATE, "true");
    spec->files[0]->file->url->user_info = "ann:sesame";
    rig_assert_end(rig, rig_launch(rig, spec), EXIT_STATUS_UNKNOWN, "other://ann:***@b/tree.tgz");
    const Pb__ContainerStatus *end = rig->ends->pdata[0];
    g_assert_null(strstr(end->diagnostics, "sesame"));
    spec->files[0]->file->url->user_info = "ann:se/same";
    rig_assert_end(rig, rig_launch(rig, spec), EXIT_STATUS_UNKNOWN, "\"other://***@b\" is not");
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
