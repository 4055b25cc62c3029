#include "fs/tree.h"
#include "nm/launcher/private.h"
#include "nm/launcher/root.h"
#include "os/command.h"
#include "scratch.h"
#include "test.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

static const char *verdict(Arena *arena, const char *text, const char *user, uid_t uid)
{
    g_autoptr(Findings) findings = findings_new();
    Rules rules = rules_parse(text, strlen(text), "x.cfg", arena, findings);
    g_autoptr(GError) error = NULL;
    bool admitted = findings_check(findings, &error) && rules_admit(&rules, user, uid, &error);
    return admitted ? "admitted" : arena_strdup(arena, error->message);
}

TEST(launcher, rules_have_hadoops_defaults)
{
    g_autoptr(Arena) arena = arena_new();
    const char *unfilled = "banned.users=#none yet\nmin.user.id=\n";
    assert_contains(verdict(arena, unfilled, "ann", 1000), "admitted");
    assert_contains(verdict(arena, unfilled, "ann", 999), "below the minimum allowed 1000");
    assert_contains(verdict(arena, unfilled, "hdfs", 2000), "banned");
    assert_contains(verdict(arena, "banned.users=ann", "hdfs", 2000), "admitted");
    assert_contains(verdict(arena, "min.user.id=0\nallowed.system.users=root", "root", 0), "root");
    assert_contains(verdict(arena, "allowed.system.users=bin", "bin", 2), "banned");
}

TEST(launcher, rules_are_read_as_people_save_them)
{
    static const char *const files[] = {
        "banned.users=ann,bob\nmin.user.id=500\nallowed.system.users=hive",
        "\xef\xbb\xbf"
        "banned.users=ann,bob\r\nmin.user.id=500\r\nallowed.system.users=hive\r\n",
        "banned.users=ann,bob\rmin.user.id=500\rallowed.system.users=hive\r",
        "# caf\xe9\n Banned.Users =\tann , bob,\n\n[docker]\n  module.enabled=true\n"
        "MIN.USER.ID=500# ours\nmin.user.id=1\nallowed.system.users = hive ",
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        assert_contains(verdict(arena, files[i], "ann", 2000), "banned");
        assert_contains(verdict(arena, files[i], "bob", 2000), "banned");
        assert_contains(verdict(arena, files[i], "cy", 500), "admitted");
        assert_contains(verdict(arena, files[i], "cy", 499), "below");
        assert_contains(verdict(arena, files[i], "hive", 10), "admitted");
    }
}

TEST(launcher, a_rule_that_would_be_misread_is_refused_by_line)
{
    g_autoptr(Arena) arena = arena_new();
    assert_contains(verdict(arena, "\nbanned.users: ann", "ann", 2000), "x.cfg:2: ");
    assert_contains(verdict(arena, "banned.users=bob ann", "ann", 2000), "x.cfg:1: banned.users");
    assert_contains(verdict(arena, "banned.users=\"ann\"", "ann", 2000), "no quotes");
    assert_contains(verdict(arena, "min.user.id=-1", "ann", 2000), "not a user id");
    assert_contains(verdict(arena, "min.user.id=4294967296", "ann", 2000), "not a user id");
}

static const char *account_of_lp(Scratch *scratch, const char *authentication)
{
    const char *const pairs[] = {
        setting_name(SETTING_AUTHENTICATION),
        authentication,
        setting_name(SETTING_NM_USER),
        "daemon",
        setting_name(SETTING_NM_USER_PATTERN),
        g_str_equal(authentication, "simple") ? ".*" : "x",
        setting_name(SETTING_NM_EXECUTOR_FILE),
        scratch_write(scratch, RULES_FILE, "allowed.system.users=lp"),
        NULL,
    };
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_COMMAND, NULL);
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(Policy) policy = policy_load(conf, FINDING_WARNING, findings);
    Account account;
    g_assert_false(policy_admit_user(policy, "../lp", &account, NULL));
    g_assert_true(policy_admit_user(policy, "lp", &account, NULL));
    return g_intern_string(account.name);
}

TEST(launcher, under_kerberos_the_nonsecure_settings_do_not_apply)
{
    if (getpwnam("lp") == NULL || getpwnam("nobody") == NULL) {
        g_test_skip("it takes the users lp and nobody");
        return;
    }
    g_autoptr(Scratch) scratch = scratch_new();
    g_assert_cmpstr(account_of_lp(scratch, "simple"), ==, "nobody");
    g_assert_cmpstr(account_of_lp(scratch, "kerberos"), ==, "lp");
}

