/* What the include and exclude files do to nodes that have joined. */
#include "proto/admin.pb-c.h"
#include "rm/journal/journal.h"
#include "site.h"
#include "test.h"

#include <stdio.h>

#define INCLUDE_PATH "yarn.resourcemanager.nodes.include-path"
#define EXCLUDE_PATH "yarn.resourcemanager.nodes.exclude-path"
#define NORMAL PB__REFRESH_NODES_REQUEST__MODE__NORMAL
#define GRACEFUL PB__REFRESH_NODES_REQUEST__MODE__GRACEFUL
#define FORCEFUL PB__REFRESH_NODES_REQUEST__MODE__FORCEFUL

enum {
    NODE = 45454, /* nothing calls it */
};

static const Node *the_node(const Site *site)
{
    return cluster_find_node(site->rm->cluster, "127.0.0.1", NODE);
}

static void refresh_nodes(Site *site, Pb__RefreshNodesRequest__Mode mode)
{
    Pb__RefreshNodesRequest *request = proto_new(site->arena, refresh_nodes_request);
    proto_set(request, mode, mode);
    g_assert_nonnull(site_call(site, PORT_ADMIN, "refreshNodes", request));
}

static size_t count_draining(Site *site)
{
    const Pb__DecommissioningReply *reply =
        site_call(site, PORT_ADMIN, "checkForDecommissioningNodes", NULL);
    return reply->n_nodes;
}

static void assert_kept_out(Site *site, const char *setting)
{
    const Pb__RegisterNodeReply *reply = site_register_node(site, NODE);
    g_assert_cmpint(reply->action, ==, PB__NODE_ACTION__ACTION_SHUTDOWN);
    assert_contains(reply->diagnostics, setting);
}

/* Its node holds one container. */
static Site *busy_site(void)
{
    Site *site = site_new();
    site_start_with_store(site, PAIRS(EXCLUDE_PATH, site_write(site, "excluded", ""),
                                      "yarn.scheduler.skip.node.multiplier", "1000"));
    site_add_node(site, NODE);
    g_assert_cmpuint(site_allocate(site, site_start_master(site), 0, 1)->n_granted, ==, 1);
    return site;
}

static Site *draining_site(void)
{
    Site *site = busy_site();
    site_write(site, "excluded", "127.0.0.1\n");
    refresh_nodes(site, GRACEFUL);
    g_assert_cmpuint(count_draining(site), ==, 1);
    return site;
}

TEST(membership, an_excluded_node_loses_its_containers_and_stays_out_until_it_is_let_in)
{
    g_autoptr(Site) site = busy_site();
    site_write(site, "excluded", "127.0.0.1\n");
    refresh_nodes(site, NORMAL);
    g_assert_cmpint(the_node(site)->state, ==, NODE_DECOMMISSIONED);
    g_assert_cmpint(cluster_totals(site->rm->cluster).container_count, ==, 0);
    g_assert_cmpint(site_heartbeat(site, NODE, 1)->action, ==, PB__NODE_ACTION__ACTION_SHUTDOWN);
    assert_kept_out(site, EXCLUDE_PATH);

    site_write(site, "excluded", "");
    refresh_nodes(site, NORMAL);
    site_add_node(site, NODE);
    g_assert_cmpint(the_node(site)->state, ==, NODE_RUNNING);
}

TEST(membership, a_node_that_is_no_longer_included_is_shut_down_and_then_forgotten)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS(INCLUDE_PATH, site_write(site, "included", "127.0.0.1\n"),
                           "yarn.resourcemanager.node-removal-untracked.timeout-ms", "1"));
    site_add_node(site, NODE);
    site_write(site, "included", "127.0.0.2\n");
    refresh_nodes(site, NORMAL);
    g_assert_cmpint(the_node(site)->state, ==, NODE_SHUTDOWN);
    assert_kept_out(site, INCLUDE_PATH);
    timer_repeat(site->rm->node_sweep, 1);
    while (the_node(site) != NULL) {
        loop_step(site->loop);
    }
    assert_kept_out(site, INCLUDE_PATH);
}

TEST(membership, a_missing_exclude_file_does_not_stop_the_start)
{
    g_autoptr(Site) site = site_new();
    const char *path = site_write(site, "excluded", "127.0.0.1\n");
    g_assert_cmpint(remove(path), ==, 0);
    site_start(site, PAIRS(EXCLUDE_PATH, path));
    g_assert_cmpint(site_register_node(site, NODE)->action, ==, PB__NODE_ACTION__ACTION_NORMAL);
}

TEST(draining, can_be_called_off)
{
    g_autoptr(Site) site = draining_site();
    site_write(site, "excluded", "");
    refresh_nodes(site, NORMAL);
    g_assert_cmpuint(count_draining(site), ==, 0);
    g_assert_cmpint(the_node(site)->state, ==, NODE_RUNNING);
    g_assert_cmpint(cluster_totals(site->rm->cluster).container_count, ==, 1);
}

TEST(draining, can_be_cut_short)
{
    g_autoptr(Site) site = draining_site();
    refresh_nodes(site, FORCEFUL);
    g_assert_cmpuint(count_draining(site), ==, 0);
    g_assert_cmpint(the_node(site)->state, ==, NODE_DECOMMISSIONED);
    g_assert_cmpint(cluster_totals(site->rm->cluster).container_count, ==, 0);
}

TEST(draining, goes_on_after_a_restart_though_the_node_is_excluded)
{
    g_autoptr(Site) site = draining_site();
    while (!journal_has_stored(site->rm->journal, journal_newest_batch(site->rm->journal))) {
        loop_step(site->loop);
    }
    site_stop(site);
    site_start(site, NULL);
    g_assert_cmpint(site_register_node(site, NODE)->action, ==, PB__NODE_ACTION__ACTION_NORMAL);
    g_assert_cmpint(the_node(site)->state, ==, NODE_DECOMMISSIONING);
    g_assert_cmpint(site_register_node(site, NODE + 1)->action, ==,
                    PB__NODE_ACTION__ACTION_SHUTDOWN);
}
