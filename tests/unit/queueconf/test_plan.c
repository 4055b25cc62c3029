#include "queueconf/queues.h"
#include "test.h"

TEST(plan, with_no_file_there_is_one_queue)
{
    g_autoptr(QueuePlan) plan = plan_of("");
    const QueueSpec *queue = spec_at(plan, "root.default");
    g_assert_true(queue->is_leaf);
    assert_portion(share_of(queue)->guarantee[RESOURCE_MEMORY], PORTION_PERCENT, 100);
    g_assert_cmpfloat(share_of(queue)->master_fraction, ==, 0.1);
    g_assert_cmpfloat(queue->user_limit_factor, ==, 1);
    g_assert_cmpstr(plan->root->submit_acl, ==, "*");
    g_assert_cmpstr(queue->submit_acl, ==, " ");
    g_assert_false(plan->counts_every_type);
}

TEST(plan, capacities_in_each_notation)
{
    g_autoptr(QueuePlan) plan = plan_of(
        MIXED_MODE "yarn.resource-types=gpu;root.queues=a,b,c;root.a.capacity=12.5;"
                   "root.a.maximum-capacity=-1;root.b.capacity=3w;root.b.maximum-capacity=80;"
                   "root.c.capacity=[memory=4Gi, vcores=50%, gpu=2w];"
                   "root.c.maximum-capacity=[memory-mb=8192,vcores=90%]");
    const ShareSpec *a = share_of(spec_at(plan, "root.a"));
    assert_portion(a->guarantee[RESOURCE_VCORES], PORTION_PERCENT, 12.5);
    assert_portion(a->maximum[RESOURCE_MEMORY], PORTION_PERCENT, 100);
    const ShareSpec *b = share_of(spec_at(plan, "root.b"));
    assert_portion(b->guarantee[RESOURCE_FIRST_CUSTOM], PORTION_WEIGHT, 3);
    assert_portion(b->maximum[RESOURCE_MEMORY], PORTION_PERCENT, 80);
    const ShareSpec *c = share_of(spec_at(plan, "root.c"));
    assert_portion(c->guarantee[RESOURCE_MEMORY], PORTION_ABSOLUTE, 4096);
    assert_portion(c->guarantee[RESOURCE_VCORES], PORTION_PERCENT, 50);
    assert_portion(c->guarantee[RESOURCE_FIRST_CUSTOM], PORTION_WEIGHT, 2);
    assert_portion(c->maximum[RESOURCE_MEMORY], PORTION_ABSOLUTE, 8192);
    assert_portion(c->maximum[RESOURCE_VCORES], PORTION_PERCENT, 90);
}

TEST(plan, a_guarantee_of_no_amounts_still_takes_a_maximum_in_amounts)
{
    g_autoptr(QueuePlan) plan = plan_of(
        "root.queues=a,b;root.a.capacity=[memory=4096,vcores=4];"
        "root.b.capacity=[memory=0,vcores=0];root.b.maximum-capacity=[memory=2048,vcores=2]");
    assert_portion(share_of(spec_at(plan, "root.b"))->maximum[RESOURCE_MEMORY], PORTION_ABSOLUTE,
                   2048);
}

TEST(plan, each_label_has_its_own_share)
{
    g_autoptr(QueuePlan) plan =
        plan_of(NESTED "root.a.accessible-node-labels=gpu;root.a.default-node-label-expression=gpu;"
                       "root.b.accessible-node-labels= ;root.b.maximum-am-resource-percent=0.3;"
                       "root.a.accessible-node-labels.gpu.capacity=100;"
                       "root.a.x.accessible-node-labels.gpu.capacity=100;"
                       "root.a.x.maximum-am-resource-percent=0.5");
    const QueueSpec *x = spec_at(plan, "root.a.x");
    const ShareSpec *share = queue_spec_find_share(x, "gpu");
    assert_portion(share->guarantee[RESOURCE_MEMORY], PORTION_PERCENT, 100);
    g_assert_cmpfloat(share->master_fraction, ==, 0.5);
    g_assert_cmpstr(x->accessible_labels[0], ==, "gpu");
    g_assert_cmpstr(x->default_label, ==, "gpu");
    g_assert_null(queue_spec_find_share(spec_at(plan, "root.b"), "gpu"));
    g_assert_null(spec_at(plan, "root.b")->accessible_labels[0]);
}