/* A launcher whose daemon is this process, which stays root, and asks what no daemon would. */
typedef struct {
    Scratch *scratch;
    Loop *loop;
    Launcher launcher;
    const char *local;
    CommandResult result;
} Rig;

static void rig_clear(Rig *rig)
{
    if (rig->scratch != NULL) {
        close(rig->launcher.socket);
        g_assert_cmpint(child_reap(rig->launcher.pid), ==, 0);
        policy_free(rig->launcher.policy);
        loop_free(rig->loop);
        scratch_free(rig->scratch);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, rig_clear)

static bool rig_start(Rig *rig)
{
    if (geteuid() != 0 || getpwnam("daemon") == NULL || getpwnam("lp") == NULL) {
        g_test_skip("it takes root, and the users daemon and lp");
        return false;
    }
    Scratch *scratch = rig->scratch = scratch_new();
    rig->loop = loop_new();
    rig->local = scratch_path(scratch, "local");
    scratch_run(scratch, "mkdir -p bin local/usercache/lp; chown daemon local local/usercache;"
                         "cp /bin/sh bin/weft-fetch; cp /bin/sh bin/sh");
    const char *const pairs[] = {
        setting_name(SETTING_NM_USER),
        "daemon",
        setting_name(SETTING_NM_LIMIT_USERS),
        "false",
        setting_name(SETTING_NM_LOCAL_DIRS),
        rig->local,
        setting_name(SETTING_NM_EXECUTOR_FILE),
        scratch_write(scratch, RULES_FILE, "allowed.system.users=lp"),
        NULL,
    };
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_NODEMANAGER, NULL);
    g_autoptr(Findings) findings = findings_new();
    rig->launcher.policy = policy_load(conf, FINDING_WARNING, findings);
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
    rig->launcher.socket = ends[0];
    if ((rig->launcher.pid = fork()) == 0) {
        root_serve(rig->launcher.policy, ends[1], open(scratch_path(scratch, "bin"), O_PATH));
    }
    close(ends[1]);
    return true;
}

static void assert_refused(Rig *rig, Request request, const char *root, GVariant *details,
                           const char *cause)
{
    g_strlcpy(request.root, root, sizeof request.root);
    g_autoptr(GError) error = NULL;
    g_auto(Fd) reply = launcher_send(&rig->launcher, &request, details, NULL);
    g_assert_false(request_await(reply, &error));
    assert_contains(error->message, cause);
}

TEST(launcher, it_judges_each_request_itself)
{
    g_auto(Rig) rig = {0};
    if (!rig_start(&rig)) {
        return;
    }
    const char *outside = scratch_path(rig.scratch, "bin");
    Request home = {.kind = REQUEST_USER_HOME, .user = "lp"};
    assert_refused(&rig, home, outside, NULL, "neither a local nor a log directory");
    assert_refused(&rig, home, rig.local, NULL, "usercache/lp belongs to another user");
    scratch_run(rig.scratch, "rmdir local/usercache/lp; ln -s ../../bin local/usercache/lp");
    assert_refused(&rig, home, rig.local, NULL, "cannot create");
    assert_refused(&rig, (Request){.kind = REQUEST_USER_HOME, .user = ".."}, rig.local, NULL,
                   "Invalid user name");
    assert_refused(&rig, (Request){.kind = REQUEST_LOG_HOME, .user = "lp", .app = "usercache"},
                   rig.local, NULL, "usercache");
    g_assert_cmpstr(scratch_run(rig.scratch, "stat -c %U bin local/usercache"), ==,
                    "root\ndaemon\n");

    assert_refused(&rig, (Request){.kind = REQUEST_REMOVE, .owner = 0}, rig.local,
                   g_variant_new_bytestring("usercache"), "root is not allowed");
    assert_refused(&rig, (Request){.kind = REQUEST_REMOVE, .owner = UINT32_MAX}, rig.local,
                   g_variant_new_bytestring("usercache"), "not a user id");
    g_auto(Fd) directory = open(rig.local, O_RDONLY);
    assert_refused(&rig, (Request){.kind = REQUEST_DENY_DEVICE, .details = directory}, "", NULL,
                   "not a cgroup");

    assert_refused(&rig, (Request){.kind = REQUEST_KIND_COUNT}, "", NULL, "no answer");
    Request endless = {.kind = REQUEST_FILES};
    memset(endless.user, 'a', sizeof endless.user);
    assert_refused(&rig, endless, "", NULL, "no answer");
    g_assert_cmpint(write(rig.launcher.socket, "short", 5), ==, 5);
    assert_refused(&rig, home, outside, NULL, "neither");
}

