#include "core/exit_status.h"
#include "sched/rig.h"

static bool release(Rig *rig, App *app, ContainerId id)
{
    return rig_call(rig, app, &(MasterCall){.releases = &id, .release_count = 1});
}

TEST(allocate, a_call_carries_the_grants_for_its_own_asks)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *first = rig_node(rig, 4096, 8);
    Node *second = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 4, 1000);
    g_assert_cmpint(fake_master(app)->granted, ==, 4);
    g_assert_cmpint(memory_of(app->used), ==, 4096);
    g_assert_cmpint(rig_count_on(app, first), ==, 2);
    g_assert_cmpint(rig_count_on(app, second), ==, 2);
}

TEST(allocate, a_count_that_is_sent_again_includes_what_is_on_its_way)
{
    static const struct {
        int32_t again;
        int in_all;
    } CASES[] = {{3, 3}, {2, 2}, {1, 1}, {0, 0}, {-5, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Rig) rig = rig_new("");
        App *app = rig_app(rig, 0);
        rig_ask(rig, app, 1, 2, 1024);
        rig_node(rig, 8192, 8);
        g_assert_cmpint(app->container_count, ==, 2);
        rig_ask(rig, app, 1, CASES[i].again, 1024);
        g_assert_cmpint(fake_master(app)->granted, ==, CASES[i].in_all);
        g_assert_cmpint(app->container_count, ==, CASES[i].in_all);
    }
}

TEST(allocate, a_grant_that_is_lost_before_delivery_is_asked_for_again)
{
    g_autoptr(Rig) rig = rig_new("");
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 1, 1024);
    cluster_unregister_node(rig->cluster, rig_node(rig, 4096, 8), rig->now);
    rig_node(rig, 4096, 8);
    rig_round(rig);
    g_assert_cmpint(fake_master(app)->granted, ==, 1);
    g_assert_cmpint(fake_master(app)->ended, ==, 0);
}

TEST(allocate, a_new_size_replaces_what_was_granted_at_the_old_one)
{
    g_autoptr(Rig) rig = rig_new("");
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 2, 1024);
    rig_node(rig, 8192, 8);
    rig_ask(rig, app, 1, 2, 2048);
    g_assert_cmpint(memory_of(app->used), ==, 4096);
    g_assert_cmpint(app->container_count, ==, 2);
}

TEST(allocate, a_released_container_is_refunded_once_and_stopped)
{
    g_autoptr(Rig) rig = rig_new("");
    Node *node = rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 2, 1024);
    ContainerId id = rig_worker(app, NULL)->id;
    g_assert_true(release(rig, app, id));
    g_assert_true(release(rig, app, id));
    rig_pass(rig, INT64_C(2) * RIG_HEARTBEAT_MS);
    g_assert_cmpint(fake_master(app)->ended, ==, 1);
    g_assert_cmpint(fake_master(app)->last_exit_status, ==, EXIT_STATUS_ABORTED);
    g_assert_cmpuint(fake_node(node)->containers->len, ==, 1);
}

TEST(allocate, a_container_that_is_never_started_expires)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 1, 1024);
    fake_master(app)->starts_nothing = true;
    rig_ask(rig, app, 1, 1, 1024);
    rig_pass(rig, RIG_EXPIRY_MS);
    g_assert_cmpint(app->container_count, ==, 1);
    g_assert_cmpint(fake_master(app)->ended, ==, 1);
}

TEST(allocate, a_bad_call_changes_nothing)
{
    g_autoptr(Rig) rig = rig_new("maximum-am-resource-percent=1");
    rig_node(rig, 4096, 8);
    App *app = rig_app(rig, .master_mb = 1024);
    App *other = rig_app(rig, .master_mb = 1024);
    const AskLine lines[] = {
        {1, 0, "*", resource_of(1024, 1), 1, true, NULL},
        {2, 0, "*", resource_of(1024, 99), 1, true, NULL},
    };
    g_assert_false(rig_call(rig, app, &(MasterCall){.asks = lines, .ask_count = 2}));
    assert_contains(rig->error->message, "99 of vcores");
    g_assert_false(release(rig, app, app_attempt(other)->master_id));
    g_assert_error(rig->error, WEFT_ERROR, ERROR_BAD_RELEASE);
    g_assert_false(release(rig, app, app_attempt(app)->master_id));
    g_assert_error(rig->error, WEFT_ERROR, ERROR_BAD_RELEASE);
    const MasterCall all_avoided = {lines, 1, .avoid = (const char *[]){"*"}, .avoid_count = 1};
    g_assert_false(rig_call(rig, app, &all_avoided));
    g_assert_error(rig->error, WEFT_ERROR, ERROR_BAD_BLACKLIST);
    g_assert_cmpint(cluster_totals(rig->cluster).container_count, ==, 2);
}

