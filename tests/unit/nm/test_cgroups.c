/*
 * Where cgroups are found, and version 2 on a stand-in tree: plain files in a scratch directory,
 * which a made-up mount table calls cgroups. Real ones are in test_enclosure.c.
 */
#include "nm/cgroups/cgroup.h"
#include "nm/cgroups/mounts.h"
#include "nm/rig.h"
#include "os/log.h"

#include <unistd.h>

#define NM "yarn.nodemanager."
#define CGROUPS NM "linux-container-executor.cgroups."
#define BOTH NM "resource.memory.enabled", "true", NM "resource.cpu.enabled", "true"
#define BENEATH_OWN "weft.nodemanager.cgroups.beneath-own", "true"

static const char HYBRID[] =
    "36 27 0:32 / /sys/fs/cgroup rw - tmpfs cgroup rw,memory\n"
    "46 36 0:42 / /sys/fs/cgroup/unified rw shared:5 - cgroup2 cgroup2 rw\n"
    "37 36 0:33 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "38 36 0:34 /docker/1 /my\\040cgroups/cpu,cpuacct rw - cgroup none rw,cpu,cpuacct\n";

TEST(mounts, each_controller_is_found_by_the_type_of_its_file_system)
{
    g_autoptr(GPtrArray) mounts = mounts_parse(HYBRID);
    g_assert_cmpstr(mounts_find(mounts, "cpu")->point, ==, "/my cgroups/cpu,cpuacct");
    g_assert_cmpint(mounts_find(mounts, "cpu")->version, ==, 1);
    g_assert_cmpint(mounts_find(mounts, "memory")->version, ==, 2);
    g_autoptr(GPtrArray) none = mounts_parse("36 27 0:32 / /sys/fs/cgroup rw - tmpfs x rw\n - \n");
    g_assert_null(mounts_find(none, "memory"));
}

static void assert_own(const char *controller, const char *membership, const char *directory)
{
    g_autoptr(GPtrArray) mounts = mounts_parse(HYBRID);
    g_autofree char *own =
        mount_own_cgroup(mounts_find(mounts, controller), controller, membership);
    g_assert_cmpstr(own, ==, directory);
}

TEST(mounts, a_process_finds_its_own_cgroup_below_the_root_of_the_mount)
{
    assert_own("cpu", "3:cpuset:/a\n2:cpu,cpuacct:/docker/1/b\n", "/my cgroups/cpu,cpuacct/b");
    assert_own("cpu", "2:cpu,cpuacct:/docker/12\n", NULL);
    assert_own("memory", "1:name=systemd:/x\n0::/a:b\n", "/sys/fs/cgroup/unified/a:b");
    assert_own("memory", "0::/\n", "/sys/fs/cgroup/unified");
    assert_own("memory", "0::/../elsewhere\n", NULL);
}

typedef struct {
    Scratch *scratch;
    Conf *conf;
    Hierarchy *hierarchy;
    GError *error;
} StandIn;

