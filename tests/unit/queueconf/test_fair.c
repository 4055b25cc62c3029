#include "queueconf/placement.h"
#include "queueconf/queues.h"
#include "test.h"

#define TAG(name, text) "<" name ">" text "</" name ">"
#define QUEUE(name, body) "<queue name='" name "'>" body "</queue>"
#define RULES(body) TAG("queuePlacementPolicy", body)
#define RULE(name) "<rule name='" name "'/>"
#define EXISTING(name) "<rule name='" name "' create='false'/>"
#define AROUND(name, inner) "<rule name='" name "'>" inner "</rule>"

TEST(fair, resources_in_each_notation)
{
    static const struct {
        const char *text;
        PortionKind kind;
        double memory, vcores, gpu;
    } CASES[] = {
        {"1024 mb, 2 vcores", PORTION_ABSOLUTE, 1024, 2, 0},
        {"\n 2vcores,1024.5MB ", PORTION_ABSOLUTE, 1024, 2, 0},
        {"1024 mb 2 vcores", PORTION_ABSOLUTE, 1024, 2, 0},
        {"vcores=2, gpu = 1", PORTION_ABSOLUTE, (double)RESOURCE_MAX_AMOUNT, 2, 1},
        {"75.5%", PORTION_PERCENT, 75.5, 75.5, 75.5},
        {"30% cpu, 55.0 % memory", PORTION_PERCENT, 55, 30, 0},
        {"memory-mb=50%,gpu=10%", PORTION_PERCENT, 50, 100, 10},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *file =
            g_strdup_printf(QUEUE("a", TAG("maxResources", "%s")), CASES[i].text);
        g_autoptr(QueuePlan) plan = fair_plan_of(file, "yarn.resource-types=gpu");
        const Portion *maximum = spec_at(plan, "root.a")->fair->maximum;
        assert_portion(maximum[RESOURCE_MEMORY], CASES[i].kind, CASES[i].memory);
        assert_portion(maximum[RESOURCE_VCORES], CASES[i].kind, CASES[i].vcores);
        assert_portion(maximum[RESOURCE_FIRST_CUSTOM], CASES[i].kind, CASES[i].gpu);
    }
}

TEST(fair, defaults_and_inheritance)
{
    g_autoptr(QueuePlan) plan = fair_plan_of(
        "<queueMaxAppsDefault>7</queueMaxAppsDefault>"
        "<defaultMinSharePreemptionTimeout>5</defaultMinSharePreemptionTimeout>"
        "<user name='ann'><maxRunningApps>2</maxRunningApps></user>"
        "<pool name=' a '><allowPreemptionFrom>false</allowPreemptionFrom>"
        "<maxContainerAllocation>2048 mb, 2 vcores</maxContainerAllocation>"
        "<queue name='x'><schedulingMode>FIFO</schedulingMode><maxAMShare>-1.0f</maxAMShare>"
        "<aclSubmitApps> staff</aclSubmitApps></queue></pool>",
        "");
    const QueueSpec *x = spec_at(plan, "root.a.x");
    g_assert_cmpint(x->order, ==, ORDER_FIFO);
    g_assert_cmpint(x->max_parallel_apps, ==, 7);
    g_assert_cmpstr(x->fair->running_apps_setting, ==, "queueMaxAppsDefault");
    g_assert_cmpfloat(x->fair->master_share, ==, -1);
    g_assert_cmpstr(x->fair->master_share_setting, ==, "maxAMShare of queue root.a.x");
    g_assert_cmpint(x->fair->min_share_timeout_ms, ==, 5000);
    g_assert_cmpint(x->largest_container.amount[RESOURCE_MEMORY], ==, 2048);
    g_assert_cmpstr(x->submit_acl, ==, " staff");
    g_assert_true(x->preemption_disabled && !plan->root->preemption_disabled);
    g_assert_cmpint(GPOINTER_TO_INT(g_hash_table_lookup(plan->parallel_apps_by_user, "ann")), ==,
                    2);
}

TEST(fair, a_queue_made_on_demand_takes_max_child_resources)
{
    g_autoptr(QueuePlan) plan = fair_plan_of(
        "<queue name='a' type='parent'>" TAG("maxChildResources", "10%") "</queue>", "");
    g_autoptr(QueueSpec) made = plan->derive(plan, spec_at(plan, "root.a"), "x", true, NULL);
    assert_portion(made->fair->maximum[RESOURCE_MEMORY], PORTION_PERCENT, 10);
    g_assert_cmpstr(made->fair->maximum_setting, ==, "maxChildResources of queue root.a");
    g_assert_cmpint(made->idle_lifetime_ms, ==, 10000);
}

