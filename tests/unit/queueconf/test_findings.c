#include "queueconf/queues.h"
#include "test.h"

#define AMOUNTS "root.queues=a;root.a.capacity=[memory=4096,vcores=4];"
#define MANAGED TWO "root.a.auto-create-child-queue.enabled=true;"
#define FLEXIBLE TWO "root.a.auto-queue-creation-v2.enabled=true;"
#define JSON(rule) TWO "mapping-rule-format=json;mapping-rule-json={\"rules\":[{" rule "}]}"
#define ANYONE "\"type\":\"user\",\"matches\":\"*\","

typedef struct {
    const char *settings;
    const char *message;
} Case;

static void assert_refused(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(QueuePlan) plan = try_plan(cases[i].settings, NULL, &error);
        assert_contains(plan == NULL ? error->message : "(accepted)", cases[i].message);
    }
}

static char *remarks_on(const char *settings)
{
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(QueuePlan) plan = try_plan(settings, findings, &error);
    g_assert_nonnull(plan);
    g_assert_no_error(error);
    g_assert_nonnull(plan);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < findings_count(findings); i++) {
        g_string_append_printf(text, "%s\n", findings_at(findings, i)->message);
    }
    return g_string_free(text, FALSE);
}

static void assert_warned(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *remarks = remarks_on(cases[i].settings);
        assert_contains(remarks, cases[i].message);
    }
}

TEST(refused, trees)
{
    static const Case CASES[] = {
        {"root.queues= ", "at least one child"},
        {TWO "root.queues=a,b,a", "root.a is listed twice"},
        {TWO "root.queues=a,b,c\033", "no control character"},
        {NESTED "root.a.reservable=true", "only a leaf can be reservable"},
        {NESTED "root.a.state=STOPPED;root.a.x.state=RUNNING", "the parent, root.a, is STOPPED"},
        {TWO "root.a.state=DRAINING", "not one of: RUNNING, STOPPED"},
        {NESTED "root.a.ordering-policy=fair", "not for root.a, which is a parent"},
        {TWO "root.a.ordering-policy=utilization", "not for root.a, which is a leaf"},
    };
    assert_refused(CASES, G_N_ELEMENTS(CASES));
}

TEST(refused, capacities)
{
    static const Case CASES[] = {
        {TWO "root.b.capacity=65", "add up to 105, not to 100 (a 40, b 65)"},
        {TWO "root.b.capacity=59.9", "add up to 99.9"},
        {TWO "root.b.capacity=60%", "\"60%\" is not a percentage such as 25"},
        {TWO "root.b.capacity=101", "not a percentage from 0 to 100"},
        {TWO "root.b.capacity=1w", "that of root.a is a percentage"},
        {MIXED_MODE TWO "root.b.capacity=10001w", "not a weight from 0 to 10000"},
        {TWO "root.b.maximum-capacity=2w", "a maximum cannot be a weight"},
        {NESTED "root.a.capacity=0;root.b.capacity=100", "root.a has none"},
        {NESTED "root.a.x.capacity=0;root.a.y.capacity=0", "add up to 0"},
        {TWO "root.a.accessible-node-labels.gpu.capacity=50", "for the label gpu add up to 50"},
        {AMOUNTS "root.a.capacity=[]", "\"[]\" is not a percentage"},
        {AMOUNTS "root.a.capacity=[memory]", "not of the form TYPE=AMOUNT"},
        {AMOUNTS "root.a.maximum-capacity=[memory=2048,vcores=4]", "the queue's maximum"},
        {AMOUNTS "root.a.queues=x;root.a.x.capacity=100", "all have capacities in amounts"},
        {AMOUNTS "root.a.queues=x;root.a.x.capacity=[memory=8Gi,vcores=1]", "root.a has only"},
        {MANAGED "root.a.leaf-queue-template.capacity=200", "template.capacity: 200 is not"},
        {MANAGED "root.a.leaf-queue-template.capacity=[memory=1024]", "that of root.a is not"},
    };
    assert_refused(CASES, G_N_ELEMENTS(CASES));
}

