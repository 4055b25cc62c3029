#include "core/exit_status.h"
#include "sched/rig.h"

static int64_t capacity_mb(const Rig *rig)
{
    return memory_of(cluster_totals(rig->cluster).capacity);
}

TEST(nodes, a_returning_node_counts_once_at_its_new_size)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 5120, 8);
    Node *node = rig_node(rig, 5120, 8);
    fake_node(node)->is_sick = true;
    rig_round(rig);
    g_assert_cmpint(capacity_mb(rig), ==, 5120);
    fake_node(node)->is_sick = false;
    rig_reregister(rig, node, resource_of(5120, 8));
    g_assert_cmpint(capacity_mb(rig), ==, 10240);
    rig_reregister(rig, node, resource_of(10240, 8));
    g_assert_cmpint(capacity_mb(rig), ==, 15360);
}

TEST(nodes, only_a_node_that_heartbeats_takes_grants)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_reregister(rig, node, node->capacity);
    rig_ask(rig, app, 1, 1, 1024);
    g_assert_cmpint(app->container_count, ==, 0);
    rig_beat(rig, node);
    g_assert_cmpint(app->container_count, ==, 1);

    fake_node(node)->is_silent = true;
    rig_pass(rig, INT64_C(2) * RIG_HEARTBEAT_MS);
    rig_ask(rig, app, 1, 1, 1024);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_USABLE_NODES);
    rig_beat(rig, node);
    g_assert_cmpint(app->container_count, ==, 2);
}

TEST(nodes, a_lost_node_ends_its_containers_once_even_if_it_returns_with_them)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 2, 1024);
    rig_round(rig);
    fake_node(node)->is_silent = true;
    rig_pass(rig, RIG_EXPIRY_MS);
    g_assert_cmpint(node->state, ==, NODE_LOST);
    g_assert_cmpint(fake_master(app)->last_exit_status, ==, EXIT_STATUS_ABORTED);
    g_assert_cmpuint(fake_master(app)->node_changes, ==, 1);

    fake_node(node)->is_silent = false;
    rig_reregister(rig, node, node->capacity);
    rig_pass(rig, INT64_C(3) * RIG_HEARTBEAT_MS);
    g_assert_cmpint(fake_master(app)->ended, ==, 2);
    g_assert_cmpuint(fake_node(node)->containers->len + fake_node(node)->kept->len, ==, 0);
}

TEST(nodes, a_container_that_drops_out_of_the_reports_ends_once)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 2, 1024);
    rig_round(rig);
    /* The other is listed twice, which must not make up for it. */
    GArray *listed = fake_node(node)->containers;
    g_array_index(listed, ContainerStatus, 0) = g_array_index(listed, ContainerStatus, 1);
    rig_pass(rig, INT64_C(3) * RIG_HEARTBEAT_MS);
    g_assert_cmpint(fake_master(app)->ended, ==, 1);
    g_assert_cmpint(app->container_count, ==, 1);
}

TEST(nodes, a_node_keeps_an_end_until_the_master_has_acknowledged_it)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 1, 1024);
    rig_finish(rig, rig_worker(app, NULL), 7);
    rig_round(rig);
    g_assert_cmpint(fake_master(app)->last_exit_status, ==, 7);
    g_assert_cmpuint(fake_node(node)->kept->len, ==, 1);
    rig_round(rig);
    g_assert_cmpuint(fake_node(node)->kept->len, ==, 0);
    g_assert_cmpint(fake_master(app)->ended, ==, 1);
}

/* A node that first lists a container, as `late`, after it has heard of the application's end. */
static const FakeNode *list_after_the_end(Rig *rig, ContainerStatus late)
{
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    fake_master(app)->starts_nothing = true;
    rig_ask(rig, app, 1, 1, 1024);
    late.id = rig_worker(app, NULL)->id;
    cluster_kill_app(rig->cluster, app, "enough", rig->now);
    rig_beat(rig, node);
    g_array_append_val(fake_node(node)->containers, late);
    rig_beat(rig, node);
    return fake_node(node);
}