TEST(allocate, the_largest_node_bounds_a_container_once_the_cluster_has_settled)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, 4096, 8);
    App *app = rig_app(rig, 0);
    g_assert_true(rig_ask(rig, app, 1, 1, 8192));
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_NO_LARGE_NODE);
    rig_pass(rig, cluster_config(rig->cluster)->settle_ms);
    g_assert_false(rig_ask(rig, app, 2, 1, 8192));
    assert_contains(rig->error->message, "no node has more");
    g_assert_true(rig_ask(rig, app, 1, 0, 8192));
}

TEST(allocate, huge_demand_is_counted_exactly_and_beyond_its_limit_refused)
{
    g_autoptr(Rig) rig = rig_new("yarn.scheduler.maximum-allocation-mb=2147483647");
    App *app = rig_app(rig, 0);
    g_assert_true(rig_ask(rig, app, 1, 300000, 8192));
    g_assert_false(rig_ask(rig, app, 2, INT32_MAX, INT32_MAX));
    g_assert_error(rig->error, WEFT_ERROR, ERROR_LIMIT);
    g_assert_cmpint(memory_of(app->pending), ==, INT64_C(2457600000));
}

TEST(allocate, a_long_run_of_grants_is_shared_out_over_ticks)
{
    g_autoptr(Rig) rig = rig_new("");
    rig_node(rig, INT64_C(1024) * 10000, 8);
    App *app = rig_app(rig, 0);
    rig_ask(rig, app, 1, 10000, 1024);
    g_assert_cmpint(app->container_count, <, 10000);
    while (cluster_next_tick(rig->cluster) == rig->now) {
        cluster_tick(rig->cluster, rig->now);
    }
    g_assert_cmpint(app->container_count, ==, 10000);
}

TEST(allocate, asks_and_the_blacklist_can_be_read_back)
{
    g_autoptr(Rig) rig = rig_new("");
    App *app = rig_app(rig, 0);
    const Resource size = resource_of(1024, 1);
    const AskLine asks[] = {
        {.priority = 2, .place = "*", .size = size, .count = 3, .relax_locality = true},
        {.priority = 1, .place = "*", .size = size, .count = 2},
        {.priority = 1, .place = "/east", .size = size, .count = 2},
        {.priority = 1, .place = "n9", .size = size, .count = 1, .relax_locality = true},
    };
    const char *const avoid[] = {"n8", "/west"};
    g_assert_true(rig_call(
        rig, app, &(MasterCall){.asks = asks, .ask_count = 4, .avoid = avoid, .avoid_count = 2}));

    g_autoptr(GArray) lines = cluster_list_asks(app, 10);
    g_assert_cmpuint(lines->len, ==, 4);
    for (guint i = 0; i < lines->len; i++) {
        const AskLine *line = &g_array_index(lines, AskLine, i);
        const AskLine *sent = &asks[(i + 1) % 4]; /* the most urgent first */
        g_assert_cmpstr(line->place, ==, sent->place);
        g_assert_cmpint(line->priority, ==, sent->priority);
        g_assert_cmpint(line->count, ==, sent->count);
        g_assert_true(line->relax_locality == sent->relax_locality);
    }
    g_autoptr(GArray) first_two = cluster_list_asks(app, 2);
    g_assert_cmpuint(first_two->len, ==, 2);
    g_autoptr(GPtrArray) avoided = cluster_list_avoided(app, AVOIDED_BY_MASTER, 10);
    g_assert_cmpuint(avoided->len, ==, 2);
    g_assert_cmpstr(avoided->pdata[0], ==, "/west");
}

TEST(allocate, a_master_that_returns_is_told_the_ends_that_it_had_not_acknowledged)
{
    for (int may_return = 0; may_return <= 1; may_return++) {
        g_autoptr(Rig) rig = rig_new("");
        rig_node(rig, 4096, 8);
        App *app = rig_app(rig, .keeps_containers = may_return);
        rig_ask(rig, app, 1, 1, 1024);
        rig_finish(rig, rig_worker(app, NULL), 0);
        rig_call(rig, app, &(MasterCall){0});
        g_assert_true(
            cluster_register_master(rig->cluster, app_attempt(app), "", 0, NULL, rig->now, NULL));
        rig_call(rig, app, &(MasterCall){0});
        g_assert_cmpint(fake_master(app)->ended, ==, 1 + may_return);
    }
}
