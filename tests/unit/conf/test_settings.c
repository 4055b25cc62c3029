#include "conf/directory.h"
#include "conf/spelling.h"
#include "test.h"

#include <string.h>

#define PAIRS(...) ((const char *[]){__VA_ARGS__, NULL})

TEST(settings, each_row_has_its_own_name_and_a_valid_default)
{
    g_autoptr(Conf) conf = conf_from_pairs(NULL, ROLE_ALL, NULL);
    g_autoptr(Arena) arena = arena_new();
    assert_no_findings(conf);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const SettingRow *row = setting_row(setting);
        g_autofree char *text = conf_lookup(conf, row->name);
        g_autoptr(GError) error = NULL;
        Value value;
        value_parse(row, text, arena, &value, &error);
        g_assert_no_error(error);
        g_assert_null(strstr(text, "${"));
        g_assert_true(setting_find(row->name) == row);
        g_assert_false(conf_is_set(conf, setting));
    }
}

TEST(settings, an_old_name_means_the_new_one)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT(PROPERTY("topology.script.file.name", "/a")));
    assert_no_findings(conf);
    g_assert_cmpstr(conf_text(conf, SETTING_TOPOLOGY_SCRIPT), ==, "/a");
}

TEST(settings, a_blank_number_or_a_bad_flag_has_the_default)
{
    g_autoptr(Conf) conf =
        examine_site(DOCUMENT(PROPERTY("yarn.resourcemanager.am.max-attempts", " ")
                                  PROPERTY("yarn.nodemanager.pmem-check-enabled", "no")));
    g_assert_cmpint(conf_int(conf, SETTING_AM_MAX_ATTEMPTS), ==, 2);
    g_assert_true(conf_bool(conf, SETTING_NM_PMEM_CHECK));
    assert_finding(conf, FINDING_WARNING, "neither true nor false, so the default holds");
}

TEST(settings, a_bad_value_stops_only_those_who_read_it)
{
    const char *const *pairs =
        PAIRS("yarn.nodemanager.vmem-pmem-ratio", "x", "yarn.nodemanager.address", "a:b");
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_RESOURCEMANAGER, NULL);
    g_assert_nonnull(conf);
    g_autoptr(GError) error = NULL;
    g_assert_null(conf_from_pairs(pairs, ROLE_NODEMANAGER, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_CONFIG);
    assert_contains(error->message, "vmem-pmem-ratio: \"x\" is not a number");
    assert_contains(error->message, "yarn.nodemanager.address: ");
}

TEST(settings, protection_that_is_missing_stops_the_start)
{
    g_autoptr(Conf) conf =
        examine_site(DOCUMENT(PROPERTY("yarn.federation.enabled", "True")
                                  PROPERTY("yarn.scheduler.configuration.store.class", "file,zk")
                                      PROPERTY("yarn.http.policy", " http_only ")
                                          PROPERTY("yarn.timeline-service.enabled", "true")));
    assert_finding(conf, FINDING_ERROR, ":2: yarn.federation.enabled: \"True\" is not");
    assert_finding(conf, FINDING_ERROR,
                   ":3: yarn.scheduler.configuration.store.class: \"zk\" is not");
    assert_finding(conf, FINDING_WARNING, ":5: yarn.timeline-service.enabled");
    g_assert_cmpuint(findings_count(conf_findings(conf)), ==, 3);
}

TEST(settings, with_no_resourcemanager_address_all_is_on_loopback)
{
    g_autoptr(Conf) alone =
        conf_from_pairs(PAIRS("yarn.nodemanager.bind-host", "0.0.0.0"), ROLE_DAEMONS, NULL);
    g_assert_cmpstr(conf_listen_address(alone, SETTING_RM_ADDRESS).host, ==, "127.0.0.1");
    g_assert_cmpstr(conf_listen_address(alone, SETTING_NM_ADDRESS).host, ==, "127.0.0.1");

    g_autoptr(Conf) placed = conf_from_pairs(
        PAIRS("yarn.resourcemanager.hostname", "rm", "yarn.resourcemanager.bind-host", "10.0.0.1"),
        ROLE_DAEMONS, NULL);
    g_assert_cmpstr(conf_address(placed, SETTING_RM_ADDRESS).host, ==, "rm");
    g_assert_cmpstr(conf_listen_address(placed, SETTING_RM_ADDRESS).host, ==, "10.0.0.1");
    g_assert_cmpstr(conf_listen_address(placed, SETTING_NM_ADDRESS).host, ==, "0.0.0.0");
}

#define RM "yarn.resourcemanager."

