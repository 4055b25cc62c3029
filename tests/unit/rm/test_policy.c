/* hadoop-policy.xml, and its refresh. */
#include "rpc/policy.h"
#include "scratch.h"
#include "site.h"
#include "test.h"

#define CLIENTS "security.applicationclient.protocol."
#define DEFAULTS "security.service.authorization.default."
#define ADMINS "security.resourcemanager-administration.protocol."

static Site *site_with_policy(const char *const *pairs)
{
    Site *site = site_new();
    site_configure(site, "hadoop-policy.xml", pairs);
    site_start(site, PAIRS("hadoop.security.authorization", "true",
                           "hadoop.user.group.static.mapping.overrides", "bob=etl;alice=;eve=",
                           "hadoop.proxyuser.hive.users", "*", "hadoop.proxyuser.hive.hosts", "*"));
    return site;
}

static bool admits(Site *site, const char *user)
{
    site->user = user;
    return site_call(site, PORT_CLIENT, "getClusterMetrics", NULL) != NULL;
}

static bool refresh_to(Site *site, const char *const *pairs)
{
    site_configure(site, "hadoop-policy.xml", pairs);
    site->user = "alice";
    return site_call(site, PORT_ADMIN, "refreshServiceAcls", NULL) != NULL;
}

TEST(policy, lists_users_groups_and_proxies_and_a_block_wins)
{
    g_autoptr(Site) site = site_with_policy(PAIRS(CLIENTS "acl", "alice,~hive etl"));
    g_assert_true(admits(site, "alice"));
    g_assert_true(admits(site, "bob"));
    g_assert_false(admits(site, "eve"));
    assert_failed(site, ERROR_DENIED, "User eve is not authorized for protocol");
    site->real_user = "hive";
    g_assert_true(admits(site, "eve"));
    site->real_user = NULL;

    g_assert_true(refresh_to(site, PAIRS(CLIENTS "acl.blocked", " etl")));
    g_assert_true(admits(site, "eve"));
    g_assert_false(admits(site, "bob"));
    assert_failed(site, ERROR_DENIED, "see " CLIENTS "acl.blocked");
}

TEST(policy, blocked_groups_stop_a_user_for_whom_none_is_found)
{
    g_autoptr(Site) site = site_with_policy(PAIRS(DEFAULTS "acl.blocked", " etl"));
    g_assert_false(admits(site, "no such user"));
    assert_failed(site, ERROR_DENIED, "no group of no such user was found");
    site_add_node(site, 1);
    g_assert_true(admits(site, "root"));
    g_assert_true(admits(site, "eve"));
    g_assert_true(refresh_to(site, PAIRS(DEFAULTS "acl.blocked", "bob")));
    g_assert_true(admits(site, "no such user"));
}

TEST(policy, blocked_groups_stop_all_but_masters_while_the_mapping_fails)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "weft-lookup",
                  "#!/bin/bash\nwhile read -r kind _; do\n"
                  "  [[ $kind = load ]] && echo ok || echo failed to connect\ndone >&0\n");
    scratch_run(scratch, "chmod +x weft-lookup");
    g_autoptr(Site) site = site_new();
    site_configure(site, "hadoop-policy.xml", PAIRS(DEFAULTS "acl.blocked", " etl"));
    site_start(site, PAIRS("hadoop.security.authorization", "true", "hadoop.security.group.mapping",
                           "Ldap", setting_name(SETTING_NM_PROGRAM_DIR), scratch_path(scratch, "."),
                           "hadoop.user.group.static.mapping.overrides", "alice="));
    g_assert_false(admits(site, "bob"));
    assert_failed(site, ERROR_UNREACHABLE, "the groups of bob cannot be looked up");
    g_assert_null(site_register_node(site, 1));
    site->user = "alice";
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    const Pb__Token *token = site_report(site, spec->app)->master_token;
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
}