static void stand_in_clear(StandIn *tree)
{
    g_clear_pointer(&tree->hierarchy, hierarchy_free);
    g_clear_pointer(&tree->conf, conf_unref);
    g_clear_error(&tree->error);
    scratch_free(tree->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StandIn, stand_in_clear)

/* It has the files that the kernel would give each cgroup that the tests make. */
static StandIn stand_in_new(void)
{
    log_set_level(LOG_LEVEL_ERROR);
    StandIn tree = {.scratch = scratch_new()};
    scratch_run(
        tree.scratch,
        "mkdir -p v2/hadoop-yarn/c v2/unit/{weft-daemon,hadoop-yarn} plain/memory\n"
        "for d in $(find v2 -type d); do (cd $d\n"
        "  echo cpu io memory >cgroup.controllers; echo max | tee {cpu,memory,memory.swap}.max\n"
        "  touch cgroup.{procs,subtree_control} cpu.weight memory.{low,oom.group}) done");
    return tree;
}

/* On a machine of 4 processors and 8 vcores, for a daemon in the cgroup `own`. */
static bool open_as(StandIn *tree, const char *own, const char *const *settings)
{
    g_autofree char *mountinfo = g_strdup_printf("1 0 0:1 / %s rw - cgroup2 cgroup2 rw\n",
                                                 scratch_path(tree->scratch, "v2"));
    g_autofree char *membership = g_strdup_printf("0::%s\n", own);
    g_clear_pointer(&tree->hierarchy, hierarchy_free);
    g_clear_pointer(&tree->conf, conf_unref);
    g_clear_error(&tree->error);
    tree->conf = conf_from_pairs(settings, ROLE_NODEMANAGER, NULL);
    Host host = {mountinfo, membership, .processors = 4, .vcores = 8};
    tree->hierarchy = hierarchy_open(tree->conf, &host, &tree->error);
    return tree->hierarchy != NULL;
}

static void limit(StandIn *tree, int64_t memory_mb, int64_t vcores)
{
    Resource size = resource_of(memory_mb, vcores);
    g_assert_true(cgroup_create(tree->hierarchy, "c", NULL));
    g_assert_true(cgroup_limit(tree->hierarchy, "c", &size, NULL));
}

#define assert_file(tree, name, text) \
    g_assert_cmpstr(scratch_read((tree).scratch, "v2/" name), ==, text)

TEST(cgroup_v2, limits_follow_the_size)
{
    g_auto(StandIn) tree = stand_in_new();
    g_assert_true(open_as(&tree, "/unit",
                          SETTINGS(BOTH, NM "resource-plugins", "yarn.io/gpu",
                                   CGROUPS "strict-resource-usage", "true",
                                   NM "resource.percentage-physical-cpu-limit", "50")));
    g_assert_cmpint(tree.hierarchy->directories->len, ==, 1);
    g_assert_null(tree.hierarchy->of[CONTROLLER_DEVICES].directory);
    assert_file(tree, "hadoop-yarn/cpu.max", "200000 100000");
    limit(&tree, 1000, 2);
    assert_file(tree, "hadoop-yarn/c/memory.max", "1048576000");
    assert_file(tree, "hadoop-yarn/c/memory.low", "943718400");
    assert_file(tree, "hadoop-yarn/c/memory.swap.max", "0");
    assert_file(tree, "hadoop-yarn/c/memory.oom.group", "1");
    assert_file(tree, "hadoop-yarn/c/cpu.weight", "200");
    assert_file(tree, "hadoop-yarn/c/cpu.max", "50000 100000");

    limit(&tree, 0, 0);
    assert_file(tree, "hadoop-yarn/c/memory.max", "134217728");
    assert_file(tree, "hadoop-yarn/c/cpu.weight", "100");
    assert_file(tree, "hadoop-yarn/c/cpu.max", "25000 100000");
    limit(&tree, 1, 500);
    assert_file(tree, "hadoop-yarn/c/cpu.weight", "10000");
    assert_file(tree, "hadoop-yarn/c/cpu.max", "max");

    g_assert_true(open_as(&tree, "/unit", SETTINGS(BOTH, NM "resource.memory.enforced", "false")));
    assert_file(tree, "hadoop-yarn/cpu.max", "max");
    limit(&tree, 1000, 1);
    assert_file(tree, "hadoop-yarn/c/memory.max", "1048576");
}

TEST(cgroup_v2, use_is_read_from_the_cgroup)
{
    g_auto(StandIn) tree = stand_in_new();
    g_assert_true(open_as(&tree, "/unit", SETTINGS(BOTH)));
    scratch_run(
        tree.scratch,
        "cd v2/hadoop-yarn/c; echo 9000 >memory.current\n"
        "printf 'active_anon 1\\nanon 500\\nanon_thp 2\\nfile 7000\\nshmem 40\\n' >memory.stat\n"
        "printf 'max 9\\noom_kill 2\\noom 1\\n' >memory.events\n"
        "printf 'usage_usec 77\\n' >cpu.stat; echo $PPID >cgroup.procs");
    MemoryCount count;
    g_assert_true(cgroup_count_memory(tree.hierarchy, "c", &count));
    g_assert_true(count.held == 540 && count.kills == 2 && count.reached_limit);
    g_assert_true(count.limit == -1 && count.peak == -1);
    g_assert_cmpint(cgroup_count_charge(tree.hierarchy, "c"), ==, 9000);
    g_assert_cmpint(cgroup_count_cpu_us(tree.hierarchy, "c"), ==, 77);
    g_autoptr(GArray) processes = cgroup_processes(tree.hierarchy, "c");
    g_assert_cmpint(g_array_index(processes, Process, 0).pid, ==, getpid());
    g_assert_false(cgroup_count_memory(tree.hierarchy, "absent", &count));
    g_assert_null(cgroup_processes(tree.hierarchy, "absent"));
}

TEST(cgroup_v2, a_daemon_that_could_not_be_started_again_says_so)
{
    if (g_test_subprocess()) {
        g_auto(StandIn) tree = stand_in_new();
        log_set_level(LOG_LEVEL_WARN);
        g_assert_true(open_as(&tree, "/unit",
                              SETTINGS(NM "resource.cpu.enabled", "true", NM "recovery.enabled",
                                       "true", BENEATH_OWN)));
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stderr("*cannot be started again in */unit while containers run*");
}

TEST(cgroup_v2, beneath_its_own_cgroup_the_daemon_makes_way)
{
    g_auto(StandIn) tree = stand_in_new();
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    for (const char *const *own = SETTINGS("/unit", "/unit/weft-daemon"); *own != NULL; own++) {
        g_assert_true(
            open_as(&tree, *own, SETTINGS(NM "resource.cpu.enabled", "true", BENEATH_OWN)));
        g_assert_cmpstr(tree.hierarchy->of[CONTROLLER_CPU].directory, ==,
                        scratch_path(tree.scratch, "v2/unit/hadoop-yarn"));
        g_assert_cmpstr(tree.hierarchy->junction, ==,
                        scratch_path(tree.scratch, "v2/unit/cgroup.procs"));
    }
    assert_file(tree, "unit/weft-daemon/cgroup.procs", pid);
    assert_file(tree, "unit/cgroup.subtree_control", "+cpu");
    assert_file(tree, "unit/hadoop-yarn/cgroup.subtree_control", "+cpu");
    assert_file(tree, "cgroup.subtree_control", "");
}

TEST(cgroup_v2, the_machines_root_is_never_given_away)
{
    g_auto(StandIn) tree = stand_in_new();
    g_assert_true(open_as(&tree, "/unit", SETTINGS(BOTH)));
    g_assert_true(hierarchy_delegate(tree.hierarchy, geteuid(), getegid(), NULL));
    if (geteuid() != 0) {
        g_test_skip("only root can give anything away");
        return;
    }
    g_assert_true(hierarchy_delegate(tree.hierarchy, 1, 1, NULL));
    g_assert_cmpstr(scratch_run(tree.scratch, "stat -c %u v2 v2/cgroup.procs v2/hadoop-yarn"), ==,
                    "0\n0\n1\n");
}

TEST(cgroup_v2, what_cannot_be_had_is_refused_with_the_cause)
{
    g_auto(StandIn) tree = stand_in_new();
    const char *plain = scratch_path(tree.scratch, "plain");
    g_assert_false(open_as(&tree, "/", SETTINGS(BOTH, CGROUPS "mount-path", plain)));
    assert_contains(tree.error->message, "memory controller: it is not mounted in");
    g_assert_true(
        open_as(&tree, "/", SETTINGS(BOTH, CGROUPS "mount-path", plain, CGROUPS "mount", "true")));
    g_assert_true(open_as(&tree, "/",
                          SETTINGS(BOTH, CGROUPS "mount-path", plain, CGROUPS "v2.mount-path",
                                   scratch_path(tree.scratch, "v2/unit"))));
    assert_contains(tree.hierarchy->of[CONTROLLER_MEMORY].directory, "/v2/unit/hadoop-yarn");

    g_assert_true(open_as(&tree, "/", SETTINGS(CGROUPS "hierarchy", "/")));
    g_assert_false(open_as(&tree, "/", SETTINGS(BOTH, CGROUPS "hierarchy", "a/../..")));
    assert_contains(tree.error->message, "cgroups.hierarchy: it must name a cgroup");
    scratch_write(tree.scratch, "v2/unit/cgroup.controllers", "memory pids\n");
    g_assert_false(open_as(&tree, "/unit",
                           SETTINGS(NM "linux-container-executor.resources-handler.class",
                                    CGROUPS_HANDLER_CLASS, BENEATH_OWN)));
    assert_contains(tree.error->message, "resources-handler.class: cannot use the cpu controller");
    assert_contains(tree.error->message, "Delegate=yes");
}
