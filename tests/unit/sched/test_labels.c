#include "sched/rig.h"

#define LABELS_ON "yarn.node-labels.enabled=true maximum-am-resource-percent=1 "
#define TWO_QUEUES LABELS_ON "root.queues=a,b root.a.capacity=50 root.b.capacity=50 "
#define SHARES(label, of_a, of_b)                                 \
    "root.accessible-node-labels." label ".capacity=100 "         \
    "root.a.accessible-node-labels." label ".capacity=" #of_a " " \
    "root.b.accessible-node-labels." label ".capacity=" #of_b " "
#define NO_USER_LIMIT "root.a.user-limit-factor=-1 root.b.user-limit-factor=-1 "

static Rig *labelled_rig(const char *settings)
{
    static const NodeLabel LABELS[] = {
        {"gpu", true}, {"fpga", true}, {"ssd", true}, {"lent", false}};
    Rig *rig = rig_new(settings);
    cluster_add_labels(rig->cluster, LABELS, G_N_ELEMENTS(LABELS), rig->now);
    return rig;
}

static Node *node_with(Rig *rig, const char *labels)
{
    Node *node = rig_node(rig, 4096, 4);
    rig_label(rig, node, labels);
    return node;
}

static bool ask_with(Rig *rig, App *app, int32_t priority, int32_t count, const char *label)
{
    const AskLine line = {priority, 0, "*", resource_of(1024, 1), count, true, label};
    return rig_call(rig, app, &(MasterCall){.asks = &line, .ask_count = 1});
}

TEST(labels, a_partition_within_the_guarantee_goes_before_one_beyond_it)
{
    g_autoptr(Rig) rig =
        labelled_rig(TWO_QUEUES NO_USER_LIMIT SHARES("gpu", 25, 75) SHARES("fpga", 75, 25));
    Node *gpu = node_with(rig, "gpu");
    Node *fpga = node_with(rig, "fpga");
    App *app = rig_app(rig, .queue = "a");
    ask_with(rig, app, 1, 4, "gpu|fpga");
    g_assert_cmpint(rig_count_on(app, gpu), ==, 1);
    g_assert_cmpint(rig_count_on(app, fpga), ==, 3);
    g_assert_cmpint(memory_of(fake_master(app)->headroom), ==, 2048); /* one more in each */
}

TEST(labels, a_tag_narrows_the_partition_that_the_ask_would_have_without_it)
{
    g_autoptr(Rig) rig =
        labelled_rig(TWO_QUEUES SHARES("gpu", 100, 0) "weft.node-labels.tags=ssd "
                                                      "root.a.default-node-label-expression=gpu");
    Node *plain = node_with(rig, "ssd");
    Node *fast = node_with(rig, "gpu&ssd");
    node_with(rig, "gpu");
    App *a = rig_app(rig, .queue = "a");
    App *b = rig_app(rig, .queue = "b");
    ask_with(rig, a, 1, 2, "ssd");
    ask_with(rig, b, 1, 2, "ssd");
    g_assert_cmpint(rig_count_on(a, fast), ==, 2);
    g_assert_cmpint(rig_count_on(b, plain), ==, 2);
}

TEST(labels, an_ask_waits_for_a_matching_node_and_follows_it_into_its_partition)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES SHARES("gpu", 100, 0) SHARES("ssd", 100, 0));
    Node *node = node_with(rig, "gpu");
    App *app = rig_app(rig, .queue = "a");
    ask_with(rig, app, 1, 1, "gpu&ssd");
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_MATCHING_NODE);
    assert_contains(rig_wait(rig, app)->text, "gpu&ssd");
    rig_label(rig, node, "ssd&gpu");
    g_assert_cmpint(app->container_count, ==, 1);
    g_assert_cmpstr(node->partition, ==, "ssd");
}

TEST(labels, a_reason_covers_each_partition_and_names_its_own_settings)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES NO_USER_LIMIT SHARES(
        "gpu", 25, 75) "root.a.accessible-node-labels.gpu.maximum-capacity=25");
    node_with(rig, "gpu");
    node_with(rig, "fpga");
    App *app = rig_app(rig, .queue = "a");
    ask_with(rig, app, 1, 2, "gpu|fpga");
    const char *text = rig_wait(rig, app)->text;
    assert_contains(text, "In partition gpu: Queue root.a holds 1024 MB");
    assert_contains(text, "root.a.accessible-node-labels.gpu.maximum-capacity");
    assert_contains(text,
                    "In partition fpga: Queue root.a may ask for the partition, but has no share");
    assert_contains(text, "root.a.accessible-node-labels.fpga.capacity");
}

