/* How nodes join, are placed in racks, and are kept in step. */
#include "rm/bounds.h"
#include "site.h"
#include "test.h"

enum {
    NODE = 45454, /* nothing calls it */
};

static const Node *the_node(const Site *site)
{
    return cluster_find_node(site->rm->cluster, "127.0.0.1", NODE);
}

TEST(nodes, a_lost_reply_is_sent_again_and_a_gap_forces_a_new_registration)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    g_assert_cmpint(site_heartbeat(site, NODE, 0)->action, ==, PB__NODE_ACTION__ACTION_RESYNC);
    site_add_node(site, NODE);
    g_assert_cmpint(site_heartbeat(site, NODE, 1)->response_id, ==, 2);
    g_assert_cmpint(site_heartbeat(site, NODE, 1)->response_id, ==, 2);
    g_assert_cmpint(site_heartbeat(site, NODE, 0)->action, ==, PB__NODE_ACTION__ACTION_RESYNC);
    g_assert_cmpint(the_node(site)->state, ==, NODE_REBOOTED);
    site_add_node(site, NODE);
    g_assert_cmpint(the_node(site)->state, ==, NODE_RUNNING);
}

TEST(nodes, hear_of_a_key_before_it_signs)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    int32_t first = site_register_node(site, NODE)->container_key->id;
    key_ring_announce(site->rm->container_keys);
    g_assert_cmpint(site_heartbeat(site, NODE, 0)->container_key->id, !=, first);
    g_assert_cmpint(key_ring_signing_id(site->rm->container_keys), ==, first);
}

TEST(nodes, one_that_can_hold_no_container_is_told_why)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS("yarn.scheduler.minimum-allocation-mb", "9000",
                           "yarn.scheduler.maximum-allocation-mb", "9000"));
    const Pb__RegisterNodeReply *reply = site_register_node(site, NODE);
    g_assert_cmpint(reply->action, ==, PB__NODE_ACTION__ACTION_SHUTDOWN);
    assert_contains(reply->diagnostics, "yarn.scheduler.minimum-allocation-mb");
    g_assert_null(reply->container_key);
}

TEST(nodes, empty_calls_are_refused)
{
    static const char *const METHODS[] = {"registerNodeManager", "nodeHeartbeat",
                                          "unRegisterNodeManager"};
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++) {
        g_assert_null(site_call(site, PORT_TRACKER, METHODS[i], NULL));
        assert_failed(site, ERROR_FAILED, "names no node");
    }
}

TEST(racks, come_from_a_script_that_cannot_keep_a_node_out)
{
    static const char *const CASES[][2] = {
        {"#!/bin/sh\necho /rack-of/$1", "/rack-of/127.0.0.1"},
        {"#!/bin/sh\nprintf ' east//row1/ \\r\\n'", "/east/row1"},
        {"#!/bin/sh\necho /east; exit 1", "/default-rack"},
        {"#!/bin/sh\necho /east /west", "/default-rack"},
        {"#!/bin/sh\n", "/default-rack"},
        {"#!/no/such/shell\n", "/default-rack"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Site) site = site_new();
        const char *script = site_write(site, "racks", CASES[i][0]);
        site_start(site, PAIRS("net.topology.script.file.name", script));
        site_add_node(site, NODE);
        g_assert_cmpstr(the_node(site)->rack, ==, CASES[i][1]);
    }
}

TEST(racks, come_from_a_table_that_cannot_keep_a_node_out)
{
    static const char *const CASES[][2] = {
        {"# racks\n127.0.0.2 /west\n127.0.0.1 /east\n", "/east"},
        {"127.0.0.2 /west\n", "/default-rack"},
        {NULL, "/default-rack"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Site) site = site_new();
        const char *table = CASES[i][0] != NULL ? site_write(site, "racks", CASES[i][0]) : "/none";
        site_start(site, PAIRS("net.topology.node.switch.mapping.impl",
                               "org.apache.hadoop.net.TableMapping", "net.topology.table.file.name",
                               table));
        site_add_node(site, NODE);
        g_assert_cmpstr(the_node(site)->rack, ==, CASES[i][1]);
    }
}

TEST(nodes, a_heartbeat_with_too_many_containers_is_refused)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    site_add_node(site, NODE);
    Pb__NodeStatus status = PB__NODE_STATUS__INIT;
    status.node = node_id_to_proto(site->arena, "127.0.0.1", NODE);
    proto_set(&status, response_id, 1);
    status.n_containers = MAX_STATUSES + 1;
    status.containers = arena_array(site->arena, Blob, status.n_containers);
    memset(status.containers, 0, status.n_containers * sizeof(Blob));
    Pb__HeartbeatRequest request = PB__HEARTBEAT_REQUEST__INIT;
    request.status = &status;
    g_assert_null(site_call(site, PORT_TRACKER, "nodeHeartbeat", &request));
    assert_contains(site->error->message, "more than 1000000 containers");
}