static void on_done(const CommandResult *result, void *data)
{
    Rig *rig = data;
    rig->result = *result;
    scratch_write(rig->scratch, "out", result->out);
    scratch_write(rig->scratch, "err", result->err);
    loop_stop(rig->loop);
}

static int run(Rig *rig, const char *user, const char *program, const char *script, int timeout_ms)
{
    ChildSpec spec = {.argv = (const char *[]){program, "-c", script, NULL},
                      .envp = (const char *[]){"PATH=/usr/bin:/bin", NULL}};
    launcher_assign(&rig->launcher, user, &spec);
    g_assert_nonnull(command_run(rig->loop, &spec, timeout_ms, 4096, on_done, rig, NULL));
    loop_run(rig->loop);
    return rig->result.status;
}

TEST(launcher, it_runs_only_its_own_programs_and_passes_on_their_end)
{
    g_auto(Rig) rig = {0};
    if (!rig_start(&rig)) {
        return;
    }
    const char *script = "id -run; id -un; umask; ls /proc/$$/fd; kill -0 $PPID || exit 7";
    g_assert_cmpint(run(&rig, "lp", "/anywhere/weft-fetch", script, 60000), ==, 7);
    g_assert_cmpstr(scratch_read(rig.scratch, "out"), ==, "lp\nlp\n0027\n0\n1\n2\n");
    g_assert_cmpint(run(&rig, "lp", "weft-fetch", "sleep 120", 1), ==, 128 + SIGKILL);
    g_assert_cmpint(run(&rig, "lp", "sh", "true", 60000), ==, 126);
    assert_contains(scratch_read(rig.scratch, "err"), "does not run sh");
    g_assert_cmpint(run(&rig, "lp", "weft-upload", "true", 60000), ==, 126);
    assert_contains(scratch_read(rig.scratch, "err"), "cannot run weft-upload: No such file");
    g_assert_cmpint(run(&rig, "root", "weft-fetch", "true", 60000), ==, 126);
    assert_contains(scratch_read(rig.scratch, "err"), "root is not allowed");
}

/* The daemon's user owns the new cgroup, and nothing above it. */
TEST(launcher, a_shim_can_join_a_cgroup_of_version_2)
{
    g_auto(Rig) rig = {0};
    if (!rig_start(&rig)) {
        return;
    }
    const char *cgroup =
        scratch_run(rig.scratch,
                    "top=$(awk '$3 == \"cgroup2\" { print $2; exit }' /proc/mounts);"
                    "new=$top$(sed -n s/^0:://p /proc/self/cgroup)/weft-test-$$;"
                    "if [ -n \"$top\" ] && mkdir $new; then chown -R daemon $new; printf $new; fi");
    if (cgroup[0] == '\0') {
        g_test_skip("it takes a cgroup v2 that can be written");
        return;
    }
    scratch_run(rig.scratch, "cp /bin/sh bin/weft-shim");
    int ends[2];
    g_assert_no_errno(pipe2(ends, O_CLOEXEC));
    g_auto(Fd) output = ends[0];
    g_auto(Fd) door = tree_open(cgroup, "cgroup.procs", O_RDONLY, NULL);
    ChildSpec spec = {
        .argv = (const char *[]){"weft-shim", "-c", "echo 0 >&3; cat /proc/self/cgroup", NULL},
        .fds = {[STDOUT_FILENO] = ends[1], [3] = door},
    };
    g_assert_true(launcher_start_shim(&rig.launcher, "lp", &spec, NULL));
    close(ends[1]);
    g_autoptr(GString) said = g_string_new(NULL);
    for (char byte; read(output, &byte, 1) == 1;) {
        g_string_append_c(said, byte);
    }
    while (rmdir(cgroup) != 0 && errno == EBUSY) {
        g_usleep(1000);
    }
    assert_contains(said->str, strrchr(cgroup, '/'));
}
