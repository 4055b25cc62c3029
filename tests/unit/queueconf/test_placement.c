#include "queueconf/placement.h"
#include "queueconf/queues.h"
#include "sched/report.h"
#include "test.h"

/* The leaves root.default, root.ops and root.teams.dev; root.users makes queues on demand. */
#define TREE                                                                             \
    "root.queues=default,ops,teams,users;root.default.capacity=1w;root.ops.capacity=1w;" \
    "root.teams.capacity=1w;root.teams.queues=dev;root.teams.dev.capacity=1w;"           \
    "root.users.capacity=1w;root.users.auto-queue-creation-v2.enabled=true;"
#define OVERRIDE "queue-mappings-override.enable=true;"

static Cluster *cluster_of(const char *settings)
{
    const ClusterConfig config = {
        .types = resource_types_standard(),
        .smallest_container = resource_of(1024, 1),
        .largest_container = resource_of(8192, 4),
    };
    return cluster_new(&config, plan_of(settings), &(ClusterListener){0}, 1);
}

/* For "ann.lee", of the groups staff, other and dev. `expected` may be a part of an error. */
static void assert_placed(const char *settings, const char *asked, const char *expected)
{
    g_autoptr(Cluster) cluster = cluster_of(settings);
    const Applicant applicant = {"ann.lee", (const char *[]){"staff", "other", "dev", NULL},
                                 "nightly", asked};
    g_autoptr(GError) error = NULL;
    g_autofree char *queue = placement_choose_queue(cluster, &applicant, &error);
    if (queue != NULL) {
        g_assert_cmpstr(queue, ==, expected);
    } else {
        g_assert_error(error, WEFT_ERROR, ERROR_DENIED);
        assert_contains(error->message, expected);
        g_assert_false(g_str_has_prefix(expected, "root."));
    }
}

/* `rules` has ' for ". */
static void assert_json_places(const char *rules, const char *asked, const char *expected)
{
    g_autofree char *settings = g_strdup_printf(
        TREE OVERRIDE "mapping-rule-format=json;mapping-rule-json={'rules':[%s]}", rules);
    assert_placed(g_strdelimit(settings, "'", '"'), asked, expected);
}

TEST(placement, with_no_rule_the_choice_stands)
{
    assert_placed(TREE, NULL, "default");
    assert_placed(TREE "queue-mappings=u:bob:ops", "anything", "anything");
    assert_placed(TREE "root.ops.reservable=true", "ops", "root.ops.ops-default");
}

TEST(placement, the_first_legacy_rule_that_matches_decides)
{
    assert_placed(TREE "queue-mappings=u:bob:ops,g:other:dev,u:ann.lee:ops", "", "root.teams.dev");
    assert_placed(TREE "yarn.scheduler.queue-placement-rules.app-name=nightly:ops", "", "root.ops");
    assert_placed(TREE "queue-mappings=u:%user:%primary_group,u:%user:ops", "", "root.default");
}

TEST(placement, a_named_queue_is_overridden_only_on_request)
{
    assert_placed(TREE "queue-mappings=u:%user:ops", "dev", "dev");
    assert_placed(TREE OVERRIDE "queue-mappings=u:%user:ops", "dev", "root.ops");
}

TEST(placement, variables_in_paths)
{
    assert_placed(TREE "queue-mappings=u:%user:users.%user", "", "root.users.ann_dot_lee");
    assert_placed(TREE "queue-mappings=u:%user:users.%primary_group.%application", "",
                  "root.users.staff.nightly");
    assert_placed(TREE "queue-mappings=u:%user:root.teams.%secondary_group", "", "root.teams.dev");
}

#define ANYONE "{'type':'user','matches':'*',"
#define NOT_MADE ANYONE "'policy':'user','parentQueue':'users','create':false"

TEST(placement, json_rules_fall_back_as_they_say)
{
    assert_json_places(NOT_MADE "}," ANYONE "'policy':'specified'}", "dev", "root.teams.dev");
    assert_json_places(NOT_MADE ",'fallbackResult':'placeDefault'}", "dev", "root.default");
    assert_json_places(NOT_MADE ",'fallbackResult':'reject'}", "dev", "the rule may not make it");
}

TEST(placement, json_rules_reject_and_change_the_default)
{
    assert_json_places("{'type':'group','matches':'ops','policy':'reject'},"
                       "{'type':'application','matches':'nightly','policy':'reject'}",
                       "", "rejected by a mapping rule (rule 2 of");
    assert_json_places(ANYONE "'policy':'setDefaultQueue','value':'ops'}," ANYONE
                              "'policy':'defaultQueue'}",
                       "", "root.ops");
}

TEST(placement, a_workflow_takes_the_priority_of_the_nearest_queue)
{
    g_autoptr(Cluster) cluster =
        cluster_of(TREE "workflow-priority-mappings-override.enable=true;"
                        "workflow-priority-mappings=Load:root.teams:3,load:root.ops:5");
    const QueuePlan *plan = cluster_plan(cluster);
    const char *const tags[] = {"other", "workflowid:load", NULL};
    int32_t priority = 0;
    g_assert_true(placement_workflow_priority(plan, cluster_find_queue(cluster, "dev", NULL), tags,
                                              &priority));
    g_assert_cmpint(priority, ==, 3);
    g_assert_false(placement_workflow_priority(plan, cluster_find_queue(cluster, "default", NULL),
                                               tags, &priority));
}