TEST(settings, each_resourcemanager_has_its_own_addresses)
{
    g_autoptr(Conf) conf = conf_from_pairs(
        PAIRS(RM "ha.enabled", "true", RM "ha.rm-ids", "a, b", RM "cluster-id", "c",
              RM "hostname.a", "one", RM "hostname.b", "two", RM "address.b", "other:1",
              RM "admin.address", "unused:2", RM "bind-host", "0.0.0.0", RM "bind-host.b", "::"),
        ROLE_DAEMONS, NULL);
    g_assert_cmpuint(conf_rm_count(conf), ==, 2);
    g_assert_cmpstr(conf_rm_id(conf, 1), ==, "b");
    const HostPort found[] = {
        conf_rm_address(conf, 0, SETTING_RM_ADDRESS),
        conf_rm_address(conf, 1, SETTING_RM_ADDRESS),
        conf_rm_address(conf, 1, SETTING_RM_ADMIN_ADDRESS),
        conf_rm_listen_address(conf, 0, SETTING_RM_WEBAPP_ADDRESS),
        conf_rm_listen_address(conf, 1, SETTING_RM_ADDRESS),
    };
    const char *const wanted[] = {"one:8032", "other:1", "two:8033", "0.0.0.0:8088", "0.0.0.0:1"};
    for (size_t i = 0; i < G_N_ELEMENTS(found); i++) {
        g_assert_cmpstr(host_port_text(&found[i]).text, ==, wanted[i]);
    }
}

TEST(settings, a_client_needs_only_the_addresses_that_it_calls)
{
    const char *const *pairs = PAIRS(RM "ha.enabled", "true", RM "ha.rm-ids", "a,b", RM "address.a",
                                     "one", RM "address.b", "two");
    g_autoptr(Conf) command = conf_from_pairs(pairs, ROLE_COMMAND, NULL);
    HostPort scheduler = conf_rm_address(command, 1, SETTING_RM_SCHEDULER_ADDRESS);
    g_assert_cmpstr(host_port_text(&scheduler).text, ==, "two:8030");
    g_autoptr(GError) error = NULL;
    g_assert_null(conf_from_pairs(pairs, ROLE_NODEMANAGER, &error));
    assert_contains(error->message, "resource-tracker.address.a");
}

TEST(settings, one_that_nothing_reads_is_explained_unless_it_is_anothers)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT(
        PROPERTY("yarn.acl.enabled", "true") PROPERTY("yarn.schedular.capacity.root.queues", "a")
            PROPERTY("yarn.resourcemanager.client.thread-count", "9")
                PROPERTY("dfs.replication", "3") PROPERTY("yarn.application.classpath", "a")));
    assert_finding(conf, FINDING_WARNING, "did you mean yarn.acl.enable?");
    assert_finding(conf, FINDING_WARNING, "begin with yarn.scheduler.capacity.?");
    assert_finding(conf, FINDING_ADVICE, "thread-count: Weft ignores this setting");
    g_assert_cmpuint(findings_count(conf_findings(conf)), ==, 3);
}

TEST(spelling, finds_the_nearest_name_that_is_near)
{
    static const char *const CASES[][2] = {
        {"capactiy", "capacity"}, {"CAPACITY", "capacity"}, {"capcty", "capacity"}, {"cpcty", NULL},
        {"queue", "queues"},      {"stat", "state"},        {"date", NULL},         {"", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Spelling spelling = {.typed = CASES[i][0]};
        spelling_offer(&spelling, "queues");
        spelling_offer(&spelling, "capacity");
        spelling_offer(&spelling, "state");
        g_assert_cmpstr(spelling.nearest, ==, CASES[i][1]);
    }
}

TEST(findings, each_is_one_printable_line_and_is_kept_once)
{
    g_autoptr(Findings) findings = findings_new();
    for (int i = 0; i < 2; i++) {
        findings_add(findings, FINDING_WARNING, (Origin){"a\nb", 7}, "%s", "c\033[2J\377");
    }
    g_assert_cmpuint(findings_count(findings), ==, 1);
    g_assert_cmpstr(findings_at(findings, 0)->text, ==, "a b:7: c [2J\uFFFD");
    g_assert_true(findings_check(findings, NULL));
}

TEST(findings, a_long_list_of_errors_is_cut_short)
{
    g_autoptr(Findings) findings = findings_new();
    for (int line = 1; line <= 25; line++) {
        findings_add(findings, FINDING_ERROR, (Origin){"a", line}, "wrong");
    }
    g_autoptr(GError) error = NULL;
    g_assert_false(findings_check(findings, &error));
    assert_contains(error->message, "a:20: wrong\nand 5 more errors");
}