TEST(fair, a_queue_whose_policy_cannot_be_had_is_neither_loaded_nor_made)
{
    g_autoptr(QueuePlan) plan = fair_plan_of(QUEUE("a", TAG("schedulingPolicy", "drf")), "");
    g_assert_cmpuint(plan->root->children->len, ==, 0);
    g_autoptr(GError) error = NULL;
    g_assert_null(plan->derive(plan, plan->root, "a", true, &error));
    assert_contains(error->message, "root.a is drf, but that of root is not");
}

TEST(fair, increments_delays_and_budgets)
{
    g_autoptr(QueuePlan) plan = fair_plan_of(
        "", "yarn.scheduler.minimum-allocation-mb=0;"
            "yarn.resource-types.memory-mb.increment-allocation=2Gi;"
            "yarn.scheduler.fair.locality.threshold.node=0.5;yarn.scheduler.fair.locality."
            "threshold.rack=7;"
            "yarn.scheduler.fair.assignmultiple=true;yarn.scheduler.fair.dynamic.max.assign=false;"
            "yarn.scheduler.fair.max.assign=3");
    const Resource increment = resource_of(2048, 1);
    g_assert_true(resource_equal(&plan->fair.increment, &increment));
    g_assert_cmpint(plan->fair.node_delay_ms, ==, 500);
    g_assert_cmpint(plan->fair.rack_delay_ms, ==, 1000);
    g_assert_cmpint(plan->heartbeat_budget, ==, 3);

    g_autoptr(QueuePlan) unpaced = fair_plan_of("", FAIR_PREFIX "max.assign=3");
    g_autoptr(QueuePlan) paced = fair_plan_of("", "weft.scheduler.hadoop-pacing=true");
    g_assert_cmpint(unpaced->heartbeat_budget, ==, NO_LIMIT);
    g_assert_cmpint(paced->heartbeat_budget, ==, 1);
}

TEST(fair, a_queue_that_is_declared_twice_has_the_settings_of_both)
{
    g_autoptr(QueuePlan) plan =
        fair_plan_of(QUEUE("a", TAG("weight", "2")) QUEUE("a", TAG("maxRunningApps", "3")), "");
    g_assert_cmpfloat(spec_at(plan, "root.a")->fair->weight, ==, 2);
    g_assert_cmpint(spec_at(plan, "root.a")->max_parallel_apps, ==, 3);
}

static void assert_only_finding(const char *file, Severity severity, const char *message)
{
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(QueuePlan) plan = try_fair_plan(file, "", findings, NULL);
    g_assert_cmpuint(findings_count(findings), ==, 1);
    assert_contains(findings_at(findings, 0)->text, message);
    g_assert_true((plan == NULL) == (severity == FINDING_ERROR));
}