TEST(labels, a_reservation_in_one_partition_gives_way_to_room_in_another)
{
    g_autoptr(Rig) rig =
        labelled_rig(TWO_QUEUES NO_USER_LIMIT SHARES("gpu", 50, 50) SHARES("fpga", 50, 50));
    node_with(rig, "gpu");
    App *small = rig_app(rig, .queue = "b");
    App *large = rig_app(rig, .queue = "a");
    ask_with(rig, small, 1, 3, "gpu");
    const AskLine line = {1, 0, "*", resource_of(4096, 1), 1, true, "gpu|fpga"};
    rig_call(rig, large, &(MasterCall){.asks = &line, .ask_count = 1});
    ask_with(rig, small, 1, 1, "gpu");
    g_assert_cmpint(large->reserved_count, ==, 1);
    node_with(rig, "fpga");
    g_assert_cmpint(large->container_count, ==, 1);
    g_assert_cmpint(small->container_count, ==, 4);
}

TEST(labels, only_an_ask_with_no_expression_borrows_and_only_when_it_must)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES NO_USER_LIMIT);
    Node *lent = node_with(rig, "lent");
    App *app = rig_app(rig, .queue = "a", .master_mb = 1024);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_MATCHING_NODE);
    node_with(rig, "");
    rig_round(rig);
    ask_with(rig, app, 1, 3, NULL);
    ask_with(rig, app, 2, 1, "<DEFAULT_PARTITION>");
    g_assert_cmpint(rig_count_on(app, lent), ==, 0);
    ask_with(rig, app, 3, 2, NULL);
    g_assert_cmpint(rig_count_on(app, lent), ==, 2);
}

TEST(labels, removing_a_label_takes_its_work_and_its_master_to_the_default_partition)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES SHARES("gpu", 100, 0));
    node_with(rig, "gpu");
    App *app = rig_app(rig, .queue = "a", .master_mb = 1024, .label = "gpu");
    ask_with(rig, app, 1, 9, NULL);
    cluster_remove_labels(rig->cluster, (const char *[]){"gpu", NULL}, rig->now);
    rig_audit(rig);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->used), ==, 4096);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->masters), ==, 1024);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_MATCHING_NODE);
}

TEST(labels, a_merge_and_a_label_cannot_share_a_name)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES "weft.node-labels.merge.accel=gpu,fpga");
    g_assert_false(cluster_check_new_labels(rig->cluster, &(NodeLabel){"accel", true}, 1, NULL));
    g_assert_false(cluster_check_label_removal(rig->cluster, (const char *[]){"gpu", NULL}, NULL));
    g_assert_false(rig_refresh(rig, "weft.node-labels.merge.ssd=lent"));
    assert_contains(rig->error->message, "ssd is a label already");
}

TEST(labels, under_fair_they_cut_nothing_until_they_are_switched_on)
{
    g_autoptr(Rig) rig = labelled_rig("yarn.node-labels.enabled=true fair.root.queues=a");
    node_with(rig, "gpu");
    App *app = rig_app(rig, .queue = "a");
    g_assert_false(ask_with(rig, app, 1, 1, "gpu"));
    assert_contains(rig->error->message, "weft.fair.node-labels.enabled");
    ask_with(rig, app, 1, 1, NULL);
    g_assert_true(rig_refresh(rig, "weft.fair.node-labels.enabled=true"));
    ask_with(rig, app, 1, 1, NULL);
    ask_with(rig, app, 2, 2, "gpu");
    g_assert_cmpint(app->container_count, ==, 3);
    g_assert_cmpint(memory_of(rig_share(rig, "a")->used), ==, 0);
}

TEST(labels, an_ask_follows_its_applications_label_when_that_becomes_a_tag_and_back)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES NO_USER_LIMIT SHARES("ssd", 100, 0));
    App *app = rig_app(rig, .queue = "a", .label = "ssd");
    ask_with(rig, app, 1, 1, "ssd");
    g_assert_true(rig_refresh(rig, "weft.node-labels.tags=ssd"));
    node_with(rig, "ssd");
    g_assert_cmpint(app->container_count, ==, 1);

    ask_with(rig, app, 2, 4, "!gpu");
    g_assert_cmpint(app->container_count, ==, 4);
    g_assert_true(rig_refresh(rig, "weft.node-labels.tags="));
    Node *plain = node_with(rig, "");
    Node *fast = node_with(rig, "ssd");
    g_assert_cmpint(rig_count_on(app, plain), ==, 0);
    g_assert_cmpint(rig_count_on(app, fast), ==, 1);
}

TEST(labels, a_master_does_not_avoid_the_only_node_that_its_expression_selects)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES "weft.node-labels.tags=ssd");
    for (int i = 0; i < 9; i++) {
        node_with(rig, "");
    }
    Node *only = node_with(rig, "ssd");
    App *app = rig_app(rig, .queue = "a", .master_mb = 1024, .label = "ssd", .attempts = 2);
    rig_finish(rig, rig_master(rig, app), 1);
    rig_round(rig);
    g_assert_cmpint(app_attempt(app)->id.number, ==, 2);
    g_assert_true(app_attempt(app)->master_node == only);
}