TEST(nodes, a_container_that_starts_late_has_its_node_told_of_the_applications_end_again)
{
    g_autoptr(Rig) rig = rig_new("");
    g_assert_cmpint(list_after_the_end(rig, (ContainerStatus){0})->apps_ended, ==, 2);
}

TEST(nodes, a_late_container_that_no_heartbeat_saw_running_has_its_node_told_of_the_end_too)
{
    g_autoptr(Rig) rig = rig_new("");
    const FakeNode *node =
        list_after_the_end(rig, (ContainerStatus){.ended = true, .exit_status = 1});
    g_assert_cmpint(node->apps_ended, ==, 2);
    g_assert_cmpuint(node->kept->len, ==, 0);
}

TEST(nodes, a_draining_node_stays_until_it_has_heard_of_its_applications_end)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 2, 1024);
    cluster_drain_node(rig->cluster, node, TIME_NEVER, rig->now);
    rig_ask(rig, app, 1, 2, 1024);
    g_assert_cmpint(capacity_mb(rig), ==, 2048);
    rig_finish(rig, rig_worker(app, NULL), 0);
    rig_finish(rig, rig_worker(app, NULL), 0);
    g_assert_cmpint(app->container_count, ==, 0);
    g_assert_cmpint(node->state, ==, NODE_DECOMMISSIONING);

    cluster_kill_app(rig->cluster, app, "enough", rig->now);
    rig_pass(rig, INT64_C(2) * RIG_HEARTBEAT_MS);
    g_assert_cmpint(fake_node(node)->apps_ended, ==, 1);
    g_assert_cmpint(node->state, ==, NODE_DECOMMISSIONED);
}

TEST(nodes, draining_ends_at_its_deadline_unless_it_is_called_off)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *leaving = rig_node(rig, 1024, 8);
    Node *staying = rig_node(rig, 1024, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 2, 1024);
    cluster_drain_node(rig->cluster, leaving, rig->now + 5000, rig->now);
    cluster_drain_node(rig->cluster, staying, rig->now + 5000, rig->now);
    cluster_recommission_node(rig->cluster, staying, rig->now);
    rig_pass(rig, 5000);
    g_assert_cmpint(leaving->state, ==, NODE_DECOMMISSIONED);
    g_assert_cmpint(staying->state, ==, NODE_RUNNING);
    g_assert_cmpint(app->container_count, ==, 1);
}

TEST(nodes, a_node_that_shrinks_keeps_its_containers_and_takes_no_more)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 9, 1024);
    Resource smaller = resource_of(2048, 8);
    cluster_resize_node(rig->cluster, node, &smaller, rig->now);
    g_assert_true(node->orders.resize);
    for (int left = 3; left >= 1; left--) {
        rig_finish(rig, rig_worker(app, NULL), 0);
        rig_round(rig);
        g_assert_cmpint(app->container_count, ==, MAX(left, 2));
        g_assert_cmpint(memory_of(fake_master(app)->headroom), ==, 0);
    }
}

static void list_only(Rig *rig, Node *node, ContainerId id, bool ended)
{
    const NodeStatus status = {
        .healthy = true,
        .containers = &(ContainerStatus){.id = id, .ended = ended},
        .container_count = 1,
    };
    cluster_node_heartbeat(rig->cluster, node, &status, rig->now);
}

TEST(nodes, a_list_that_has_not_changed_still_brings_the_order_to_stop_a_released_container)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 1, 1024);
    ContainerId id = list_first(&app->containers, Container, in_app)->id;
    list_only(rig, node, id, false);
    list_only(rig, node, id, false);
    g_assert_cmpuint(node->orders.stop->len, ==, 0);

    rig_call(rig, app, &(MasterCall){.releases = &id, .release_count = 1});
    for (int beat = 0; beat < 2; beat++) {
        list_only(rig, node, id, false);
        g_assert_cmpuint(node->orders.stop->len, ==, 1);
    }
}

TEST(nodes, a_list_that_differs_only_by_an_end_is_read)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 1, 1024);
    ContainerId id = list_first(&app->containers, Container, in_app)->id;
    list_only(rig, node, id, false);
    list_only(rig, node, id, true);
    g_assert_cmpint(app->container_count, ==, 0);
}
