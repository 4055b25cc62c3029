/* Passwords and groups from the operator's Hadoop. A script stands in for the JVM. */
#include "auth/groups.h"
#include "auth/password.h"
#include "scratch.h"
#include "test.h"

#define PROVIDERS "hadoop.security.credential.provider.path"
#define MAPPING "hadoop.security.group.mapping"

static const char JVM[] = "#!/bin/bash\n"
                          "echo started >>\"${0%/*}/starts\"\n"
                          "say() { printf ' %s' \"$(printf %s \"$1\" | base64)\"; }\n"
                          "while read -r kind first second; do\n"
                          "  case $kind:$(base64 -d <<<$first):$(base64 -d <<<$second) in\n"
                          "    password:*:kept) echo \"ok$(say 'two\nlines')\" ;;\n"
                          "    password:*:garbled) echo 'ok secret!' ;;\n"
                          "    groups:Ldap:alice) echo \"ok$(say staff)$(say 'Domain Users')\" ;;\n"
                          "    load:Missing:) echo 'failed no such class' ;;\n"
                          "    *:crash) exit ;;\n"
                          "    *:hang) touch \"${0%/*}/hung\"; sleep 60 ;;\n"
                          "    *) echo ok ;;\n"
                          "  esac\n"
                          "done >&0\n";

static Conf *conf_with(Scratch *scratch, const char *name, const char *value, const char *other,
                       const char *its_value)
{
    scratch_write(scratch, "weft-lookup", JVM);
    scratch_run(scratch, "chmod +x weft-lookup");
    const char *pairs[] = {setting_name(SETTING_NM_PROGRAM_DIR),
                           scratch_path(scratch, "."),
                           name,
                           value,
                           other,
                           its_value,
                           NULL};
    return conf_from_pairs(pairs, ROLE_DAEMONS, NULL);
}

static void assert_password(const Conf *conf, const char *name, const char *expected)
{
    char *password = NULL;
    g_autoptr(GError) error = NULL;
    password_find(conf, name, "in the file", &password, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(password, ==, expected);
    password_free(password);
}

static void assert_no_password(const Conf *conf, const char *name, const char *cause)
{
    char *password = NULL;
    g_autoptr(GError) error = NULL;
    g_assert_false(password_find(conf, name, "in the file", &password, &error));
    g_assert_null(password);
    g_assert_error(error, WEFT_ERROR, ERROR_CONFIG);
    assert_contains(error->message, PROVIDERS);
    g_assert_true(g_str_has_suffix(error->message, cause));
}

TEST(password, a_provider_comes_before_the_files_and_is_asked_once)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Conf) none = conf_with(scratch, PROVIDERS, "", NULL, NULL);
    assert_password(none, "kept", "in the file");
    g_assert_false(scratch_has(scratch, "starts"));

    g_autoptr(Conf) conf = conf_with(scratch, PROVIDERS, "jceks://file/a", NULL, NULL);
    assert_password(conf, "kept", "two\nlines");
    assert_password(conf, "kept", "two\nlines");
    g_assert_cmpstr(scratch_read(scratch, "starts"), ==, "started\n");
    assert_password(conf, "other", "in the file");

    g_autoptr(Conf) strict = conf_with(scratch, PROVIDERS, "jceks://file/a",
                                       setting_name(SETTING_CREDENTIAL_FALLBACK), "false");
    assert_password(strict, "other", NULL);
}

TEST(password, a_provider_that_cannot_be_asked_is_never_passed_over)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Conf) conf = conf_with(scratch, PROVIDERS, "jceks://file/b", NULL, NULL);
    assert_no_password(conf, "crash", "ended with no answer");
    assert_no_password(conf, "garbled", "its answer is malformed");
    g_autoptr(Conf) hasty = conf_with(scratch, PROVIDERS, "jceks://file/b",
                                      setting_name(SETTING_HADOOP_LOOKUP_TIMEOUT_MS), "1");
    assert_no_password(hasty, "hang", "hadoop-lookup-timeout-ms)");

    const char *pairs[] = {setting_name(SETTING_NM_PROGRAM_DIR),
                           scratch_built(scratch, "."),
                           setting_name(SETTING_FS_COMMAND),
                           "/dev/null/hadoop",
                           PROVIDERS,
                           "jceks://file/b",
                           NULL};
    g_autoptr(Conf) no_hadoop = conf_from_pairs(pairs, ROLE_DAEMONS, NULL);
    assert_no_password(no_hadoop, "kept", "set HADOOP_HOME or weft.fs.hadoop-command");
}

static void keep_names(const char *const *names, void *data)
{
    *(char **)data = g_strjoinv(",", (char **)names);
}

static void assert_groups(Loop *loop, Groups *groups, const char *user, const char *expected)
{
    g_autofree char *names = NULL;
    g_assert_nonnull(groups_lookup(groups, user, keep_names, &names, NULL));
    while (names == NULL) {
        loop_step(loop);
    }
    g_assert_cmpstr(names, ==, expected);
}

TEST(groups, a_java_mapping_is_asked_in_one_jvm_which_is_replaced_if_it_ends)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Conf) conf = conf_with(scratch, MAPPING, "Ldap", NULL, NULL);
    g_autoptr(Groups) groups = groups_from_conf(loop, conf, NULL);
    assert_groups(loop, groups, "alice", "staff,Domain Users");
    assert_groups(loop, groups, "root", "");
    g_assert_cmpstr(scratch_read(scratch, "starts"), ==, "started\n");
    assert_groups(loop, groups, "crash", "");
    groups_forget(groups);
    assert_groups(loop, groups, "alice", "staff,Domain Users");

    g_assert_nonnull(groups_lookup(groups, "hang", keep_names, NULL, NULL));
    while (!scratch_has(scratch, "hung")) { /* which must not keep the groups from being freed */
        g_usleep(1000);
    }
}

TEST(groups, a_mapping_that_cannot_be_loaded_stops_the_start)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Conf) conf = conf_with(scratch, MAPPING, "Missing", NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(groups_check_mapping(conf, NULL));
    g_assert_null(groups_from_conf(loop, conf, &error));
    g_assert_cmpstr(error->message, ==, MAPPING ": Hadoop cannot load Missing: no such class");
}

TEST(groups, a_mapping_of_netgroups_stops_the_start)
{
    const char *const classes[] = {
        "org.apache.hadoop.security.ShellBasedUnixGroupsNetgroupMapping",
        "org.apache.hadoop.security.JniBasedUnixGroupsNetgroupMappingWithFallback"};
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        g_autoptr(Conf) conf = conf_with(scratch, MAPPING, classes[i], NULL, NULL);
        g_autoptr(GError) error = NULL;
        g_assert_false(groups_check_mapping(conf, &error));
        assert_contains(error->message, "no netgroups");
    }
}
