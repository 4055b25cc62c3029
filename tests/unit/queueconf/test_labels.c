#include "queues.h"
#include "test.h"

#define ON "yarn.node-labels.enabled=true;"
#define FAIR_ON ON "weft.fair.node-labels.enabled=true;"
#define MERGE "weft.node-labels.merge."
#define ACCEL MERGE "accel=gpu, fpga,gpu;weft.node-labels.tags=ssd;"

static void assert_refused(const char *settings, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(try_plan(settings, NULL, &error));
    assert_contains(error->message, cause);
}

TEST(labels, merges_and_tags_reach_the_plan)
{
    g_autoptr(QueuePlan) plan =
        plan_of(TWO ON ACCEL "yarn.node-labels.exclusive-enforced-partitions=big");
    g_assert_cmpint(plan->labels.mode, ==, LABELS_ON);
    g_assert_cmpstrv(label_plan_find_merge(&plan->labels, "accel")->members,
                     ((const char *[]){"gpu", "fpga", NULL}));
    g_assert_true(g_hash_table_contains(plan->labels.tags, "ssd"));
    g_assert_true(g_hash_table_contains(plan->labels.enforced, "big"));
}

TEST(labels, a_name_has_one_meaning)
{
    assert_refused(TWO ON ACCEL MERGE "other=gpu", "other: gpu is in the merge accel already");
    assert_refused(TWO ON ACCEL MERGE "gpu=x", "gpu is in the merge accel already");
    assert_refused(TWO ON ACCEL MERGE "all=accel", "accel is a merge itself");
    assert_refused(TWO ON ACCEL MERGE "disk=ssd", "ssd is a tag already");
    assert_refused(TWO ON MERGE "x=x,y", "none of its members");
    assert_refused(TWO ON MERGE "x= , ", "merge.x: names no label");
    assert_refused(TWO ON MERGE "x=a&b", "merge.x: ");
    assert_refused(TWO ON "weft.node-labels.tags=a b", "weft.node-labels.tags: ");
    assert_refused(TWO ON "yarn.node-labels.configuration-type=delegated-centralized",
                   "Java class");
}

TEST(labels, settings_for_a_member_stop_counting)
{
    g_autoptr(QueuePlan) plan =
        plan_of(TWO ON ACCEL "root.a.accessible-node-labels.gpu.capacity=7");
    g_assert_null(queue_spec_find_share(spec_at(plan, "root.a"), "gpu"));
}

TEST(labels, a_default_needs_access_to_what_it_wants)
{
    g_autoptr(QueuePlan) plan =
        plan_of(TWO ON ACCEL "root.a.accessible-node-labels=accel;"
                             "root.a.default-node-label-expression=gpu&ssd&!big");
    g_assert_cmpstr(spec_at(plan, "root.a")->default_label, ==, "gpu&ssd&!big");
    assert_refused(TWO ON ACCEL "root.a.accessible-node-labels=gpu;"
                                "root.a.default-node-label-expression=gpu",
                   "\"gpu\" is merged into accel");
    assert_refused(TWO ON "root.a.default-node-label-expression=(gpu", "label expression '(gpu'");
}

static const char GPU_QUEUE[] =
    "<queue name='p' type='parent'><accessibleNodeLabels>gpu, big</accessibleNodeLabels>"
    "<defaultNodeLabelExpression>gpu</defaultNodeLabelExpression>"
    "<queue name='narrow'><accessibleNodeLabels>big</accessibleNodeLabels></queue></queue>";

TEST(labels, fair_queues_inherit_as_in_capacity)
{
    g_autoptr(QueuePlan) plan = fair_plan_of(GPU_QUEUE, FAIR_ON);
    g_assert_cmpstrv(plan->root->accessible_labels, ((const char *[]){"*", NULL}));
    g_assert_null(spec_at(plan, "root.p.narrow")->default_label);
    g_autoptr(QueueSpec) made = plan->derive(plan, spec_at(plan, "root.p"), "ann", true, NULL);
    g_assert_cmpstrv(made->accessible_labels, ((const char *[]){"gpu", "big", NULL}));
    g_assert_cmpstr(made->default_label, ==, "gpu");

    g_autoptr(GError) error = NULL;
    g_assert_null(try_fair_plan("<queue name='p'><accessibleNodeLabels/><queue name='c'>"
                                "<accessibleNodeLabels>x</accessibleNodeLabels></queue></queue>",
                                FAIR_ON, NULL, &error));
    assert_contains(error->message, ":1: <accessibleNodeLabels>: \"x\" is not among the labels");
}

TEST(labels, fair_ignores_them_unless_told)
{
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(QueuePlan) plan = try_fair_plan(GPU_QUEUE, ON, findings, NULL);
    g_assert_cmpint(plan->labels.mode, ==, LABELS_IGNORED);
    g_assert_null(spec_at(plan, "root.p")->default_label);
    assert_contains(findings_at(findings, 0)->text, "until weft.fair.node-labels.enabled is true");
}