TEST(plan, children_inherit_some_settings)
{
    g_autoptr(QueuePlan) plan = plan_of(
        NESTED "yarn.resourcemanager.scheduler.monitor.enable=true;root.a.disable_preemption=true;"
               "root.ordering-policy=priority-utilization;root.a.state=stopped;"
               "root.a.maximum-allocation-mb=2048;root.a.x.maximum-allocation-vcores=2;"
               "root.maximum-application-lifetime=100;root.a.default-application-lifetime=60;"
               "root.a.y.maximum-application-lifetime=30;root.user-settings.first.last.weight=0.5");
    const QueueSpec *x = spec_at(plan, "root.a.x");
    const QueueSpec *b = spec_at(plan, "root.b");
    g_assert_cmpint(spec_at(plan, "root.a")->order, ==, ORDER_QUEUE_PRIORITY);
    g_assert_true(x->stopped && !b->stopped);
    g_assert_true(x->preemption_disabled && !b->preemption_disabled);
    const Resource largest = resource_of(2048, 2);
    g_assert_true(resource_equal(&x->largest_container, &largest));
    g_assert_cmpint(x->default_lifetime_s, ==, 60);
    g_assert_cmpint(spec_at(plan, "root.a.y")->default_lifetime_s, ==, 30);
    g_assert_cmpint(b->default_lifetime_s, ==, 100);
    g_assert_cmpstr(g_array_index(x->user_weights, UserWeight, 0).user, ==, "first.last");
}

TEST(plan, limits_on_users_come_from_the_cluster_and_not_the_parent)
{
    g_autoptr(QueuePlan) plan =
        plan_of(NESTED "user-limit-factor=3;root.a.user-limit-factor=7;root.b.user-limit-factor=-1;"
                       "global-queue-max-application=50;root.b.maximum-applications=5;"
                       "user.max-parallel-apps=4;user.bob.max-parallel-apps=9");
    g_assert_cmpfloat(spec_at(plan, "root.a.x")->user_limit_factor, ==, 3);
    g_assert_cmpfloat(spec_at(plan, "root.b")->user_limit_factor, ==, -1);
    g_assert_cmpint(spec_at(plan, "root.a.x")->max_apps, ==, 50);
    g_assert_cmpint(spec_at(plan, "root.b")->max_apps, ==, 5);
    g_assert_cmpint(plan->user_parallel_apps, ==, 4);
    g_assert_cmpint(GPOINTER_TO_INT(g_hash_table_lookup(plan->parallel_apps_by_user, "bob")), ==,
                    9);
}

TEST(plan, the_largest_container_as_a_list)
{
    g_autoptr(QueuePlan) plan = plan_of(TWO "root.a.maximum-allocation=memory=2G, vcores=3");
    const Resource largest = resource_of(2048, 3);
    g_assert_true(resource_equal(&spec_at(plan, "root.a")->largest_container, &largest));
}

TEST(plan, orders_of_a_leaf)
{
    g_autoptr(QueuePlan) plan =
        plan_of(NESTED "root.a.x.ordering-policy=fair;root.a.y.ordering-policy=fair;"
                       "root.a.y.ordering-policy.fair.enable-size-based-weight=true");
    g_assert_cmpint(spec_at(plan, "root.a.x")->order, ==, ORDER_FAIR);
    g_assert_cmpint(spec_at(plan, "root.a.y")->order, ==, ORDER_FAIR_BY_SIZE);
    g_assert_cmpint(spec_at(plan, "root.b")->order, ==, ORDER_FIFO);
}