TEST(policy, defaults_hold_for_each_protocol_that_has_no_setting)
{
    g_autoptr(Site) site = site_with_policy(PAIRS(DEFAULTS "acl", "nm", CLIENTS "acl", "*"));
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    const Pb__Token *token = site_report(site, spec->app)->master_token;
    g_assert_null(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    assert_failed(site, ERROR_DENIED, "ApplicationMasterProtocolPB: see " DEFAULTS "acl");
    g_assert_null(site_call(site, PORT_ADMIN, "refreshQueues", NULL));
    assert_failed(site, ERROR_DENIED, DEFAULTS "acl");
    g_assert_null(site_register_node(site, 1));
    site->user = "nm";
    site_add_node(site, 1);
}

TEST(policy, lists_hosts)
{
    const struct {
        const char *setting;
        const char *hosts;
        bool admits;
    } cases[] = {
        {CLIENTS "hosts", "10.0.0.1, localhost", true},
        {CLIENTS "hosts", "10.0.0.0/8", false},
        {CLIENTS "hosts.blocked", "10.0.0.0/8", true},
        {CLIENTS "hosts.blocked", "127.0.0.0/8", false},
        {DEFAULTS "hosts", "10.0.0.1", false},
        {DEFAULTS "hosts.blocked", "*", false},
    };
    g_autoptr(Site) site = site_with_policy(PAIRS(CLIENTS "acl", "*"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_true(refresh_to(site, PAIRS(cases[i].setting, cases[i].hosts, ADMINS "hosts", "*",
                                             ADMINS "hosts.blocked", "10.0.0.1")));
        g_assert_cmpint(admits(site, "alice"), ==, cases[i].admits);
    }
    assert_failed(site, ERROR_DENIED, "Host 127.0.0.1 is not authorized");
}

static void keep_code(const void *reply G_GNUC_UNUSED, const GError *error, void *code)
{
    *(int *)code = error != NULL ? (int)error_code(error) : ERROR_CODE_COUNT;
}

static bool still_admits(Site *site, RpcClient *client)
{
    int code = -1;
    rpc_client_call(client, "getClusterMetrics", NULL, keep_code, &code);
    while (code < 0) {
        loop_step(site->loop);
    }
    g_assert_true(code == ERROR_CODE_COUNT || code == ERROR_DENIED);
    return code != ERROR_DENIED;
}

TEST(policy, a_refresh_reaches_open_connections_or_changes_nothing)
{
    g_autoptr(Site) site = site_with_policy(PAIRS(CLIENTS "acl", "*"));
    site->user = "bob";
    g_autoptr(RpcClient) client = site_client(site, PORT_CLIENT, NULL);
    g_assert_true(still_admits(site, client));
    g_assert_false(refresh_to(site, PAIRS(CLIENTS "acl", "eve", CLIENTS "hosts.blocked", "1/99")));
    assert_failed(site, ERROR_FAILED, "would block nobody");
    g_assert_true(still_admits(site, client));
    g_assert_true(refresh_to(site, PAIRS(CLIENTS "acl.blocked", " etl")));
    g_assert_false(still_admits(site, client));
}

TEST(policy, counts_only_with_authorization)
{
    g_autoptr(Site) site = site_new();
    site_configure(site, "hadoop-policy.xml", PAIRS(CLIENTS "acl", "bob"));
    site_start(site, NULL);
    g_assert_true(admits(site, "eve"));
    g_assert_false(refresh_to(site, PAIRS(CLIENTS "acl", "bob")));
    assert_failed(site, ERROR_FAILED, "hadoop.security.authorization was false");
}

TEST(policy, what_is_unlikely_to_be_meant_is_reported)
{
    const char *const cases[][3] = {
        {CLIENTS "alc", "bob", "did you mean " CLIENTS "acl?"},
        {CLIENTS "acl", "", "a single space admits nobody"},
        {CLIENTS "acl.blocked", "alice, bob", "so bob counts as a group"},
        {CLIENTS "acl.blocked", "\n  bob,eve\n", "so bob counts as a group"},
        {CLIENTS "acl.blocked", "eve\u00a0guests", "counts as part of a name"},
        {CLIENTS "acl.blocked", "eve\tguests", "counts as part of a name"},
        {CLIENTS "acl.blocked", "\n\teve,\n\tbob\n", NULL},
        {CLIENTS "hosts.blocked", "*,10.0.0.1", "would block nobody"},
        {CLIENTS "hosts.blocked", "10.0.0.1,*", "would block nobody"},
        {CLIENTS "acl", "alice,bob staff, Domain Users", NULL},
        {CLIENTS "acl", "\n  *\n", NULL},
        {CLIENTS "hosts", "\n  10.0.0.1, 10.0.0.2\n", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Site) site = site_new();
        site_configure(site, "yarn-site.xml", PAIRS("hadoop.security.authorization", "true"));
        site_configure(site, "hadoop-policy.xml", PAIRS(cases[i][0], cases[i][1]));
        g_autoptr(Conf) conf = conf_load(site->directory, ROLE_RESOURCEMANAGER, NULL);
        g_autoptr(Findings) findings = findings_new();
        service_policy_free(service_policy_examine(conf, ROLE_RESOURCEMANAGER, findings));
        g_assert_cmpuint(findings_count(findings), ==, cases[i][2] != NULL);
        if (cases[i][2] != NULL) {
            assert_contains(findings_at(findings, 0)->text, cases[i][2]);
        }
    }
}
