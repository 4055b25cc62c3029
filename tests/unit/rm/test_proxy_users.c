/* One user who calls on behalf of another. */
#include "rm/records.h"
#include "site.h"
#include "test.h"

#define OOZIE "hadoop.proxyuser.oozie."

static bool oozie_acts_for(Site *site, const char *user)
{
    site->real_user = "oozie";
    site->user = user;
    return site_call(site, PORT_CLIENT, "getNewApplication", NULL) != NULL;
}

static void refresh_to(Site *site, const char *const *pairs)
{
    site_configure(site, "yarn-site.xml", pairs);
    site->real_user = NULL;
    site_call(site, PORT_ADMIN, "refreshSuperUserGroupsConfiguration", NULL);
    g_assert_no_error(site->error);
}

TEST(proxy_users, are_refused_until_a_setting_admits_them)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    g_assert_false(oozie_acts_for(site, "alice"));
    assert_failed(site, ERROR_DENIED, "oozie is not allowed to impersonate alice");
    g_assert_null(site_call(site, PORT_ADMIN, "refreshQueues", NULL));
    assert_failed(site, ERROR_DENIED, OOZIE "users");

    refresh_to(site, PAIRS(OOZIE "groups", " * ", OOZIE "hosts", "*"));
    g_assert_true(oozie_acts_for(site, "alice"));
    Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    g_assert_cmpstr(site_report(site, spec->app)->user, ==, "alice");
}

TEST(proxy_users, act_only_for_the_listed_users_and_groups)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS("hadoop.user.group.static.mapping.overrides", "bob=staff,etl",
                           OOZIE "users", "ann, alice", OOZIE "groups", "etl", OOZIE "hosts", "*"));
    g_assert_true(oozie_acts_for(site, "alice"));
    g_assert_true(oozie_acts_for(site, "bob"));
    g_assert_false(oozie_acts_for(site, "etl"));
}

TEST(proxy_users, who_is_none_has_nobody_looked_up)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS(OOZIE "users", "ann", OOZIE "hosts", "*"));
    g_assert_false(oozie_acts_for(site, "root"));
    g_assert_null(groups_known(site->rm->groups, "root"));

    refresh_to(site, PAIRS(OOZIE "groups", "root", OOZIE "hosts", "127.0.0.2"));
    g_assert_false(oozie_acts_for(site, "daemon"));
    g_assert_null(groups_known(site->rm->groups, "daemon"));

    refresh_to(site, PAIRS(OOZIE "groups", "root", OOZIE "hosts", "*"));
    g_assert_true(oozie_acts_for(site, "root"));
    g_assert_false(oozie_acts_for(site, "daemon"));
}

TEST(proxy_users, call_only_from_the_listed_hosts)
{
    const struct {
        const char *hosts;
        bool admits;
    } cases[] = {
        {"127.0.0.2, 127.0.0.1", true},
        {"localhost", true},
        {"127.0.0.9/24", true},
        {"0.0.0.0/0", true},
        {"", false},
        {"127.0.0.2", false},
        {"127.0.0.2/32", false},
        {"127.0.0.1/33", false},
        {"127.0.0.2,*", false},
    };
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        refresh_to(site, PAIRS(OOZIE "users", "*", OOZIE "hosts", cases[i].hosts));
        g_assert_cmpint(oozie_acts_for(site, "alice"), ==, cases[i].admits);
    }
    assert_failed(site, ERROR_DENIED, "from IP 127.0.0.1: see " OOZIE "hosts");
}

TEST(proxy_users, the_resourcemanagers_own_setting_wins)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS("yarn.resourcemanager.proxyuser.oozie.users", "bob", OOZIE "users",
                           "alice", OOZIE "hosts", "*"));
    g_assert_true(oozie_acts_for(site, "bob"));
    g_assert_false(oozie_acts_for(site, "alice"));
}

TEST(proxy_users, a_tilde_in_a_queues_list_admits_what_one_submits)
{
    g_autoptr(Site) site = site_new();
#define ROOT "yarn.scheduler.capacity.root."
    site_configure(site, "capacity-scheduler.xml",
                   PAIRS(ROOT "queues", "default", ROOT "default.capacity", "100",
                         ROOT "acl_administer_queue", " ", ROOT "acl_submit_applications",
                         "~oozie"));
    const char *const *settings =
        PAIRS("yarn.acl.enable", "true", OOZIE "users", "*", OOZIE "hosts", "*");
    site_start_with_store(site, settings);
    g_assert_false(site_submit(site, site_new_spec(site)));
    assert_failed(site, ERROR_DENIED, "acl_submit_applications");
    site->real_user = "oozie";
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));

    site_stop(site);
    site_start_with_store(site, settings);
    const App *app =
        cluster_find_app(site->rm->cluster, (AppId){spec->app->cluster_time, spec->app->number});
    g_assert_cmpstr(app_record(app)->real_user, ==, "oozie");
}