TEST(plan, priority_acls_are_sorted_and_capped)
{
    g_autoptr(QueuePlan) plan =
        plan_of(TWO "yarn.cluster.max-application-priority=5;root.a.acl_application_max_priority="
                    "[user=ann,bob group=ops max_priority=9 default_priority=2]\n"
                    "[group=dev max_priority=1]");
    const GArray *acls = spec_at(plan, "root.a")->priority_acls;
    g_assert_cmpuint(acls->len, ==, 2);
    g_assert_cmpstr(g_array_index(acls, PriorityAcl, 0).acl, ==, " dev");
    const PriorityAcl *last = &g_array_index(acls, PriorityAcl, 1);
    g_assert_cmpstr(last->acl, ==, "ann,bob ops");
    g_assert_cmpint(last->max_priority, ==, 5);
    g_assert_cmpint(last->default_priority, ==, 2);
}

TEST(plan, a_reservable_queue_has_one_child)
{
    g_autoptr(QueuePlan) plan = plan_of(TWO "root.a.reservable=true;root.a.user-limit-factor=2");
    const QueueSpec *child = spec_at(plan, "root.a.a-default");
    g_assert_false(spec_at(plan, "root.a")->is_leaf);
    assert_portion(share_of(child)->guarantee[RESOURCE_MEMORY], PORTION_PERCENT, 100);
    g_assert_cmpfloat(share_of(child)->master_fraction, ==, 1);
    g_assert_cmpfloat(child->user_limit_factor, ==, 2);
}

TEST(plan, only_a_chosen_cap_per_heartbeat_counts)
{
    static const struct {
        const char *settings;
        int32_t all;
        int32_t off_switch;
    } CASES[] = {
        {"per-node-heartbeat.maximum-container-assignments=100", NO_LIMIT, NO_LIMIT},
        {"per-node-heartbeat.maximum-container-assignments=5", 5, NO_LIMIT},
        {"per-node-heartbeat.maximum-offswitch-assignments=3", NO_LIMIT, 3},
        {"per-node-heartbeat.multiple-assignments-enabled=false", 1, NO_LIMIT},
        {"weft.scheduler.hadoop-pacing=true", 100, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(QueuePlan) plan = plan_of(CASES[i].settings);
        g_assert_cmpint(plan->heartbeat_budget, ==, CASES[i].all);
        g_assert_cmpint(plan->off_switch_budget, ==, CASES[i].off_switch);
    }
}

TEST(plan, a_queue_can_be_stopped_and_removed_at_once)
{
    g_autoptr(QueuePlan) plan = plan_of(TWO "root.gone.state=STOPPED");
    g_assert_true(g_hash_table_contains(plan->stopped_paths, "root.gone"));
}

static QueuePlan *try_chain(int depth, GError **error)
{
    g_autoptr(GString) settings = g_string_new(NULL);
    g_autoptr(GString) path = g_string_new("root");
    for (int level = 1; level < depth; level++) {
        g_string_append_printf(settings, "%s.queues=q;%s.q.capacity=100;", path->str, path->str);
        g_string_append(path, ".q");
    }
    return try_plan(settings->str, NULL, error);
}

TEST(plan, the_depth_has_a_limit)
{
    g_autoptr(QueuePlan) plan = try_chain(QUEUE_MAX_DEPTH, NULL);
    g_assert_nonnull(plan);
    g_autoptr(GError) error = NULL;
    g_assert_null(try_chain(QUEUE_MAX_DEPTH + 1, &error));
    assert_contains(error->message, "nested more than 64 deep");
}

TEST(plan, the_number_of_queues_has_a_limit)
{
    g_autoptr(GString) settings = g_string_new("root.queues=");
    for (int i = 0; i < QUEUE_MAX_COUNT; i++) {
        g_string_append_printf(settings, "q%d,", i);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(try_plan(settings->str, NULL, &error));
    g_assert_true(g_str_has_suffix(error->message, "there are more than 100000 queues"));
}
