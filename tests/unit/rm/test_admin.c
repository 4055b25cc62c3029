/* Refreshes, and who may ask for them. */
#include "proto/admin.pb-c.h"
#include "site.h"
#include "test.h"

#include <stdio.h>

#define ROOT "yarn.scheduler.capacity.root."

static void write_queues(Site *site, const char *capacity_of_b)
{
    site_configure(site, "capacity-scheduler.xml",
                   PAIRS(ROOT "queues", "default,b", ROOT "default.capacity", "50",
                         ROOT "b.capacity", capacity_of_b));
}

static bool admin(Site *site, const char *method)
{
    return site_call(site, PORT_ADMIN, method, NULL) != NULL;
}

TEST(refresh, swaps_the_queues_whole_or_not_at_all)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    write_queues(site, "60");
    g_assert_false(admin(site, "refreshQueues"));
    assert_failed(site, ERROR_FAILED, "capacity-scheduler.xml:");
    g_assert_null(cluster_find_queue(site->rm->cluster, "b", NULL));
    write_queues(site, "50");
    g_assert_true(admin(site, "refreshQueues"));
    g_assert_nonnull(cluster_find_queue(site->rm->cluster, "b", NULL));
}

TEST(refresh, cannot_change_the_resource_types)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    site_configure(site, "resource-types.xml", PAIRS("yarn.resource-types", "gpu"));
    g_assert_false(admin(site, "refreshQueues"));
    assert_failed(site, ERROR_FAILED, "needs a restart");
}

TEST(refresh, a_missing_exclude_file_lets_nobody_back_in)
{
    g_autoptr(Site) site = site_new();
    const char *path = site_write(site, "excluded", "127.0.0.1\n");
    site_start(site, PAIRS("yarn.resourcemanager.nodes.exclude-path", path));
    g_assert_cmpint(remove(path), ==, 0);
    g_assert_false(admin(site, "refreshNodes"));
    assert_failed(site, ERROR_FAILED, path);
    g_assert_cmpint(site_register_node(site, 1)->action, ==, PB__NODE_ACTION__ACTION_SHUTDOWN);
}

TEST(refresh, may_be_under_way_when_the_daemon_stops)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    g_autoptr(RpcClient) client = site_client(site, PORT_ADMIN, NULL);
    for (int i = 0; i < 20; i++) {
        rpc_client_call(client, "refreshQueues", NULL, NULL, NULL);
    }
    const QueuePlan *first = cluster_plan(site->rm->cluster);
    while (cluster_plan(site->rm->cluster) == first) {
        loop_step(site->loop);
    }
    g_assert_nonnull(cluster_find_queue(site->rm->cluster, "default", NULL));
}

TEST(admin, is_for_administrators_even_with_acls_off)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS("yarn.admin.acl", "olga"));
    site_configure(site, "yarn-site.xml", PAIRS("yarn.admin.acl", "alice"));
    g_assert_false(admin(site, "refreshAdminAcls"));
    assert_failed(site, ERROR_DENIED, "alice");
    site->user = "olga";
    g_assert_true(admin(site, "refreshAdminAcls"));
    g_assert_false(admin(site, "refreshAdminAcls"));
}

static void write_node_sizes(Site *site, const char *memory_of_second)
{
    site_configure(site, "dynamic-resources.xml",
                   PAIRS("yarn.resource.dynamic.nodes", "127.0.0.1:2, 127.0.0.1:3,",
                         "yarn.resource.dynamic.127.0.0.1:2.memory", memory_of_second,
                         "yarn.resource.dynamic.127.0.0.1:3.vcores", "3"));
}

TEST(admin, a_file_sizes_nodes_as_they_register_and_at_a_refresh)
{
    g_autoptr(Site) site = site_new();
    write_node_sizes(site, "2048");
    site_start(site, NULL);
    g_assert_null(site_register_node(site, 1)->resource);
    g_assert_cmpint(site_register_node(site, 2)->resource->memory_mb, ==, 2048);
    g_assert_cmpint(cluster_totals(site->rm->cluster).capacity.amount[RESOURCE_MEMORY], ==,
                    8192 + 2048);

    write_node_sizes(site, "plenty");
    g_assert_false(admin(site, "refreshNodesResources"));
    assert_failed(site, ERROR_FAILED, "127.0.0.1:2.memory: 'plenty' is not a whole number");
    g_assert_null(site_heartbeat(site, 2, 0)->resource);

    write_node_sizes(site, "4096");
    g_assert_true(admin(site, "refreshNodesResources"));
    g_assert_null(site_heartbeat(site, 1, 0)->resource);
    g_assert_cmpint(site_heartbeat(site, 2, 1)->resource->memory_mb, ==, 4096);
    const Pb__Resource *third = site_register_node(site, 3)->resource;
    g_assert_cmpint(third->memory_mb, ==, 8192);
    g_assert_cmpint(third->vcores, ==, 3);
}

TEST(admin, resizes_all_nodes_or_none)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    site_add_node(site, 1);
    Resource size = resource_of(2048, 2);
    Pb__ResizeNodesRequest *request = proto_new(site->arena, resize_nodes_request);
    for (int port = 1; port <= 2; port++) {
        Pb__ResizeNodesRequest__Entry *entry =
            proto_new_as(site->arena, &pb__resize_nodes_request__entry__descriptor);
        entry->node = node_id_to_proto(site->arena, "127.0.0.1", port);
        entry->size = proto_new_as(site->arena, &pb__resize_nodes_request__size__descriptor);
        entry->size->resource = resource_to_proto(site->arena, site->rm->types, &size);
        proto_append(site->arena, request, nodes, entry);
    }
    g_assert_null(site_call(site, PORT_ADMIN, "updateNodeResource", request));
    assert_failed(site, ERROR_FAILED, "127.0.0.1:2");
    g_assert_null(site_heartbeat(site, 1, 1)->resource);
    request->n_nodes = 1;
    g_assert_nonnull(site_call(site, PORT_ADMIN, "updateNodeResource", request));
    g_assert_cmpint(site_heartbeat(site, 1, 2)->resource->memory_mb, ==, 2048);
}

typedef struct {
    int answered;
    int refused;
} Tally;

static void count_answer(G_GNUC_UNUSED const void *reply, const GError *error, void *data)
{
    Tally *tally = data;
    if (error != NULL) {
        assert_contains(error->message, "100 such questions are waiting");
    }
    *(error == NULL ? &tally->answered : &tally->refused) += 1;
}

TEST(admin, questions_about_groups_take_few_of_the_look_ups)
{
    enum {
        CLIENTS = 4,
        CALLS = 60 * CLIENTS,
    };
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    RpcClient *clients[CLIENTS];
    Pb__GroupsRequest request = PB__GROUPS_REQUEST__INIT;
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = site_client(site, PORT_ADMIN, NULL);
    }
    Tally tally = {0};
    for (int i = 0; i < CALLS; i++) {
        request.user = arena_printf(site->arena, "unknown%d", i);
        rpc_client_call(clients[i % CLIENTS], "getGroupsForUser", &request, count_answer, &tally);
    }
    while (tally.answered + tally.refused < CALLS) {
        loop_step(site->loop);
    }
    g_assert_cmpint(tally.answered, >=, 100);
    g_assert_cmpint(tally.refused, >, 0);
    for (int i = 0; i < CLIENTS; i++) {
        rpc_client_free(clients[i]);
    }
}