TEST(refused, limits)
{
    static const Case CASES[] = {
        {TWO "root.a.maximum-allocation-mb=9000", "the cluster's largest container has, 8192"},
        {TWO "root.a.maximum-allocation=4096", "not of the form TYPE=AMOUNT"},
        {TWO "root.a.maximum-allocation=memory=4GB", "alone or with M or G"},
        {TWO "root.a.maximum-allocation=disk=1", "does not list \"disk\""},
        {TWO "root.a.maximum-application-lifetime=5;root.a.default-application-lifetime=6",
         "6 seconds is more than"},
        {TWO "root.a.minimum-user-limit-percent=50;root.user-settings.bob.weight=3",
         "the weight of bob, 3"},
        {TWO "root.a.acl_application_max_priority=[user=bob max_priority=x]", "not a priority"},
        {TWO "root.a.acl_application_max_priority=[usr=bob max_priority=1]", "is not user, group"},
        {TWO "root.a.acl_application_max_priority=[user=bob]", "needs max_priority"},
        {NESTED "root.a.accessible-node-labels=gpu;root.a.x.accessible-node-labels=ssd",
         "\"ssd\" is not among the labels of the parent"},
        {TWO "root.a.accessible-node-labels=gpu;root.a.default-node-label-expression=ssd",
         "the default label \"ssd\""},
    };
    assert_refused(CASES, G_N_ELEMENTS(CASES));
}

TEST(refused, mapping_rules)
{
    static const Case CASES[] = {
        {TWO "queue-mappings=u:bob", "not of the form u:USER:QUEUE"},
        {TWO "queue-mappings=x:bob:a", "neither u: nor g:"},
        {TWO "queue-mappings=u:bob:c", "\"u:bob:c\": there is no queue c"},
        {TWO "queue-mappings=u:%user:a.%user", "root.a is a leaf"},
        {NESTED "queue-mappings=u:bob:a", "root.a is not a leaf"},
        {NESTED "root.b.queues=x;root.b.x.capacity=100;queue-mappings=u:bob:x", "several queues"},
        {TWO "yarn.scheduler.queue-placement-rules=com.example.Rule", "is not supported"},
        {TWO "workflow-priority-mappings=w:root.a:high", "\"high\" is not a priority"},
        {JSON("\n,"), "line 2 of the JSON"},
        {JSON(ANYONE "\"policy\":\"first\""), "rule 1: \"policy\" is \"first\""},
        {JSON(ANYONE "\"policy\":\"custom\""), "\"customPlacement\" is missing"},
        {JSON(ANYONE "\"policy\":\"user\",\"create\":1"), "must be true or false"},
        {JSON("\"type\":\"group\",\"matches\":\"*\",\"policy\":\"user\""), "not groups"},
        {TWO "mapping-rule-format=json;mapping-rule-json=[]", "not of the form {\"rules\""},
        {JSON(ANYONE "\"policy\":7"), "\"policy\" must be a string"},
        {TWO "mapping-rule-format=json;mapping-rule-json-file=/absent",
         "/absent: cannot be opened"},
    };
    assert_refused(CASES, G_N_ELEMENTS(CASES));
}

TEST(refused, every_error_is_reported_and_none_twice)
{
    g_autoptr(Findings) findings = findings_new();
    g_assert_null(try_plan(NESTED "root.a.x.capacity=half;root.b.state=on;root.a.y.priority=high",
                           findings, NULL));
    g_assert_cmpuint(findings_error_count(findings), ==, 3);
}