TEST(fair, mistakes_are_refused)
{
    static const char *const CASES[][2] = {
        {"\n" QUEUE("a", "\n" TAG("weight", "heavy")), ":3: <weight>: \"heavy\" is not a number"},
        {"<queue name='a'>", "not well-formed"},
        {QUEUE("a.b", ""), "has a dot"},
        {"<queue/>", "from 1 to 255 bytes"},
        {QUEUE("root", "") QUEUE("a", ""), "beside the root queue"},
        {QUEUE("a", TAG("maxAMShare", "1") QUEUE("b", "")), "<maxAMShare>: is for a leaf"},
        {QUEUE("a", TAG("minResources", "20000")), "\"20000\" is not such as"},
        {QUEUE("a", TAG("maxResources", "4 gb, 2 vcores")), "is not such as"},
        {QUEUE("a", TAG("maxResources", "gpu=1")), "\"gpu\" is not memory-mb"},
        {QUEUE("a", TAG("maxResources", "memory-mb=5%,vcores=1")), "all with percentages"},
        {QUEUE("a", TAG("aclSubmitApps", "")), "one space stands for nobody"},
        {TAG("defaultQueueSchedulingPolicy", "fifo"), "not one of: fair, drf"},
        {RULES(RULE("user") RULE("default")), "is never reached"},
        {RULES(RULE("specified")), "the last rule must always decide"},
        {RULES(RULE("first")), "\"first\" is not one of"},
        {RULES(RULE("nestedUserQueue")), "needs a rule inside it"},
        {RULES(AROUND("nestedUserQueue", RULE("user"))), "cannot stand inside"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_only_finding(CASES[i][0], FINDING_ERROR, CASES[i][1]);
    }
}

TEST(fair, what_hadoop_passes_over_gets_a_warning)
{
    static const char *const CASES[][2] = {
        {QUEUE("a", RULES("")), "belongs directly in <allocations>"},
        {TAG("weight", "2"), "belongs in a <queue>"},
        {QUEUE("a", TAG("maxRunningApp", "2")), "did you mean <maxRunningApps>?"},
        {QUEUE("a", TAG("minResources", "5%")), "takes no percentage"},
        {QUEUE("a", TAG("minResources", "vcores=2") TAG("maxResources", "vcores=1")),
         "is less than"},
        {QUEUE("a", TAG("weight", "-1")), "counts as 0"},
        {QUEUE("a", TAG("maxChildResources", "10%")), "has no effect on the leaf root.a"},
        {RULES(""), "it has no rule"},
        {QUEUE("a", TAG("schedulingPolicy", "fifo") QUEUE("b", "")), "root.a is left out"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_only_finding(CASES[i][0], FINDING_WARNING, CASES[i][1]);
    }
}

TEST(fair, a_setting_that_needs_another_gets_a_warning)
{
    static const char *const CASES[][2] = {
        {FAIR_PREFIX "max.assign=3", "unless assignmultiple is true"},
        {FAIR_PREFIX "max.assign=3;" FAIR_PREFIX "assignmultiple=true", "dynamic.max.assign"},
        {FAIR_PREFIX "locality.threshold.node=0.5", "threshold.rack is 0 or more"},
        {FAIR_PREFIX "locality.threshold.rack=0.5", "threshold.node is 0 or more"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Findings) findings = findings_new();
        g_autoptr(QueuePlan) plan = try_fair_plan("", CASES[i][0], findings, NULL);
        g_assert_nonnull(plan);
        g_assert_cmpuint(findings_count(findings), ==, 1);
        assert_contains(findings_at(findings, 0)->text, CASES[i][1]);
    }
}

TEST(fair, a_weight_beyond_any_float_is_the_largest)
{
    g_autoptr(QueuePlan) plan = fair_plan_of(QUEUE("a", TAG("weight", "1e308")), "");
    g_assert_cmpfloat(spec_at(plan, "root.a")->fair->weight, ==, FLT_MAX);
}

/* For "ann.lee", of the groups staff and ops, in a tree of the leaf ops and the parent staff. */
static char *place(const char *rules, const char *settings, const char *asked)
{
    const ClusterConfig config = {.types = resource_types_standard(),
                                  .largest_container = resource_of(8192, 4)};
    g_autofree char *file =
        g_strconcat("<queue name='ops'/><queue name='staff' type='parent'/>", rules, NULL);
    g_autoptr(Cluster) cluster =
        cluster_new(&config, fair_plan_of(file, settings), &(ClusterListener){0}, 1);
    const Applicant applicant = {"ann.lee", (const char *[]){"staff", "ops", NULL}, "job", asked};
    g_autoptr(GError) error = NULL;
    char *queue = placement_choose_queue(cluster, &applicant, &error);
    g_assert_true((queue == NULL) == g_error_matches(error, WEFT_ERROR, ERROR_DENIED));
    return queue;
}

TEST(fair, placement)
{
    static const char *const CASES[][4] = {
        {"", "", "a.b", "root.a.b"},
        {"", "", "default", "root.ann_dot_lee"},
        {"", "", "a..b", NULL},
        {"", "", "a ", NULL},
        {"", FAIR_PREFIX "user-as-default-queue=false", "", "root.default"},
        {"", FAIR_PREFIX "allow-undeclared-pools=false", "typo", "root.default"},
        {"", FAIR_PREFIX "allow-undeclared-pools=false", "ops", "root.ops"},
        {RULES(AROUND("nestedUserQueue", RULE("primaryGroup"))), "", "ops",
         "root.staff.ann_dot_lee"},
        {RULES(AROUND("user", RULE("specified")) "<rule name='default' queue='rest'/>"), "", "ops",
         "root.rest"},
        {RULES(AROUND("nestedUserQueue", RULE("secondaryGroupExistingQueue")) RULE("reject")), "",
         "", "root.staff.ann_dot_lee"},
        {RULES(EXISTING("user") RULE("reject")), "", "", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *queue = place(CASES[i][0], CASES[i][1], CASES[i][2]);
        g_assert_cmpstr(queue, ==, CASES[i][3]);
    }
}