TEST(labels, a_move_needs_access_to_every_alternative)
{
    g_autoptr(Rig) rig =
        labelled_rig(TWO_QUEUES SHARES("gpu", 50, 50) "root.b.accessible-node-labels=gpu");
    node_with(rig, "gpu");
    App *app = rig_app(rig, .queue = "a");
    ask_with(rig, app, 1, 1, "gpu|fpga");
    const QueueChoice target = {.name = "b"};
    g_autoptr(GError) error = NULL;
    g_assert_false(cluster_move_app(rig->cluster, app, &target, rig->now, &error));
    assert_contains(error->message, "root.b may not use label fpga");
    g_assert_true(rig_refresh(rig, "root.b.accessible-node-labels=gpu,fpga"));
    g_assert_true(cluster_move_app(rig->cluster, app, &target, rig->now, NULL));
}

static int nodes_told_to(Rig *rig, App *app)
{
    MasterNews news;
    g_assert_true(cluster_allocate(rig->cluster, app_attempt(app), &(MasterCall){0}, rig->now,
                                   rig->arena, &news, NULL));
    return news.node_count;
}

TEST(labels, a_master_is_told_how_many_nodes_have_its_queues_default_label)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES "root.a.default-node-label-expression=gpu");
    node_with(rig, "gpu");
    node_with(rig, "");
    node_with(rig, "");
    g_assert_cmpint(nodes_told_to(rig, rig_app(rig, .queue = "a")), ==, 1);
    g_assert_cmpint(nodes_told_to(rig, rig_app(rig, .queue = "b")), ==, 3);
}

TEST(labels, an_unknown_name_is_refused_with_those_that_exist)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES "weft.node-labels.merge.accel=gpu,fpga");
    g_assert_false(ask_with(rig, rig_app(rig, .queue = "a"), 1, 1, "GPU"));
    assert_contains(rig->error->message, "no label GPU; it has accel, fpga, gpu, lent, ssd");
    g_autoptr(GError) error = NULL;
    cluster_check_label_removal(rig->cluster, (const char *[]){"accel", NULL}, &error);
    assert_contains(error->message, "accel is a merge: remove weft.node-labels.merge.accel");
}

TEST(labels, an_ask_gets_nothing_more_once_its_queue_loses_access)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES SHARES("gpu", 100, 0));
    node_with(rig, "gpu");
    App *app = rig_app(rig, .queue = "a");
    ask_with(rig, app, 1, 5, "gpu");
    g_assert_true(rig_refresh(rig, "root.a.accessible-node-labels=fpga"));
    node_with(rig, "gpu");
    node_with(rig, "");
    g_assert_cmpint(app->container_count, ==, 4);
    assert_contains(rig_wait(rig, app)->text, "that its queue may use");
}

TEST(labels, an_ask_that_only_narrows_is_told_how_to_reach_the_nodes_that_it_misses)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES SHARES(
        "gpu", 100, 0) "weft.node-labels.tags=ssd,lent root.b.accessible-node-labels=fpga");
    node_with(rig, "");
    Node *fast = node_with(rig, "gpu&ssd");
    App *outsider = rig_app(rig, .queue = "b");
    ask_with(rig, outsider, 1, 1, "ssd");
    assert_contains(rig_wait(rig, outsider)->text, "satisfies ssd and that its queue may use.");
    App *app = rig_app(rig, .queue = "a");
    ask_with(rig, app, 1, 1, "ssd|lent");
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_MATCHING_NODE);
    assert_contains(rig_wait(rig, app)->text, "ask for gpu&(ssd|lent).");
    ask_with(rig, app, 2, 1, "gpu&(ssd|lent)");
    g_assert_cmpint(rig_count_on(app, fast), ==, 1);
}

TEST(labels, a_lack_of_room_is_told_of_the_nodes_that_the_ask_selects)
{
    g_autoptr(Rig) rig = labelled_rig(TWO_QUEUES NO_USER_LIMIT "weft.node-labels.tags=ssd");
    rig_node(rig, 8192, 8);
    node_with(rig, "ssd");
    App *app = rig_app(rig, .queue = "a");
    ask_with(rig, app, 1, 5, "ssd");
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_ROOM);
    g_assert_false(rig_wait(rig, app)->has_amounts);
    assert_contains(rig_wait(rig, app)->text, "among those that satisfy ssd (1).");

    App *large = rig_app(rig, .queue = "b");
    const AskLine line = {1, 0, "*", resource_of(5120, 1), 1, true, "ssd"};
    g_assert_true(rig_call(rig, large, &(MasterCall){.asks = &line, .ask_count = 1}));
    assert_contains(rig_wait(rig, large)->text, "satisfies ssd and could hold this size");
}