TEST(warned, settings_with_no_effect)
{
    static const Case CASES[] = {
        {TWO "root.a.maximum-capactiy=50", "mean " CAPACITY_PREFIX "root.a.maximum-capacity?"},
        {TWO "maximum-aplications=5", "mean " CAPACITY_PREFIX "maximum-applications?"},
        {TWO "a.user-limit-factor=2", "mean " CAPACITY_PREFIX "root.a.user-limit-factor?"},
        {TWO "root.c.capacity=5", "there is no queue root.c"},
        {"root.queues=sales;root.sales.capacity=100;root.Sales.state=STOPPED", "mean root.sales?"},
        {NESTED "root.a.user-limit-factor=2", "no effect on the parent root.a"},
        {TWO "root.a.acl_submit_jobs=bob", "Weft ignores this setting"},
        {TWO "root.a.leaf-queue-template.capacity=5", "no queue that is made under root.a"},
        {FLEXIBLE "root.a.auto-queue-creation-v2.templte.priority=1", "v2.template.priority?"},
        {FLEXIBLE "root.a.auto-queue-creation-v2.template.user-settings.bob.weight=0.5",
         "no queue that is made under root.a"},
        {TWO "root.a.maximum-capacity=[memory=50%,vcores=50%]", "ignored: percentages"},
        {TWO "root.a.maximum-capacity=[memory=4096,vcores=2]", "amounts are ignored"},
        {AMOUNTS "root.a.capacity=[memory=4096,gpu=1]", "\"gpu\" is ignored"},
        {JSON(ANYONE "\"policy\":\"user\",\"parent\":\"a\""), "the field \"parent\" is ignored"},
        {TWO "mapping-rule-format=json", "there are no rules"},
        {AMOUNTS "root.a.maximum-capacity=50", "a percentage is ignored"},
        {JSON(ANYONE "\"policy\":\"user\"") ";queue-mappings=u:bob:a", "format is json"},
    };
    assert_warned(CASES, G_N_ELEMENTS(CASES));
}

TEST(warned, limits_that_will_surprise)
{
    static const Case CASES[] = {
        {NESTED, "root.a.x.user-limit-factor: at 1, one user gets at most 20% of the cluster"},
        {TWO "root.b.maximum-capacity=50", "less than its guarantee, 60%"},
        {TWO "maximum-applications=2", "room for no application"},
        {TWO "root.a.maximum-am-resource-percent=20", "20 is out of range, and counts as 1"},
        {TWO "root.a.maximum-allocation-mb=-5", "may have only 0 memory-mb"},
        {TWO "root.a.acl_submit_applications=bob", "because yarn.acl.enable is false"},
        {TWO "yarn.acl.enable=true;root.a.acl_submit_applications=bob", "that of root is \"*\""},
        {DOMINANT AMOUNTS "root.a.capacity=[memory=1024];root.a.maximum-capacity=[memory=4096]",
         "allows no vcores at all"},
    };
    assert_warned(CASES, G_N_ELEMENTS(CASES));
}

TEST(warned, templates_that_will_fail)
{
    static const Case CASES[] = {
        {MANAGED "root.a.leaf-queue-template.priority=high", "making a queue from this will fail"},
        {FLEXIBLE "root.a.auto-queue-creation-v2.template.capacity=25", "must be a weight"},
        {NESTED "root.a.auto-queue-creation-v2.enabled=true", "capacities are not weights"},
    };
    assert_warned(CASES, G_N_ELEMENTS(CASES));
}

TEST(warned, of_nothing_in_a_sound_file)
{
    static const char *const SOUND[] = {
        "",
        "user-limit-factor=-1;" NESTED "root.a.maximum-capacity=80;queue-mappings=g:ops:x",
        "user-limit-factor=3;root.queues=a,b,c;root.a.capacity=33.334;root.b.capacity=33.333;"
        "root.c.capacity=33.333;user-limit-factor=4",
        "user-limit-factor=-1;" FLEXIBLE "root.a.later.capacity=2w;"
        "root.*.auto-queue-creation-v2.template.capacity=2w;queue-mappings=u:%user:a.%user",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(SOUND); i++) {
        g_autofree char *remarks = remarks_on(SOUND[i]);
        g_assert_cmpstr(remarks, ==, "");
    }
}
