#include "queueconf/queues.h"
#include "queueconf/written.h"
#include "test.h"

#define V2 "auto-queue-creation-v2."
#define MANAGED TWO "root.a.auto-create-child-queue.enabled=true;"
#define FLEXIBLE TWO "root.a." V2 "enabled=true;"

static QueueSpec *derive(const QueuePlan *plan, const QueueSpec *parent, const char *name,
                         bool is_leaf)
{
    g_autoptr(GError) error = NULL;
    QueueSpec *spec = plan->derive(plan, parent, name, is_leaf, &error);
    g_assert_no_error(error);
    return spec;
}

static void assert_not_made(const char *settings, const char *name, bool is_leaf, const char *cause)
{
    g_autoptr(QueuePlan) plan = plan_of(settings);
    g_autoptr(GError) error = NULL;
    g_assert_null(plan->derive(plan, spec_at(plan, "root.a"), name, is_leaf, &error));
    assert_contains(error->message, cause);
}

TEST(templates, a_managed_leaf_follows_its_template)
{
    g_autoptr(QueuePlan) plan = plan_of(MANAGED "root.a.leaf-queue-template.capacity=25;"
                                                "root.a.leaf-queue-template.ordering-policy=fair");
    g_autoptr(QueueSpec) leaf = derive(plan, spec_at(plan, "root.a"), "bob", true);
    g_assert_cmpstr(leaf->path, ==, "root.a.bob");
    g_assert_cmpstr(leaf->setting_prefix, ==, CAPACITY_PREFIX "root.a.leaf-queue-template.");
    assert_portion(share_of(leaf)->guarantee[RESOURCE_MEMORY], PORTION_PERCENT, 25);
    g_assert_cmpint(leaf->order, ==, ORDER_FAIR);
    g_assert_cmpfloat(leaf->user_limit_factor, ==, 1);
    g_assert_cmpint(leaf->idle_lifetime_ms, ==, 0);
}

TEST(templates, a_flexible_leaf_has_its_own_defaults)
{
    g_autoptr(QueuePlan) plan = plan_of(FLEXIBLE);
    g_autoptr(QueueSpec) leaf = derive(plan, spec_at(plan, "root.a"), "bob", true);
    assert_portion(share_of(leaf)->guarantee[RESOURCE_MEMORY], PORTION_WEIGHT, 1);
    g_assert_cmpfloat(share_of(leaf)->master_fraction, ==, 1);
    g_assert_cmpfloat(leaf->user_limit_factor, ==, -1);
    g_assert_cmpint(leaf->idle_lifetime_ms, ==, 300000);
}

TEST(templates, the_most_particular_setting_wins)
{
    g_autoptr(QueuePlan) plan =
        plan_of(FLEXIBLE "root.a." V2 "template.priority=1;root.a." V2 "leaf-template.priority=2;"
                         "root.a.vip.priority=3;root.a.*." V2 "template.priority=4;"
                         "root.*." V2 "template.priority=5");
    const QueueSpec *parent = spec_at(plan, "root.a");
    g_autoptr(QueueSpec) team = derive(plan, parent, "team", false);
    g_autoptr(QueueSpec) leaf = derive(plan, parent, "bob", true);
    g_autoptr(QueueSpec) vip = derive(plan, parent, "vip", true);
    g_autoptr(QueueSpec) member = derive(plan, team, "bob", true);
    g_assert_cmpint(team->priority, ==, 1);
    g_assert_cmpint(leaf->priority, ==, 2);
    g_assert_cmpint(vip->priority, ==, 3);
    g_assert_cmpint(member->priority, ==, 4);
}

TEST(templates, users_weights_are_inherited_and_never_from_a_template)
{
    g_autoptr(QueuePlan) plan =
        plan_of(FLEXIBLE "root.a.user-settings.ann.weight=0.5;"
                         "root.a." V2 "template.user-settings.bob.weight=0");
    g_autoptr(QueueSpec) leaf = derive(plan, spec_at(plan, "root.a"), "new", true);
    g_assert_cmpuint(leaf->user_weights->len, ==, 1);
    g_assert_cmpstr(g_array_index(leaf->user_weights, UserWeight, 0).user, ==, "ann");
}

TEST(templates, what_cannot_be_made_says_why)
{
    assert_not_made(MANAGED, "team", false, "root.a makes no parents");
    assert_not_made(MANAGED "root.a.leaf-queue-template.priority=x", "bob", true, "priority");
    assert_not_made(FLEXIBLE "root.a." V2 "template.capacity=25", "bob", true, "must be a weight");
    assert_not_made(FLEXIBLE, "", true, "from 1 to 255 bytes");
    assert_not_made(FLEXIBLE, "bob ", true, "no space at either end");
    assert_not_made(FLEXIBLE, "bob\u00A0", true, "no space at either end");
    assert_not_made(FLEXIBLE, "b\nob", true, "no control character");
}

TEST(templates, are_reported_as_written)
{
    g_autoptr(QueuePlan) plan =
        plan_of(FLEXIBLE "root.a." V2 "template.capacity=2w;root.*." V2 "template.capacity=3w;"
                         "root.*." V2 "template.priority=1;root.a." V2 "leaf-template.priority=2;"
                         "root.b.acl_application_max_priority=[user=* max_priority=0]");
    g_autoptr(GPtrArray) pairs =
        queueconf_template(plan, spec_at(plan, "root.a"), TEMPLATE_FLEXIBLE);
    const char *const expected[] = {"capacity", "2w", "priority", "1", NULL};
    g_ptr_array_add(pairs, NULL);
    g_assert_cmpstrv((char **)pairs->pdata, expected);
    g_assert_cmpstr(queueconf_priority_acl_text(plan, spec_at(plan, "root.b")), ==,
                    "[user=* max_priority=0]");
}
