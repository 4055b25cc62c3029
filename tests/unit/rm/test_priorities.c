/* Who may use which priority in a queue. */
#include "site.h"
#include "test.h"

#define ROOT "yarn.scheduler.capacity.root."

static Site *site_with_acls(const char *are_enabled)
{
    Site *site = site_new();
    site_configure(site, "capacity-scheduler.xml",
                   PAIRS(ROOT "queues", "default", ROOT "default.capacity", "100",
                         ROOT "default.acl_application_max_priority",
                         "[group=leads max_priority=8 default_priority=6]"
                         "[user=alice,lena max_priority=3 default_priority=2]"));
    site_start(site,
               PAIRS("yarn.acl.enable", are_enabled, "yarn.cluster.max-application-priority", "10",
                     "hadoop.user.group.static.mapping.overrides", "lena=leads;alice=;mallory=;"));
    return site;
}

/* `priority` may be NULL. */
static const Pb__AppReport *submit_at(Site *site, Pb__Priority *priority)
{
    Pb__AppSpec *spec = site_new_spec(site);
    spec->priority = priority;
    return site_submit(site, spec) ? site_report(site, spec->app) : NULL;
}

static Pb__Priority *at(Site *site, int32_t priority)
{
    return priority_to_proto(site->arena, priority);
}

TEST(priorities, the_highest_entry_that_names_a_user_gives_the_default_and_the_limit)
{
    g_autoptr(Site) site = site_with_acls("true");
    g_assert_cmpint(submit_at(site, NULL)->priority->value, ==, 2);
    g_assert_cmpint(submit_at(site, at(site, 3))->priority->value, ==, 3);
    g_assert_null(submit_at(site, at(site, 4)));
    assert_contains(site->error->message, "root.default.acl_application_max_priority");

    site->user = "lena";
    g_assert_cmpint(submit_at(site, NULL)->priority->value, ==, 6);
    g_assert_cmpint(submit_at(site, at(site, 8))->priority->value, ==, 8);
    g_assert_null(submit_at(site, at(site, 9)));

    site->user = "mallory";
    g_assert_null(submit_at(site, NULL));
    assert_contains(site->error->message, "mallory does not have permission to use priority 0");
}

TEST(priorities, a_change_has_the_same_limit)
{
    g_autoptr(Site) site = site_with_acls("true");
    Pb__PriorityRequest *request = proto_new(site->arena, priority_request);
    request->app = submit_at(site, NULL)->id;
    request->priority = at(site, 4);
    g_assert_null(site_call(site, PORT_CLIENT, "updateApplicationPriority", request));
    assert_contains(site->error->message, "alice does not have permission to use priority 4");
    g_assert_cmpint(site_report(site, request->app)->priority->value, ==, 2);
    request->priority = at(site, 3);
    g_assert_nonnull(site_call(site, PORT_CLIENT, "updateApplicationPriority", request));
    g_assert_cmpint(site_report(site, request->app)->priority->value, ==, 3);
}

TEST(priorities, the_lists_do_nothing_while_acls_are_off)
{
    g_autoptr(Site) site = site_with_acls("false");
    g_assert_cmpint(submit_at(site, NULL)->priority->value, ==, 0);
    g_assert_cmpint(submit_at(site, at(site, 9))->priority->value, ==, 9);
}
