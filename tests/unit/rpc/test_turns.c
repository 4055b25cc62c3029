/* What one peer's calls may take of the loop's time, and of memory while they wait. */
#include "os/crowd.h"
#include "rig.h"
#include "test.h"

enum {
    CALLS = 4
};

static bool dawdle(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    g_usleep(CROWD_SLICE_US);
    ((Rig *)call->data)->handled++;
    return true;
}

/* The most that one turn of the loop serves, of calls that are all sent at once. */
static int most_in_a_turn(bool serves_nodes)
{
    static const RpcMethod METHODS[] = {{"nodeHeartbeat", RPC_ANYONE, dawdle}, {0}};
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.serves_nodes = serves_nodes});
    rpc_server_add(
        rig->server,
        &(RpcService){.protocol = &RPC_TRACKER_PROTOCOL, .methods = METHODS, .data = rig});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_TRACKER_PROTOCOL, "alice", NULL);
    g_assert_nonnull(rig_call(rig, client, "nodeHeartbeat", NULL).reply);
    Outcome outcomes[CALLS];
    for (int i = 0; i < CALLS; i++) {
        outcomes[i] = (Outcome){.rig = rig};
        rpc_client_call(client, "nodeHeartbeat", NULL, outcome_record, &outcomes[i]);
    }
    int most = 0;
    while (!outcomes[CALLS - 1].done) {
        int before = rig->handled;
        loop_step(rig->loop);
        most = MAX(most, rig->handled - before);
    }
    g_assert_cmpint(rig->handled, ==, 1 + CALLS);
    return most;
}

TEST(turns, slow_calls_of_a_client_take_one_each)
{
    g_assert_cmpint(most_in_a_turn(false), ==, 1);
}

TEST(turns, a_node_does_not_wait)
{
    g_assert_cmpint(most_in_a_turn(true), ==, CALLS);
}

enum {
    HOARD_BYTES = 65 << 20
};

static bool hoard(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    arena_alloc(call->arena, HOARD_BYTES);
    g_ptr_array_add(((Rig *)call->data)->deferred, call);
    rpc_call_defer(call);
    return true;
}

static RpcClient *hoarder_new(Rig *rig)
{
    static const RpcMethod METHODS[] = {{"nodeHeartbeat", RPC_ANYONE, hoard}, {0}};
    rpc_server_add(
        rig->server,
        &(RpcService){.protocol = &RPC_TRACKER_PROTOCOL, .methods = METHODS, .data = rig});
    return rig_client(rig, &RPC_TRACKER_PROTOCOL, "alice", NULL);
}

TEST(turns, a_large_call_that_waits_holds_back_the_next)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) client = hoarder_new(rig);
    for (int i = 0; i < 2; i++) {
        rpc_client_call(client, "nodeHeartbeat", NULL, NULL, NULL);
    }
    for (int i = 0; i < 2; i++) {
        rig_await_deferred(rig, 1);
        rig_assert_serves(rig);
        g_assert_cmpuint(rig->deferred->len, ==, 1);
        rpc_call_finish(g_ptr_array_steal_index(rig->deferred, 0), NULL);
    }
}

TEST(turns, a_call_that_waits_counts_even_after_its_connection)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){.buffered = HOARD_BYTES / 2});
    RpcClient *hoarder = hoarder_new(rig);
    rpc_client_call(hoarder, "nodeHeartbeat", NULL, NULL, NULL);
    rig_await_deferred(rig, 1);
    g_assert_cmpint(rpc_server_figures(rig->server).connections, ==, 0);
    rpc_client_free(hoarder);

    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "bob", NULL);
    g_autofree char *large = g_strnfill(1 << 20, 'x');
    outcome_assert_error(rig_echo(rig, client, large), ERROR_UNREACHABLE, "too much memory");
    rig_assert_serves(rig);
    rpc_call_finish(g_ptr_array_steal_index(rig->deferred, 0), NULL);
    g_assert_nonnull(rig_echo(rig, client, large).reply);
}

static bool hoard_a_little(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    arena_alloc(call->arena, 256 << 10);
    g_ptr_array_add(((Rig *)call->data)->deferred, call);
    rpc_call_defer(call);
    return true;
}

static bool answer_at_once(RpcCall *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

TEST(turns, registrations_that_nodes_leave_behind_are_bounded_and_spare_their_heartbeats)
{
    static const RpcMethod METHODS[] = {
        {"registerNodeManager", RPC_ANYONE, hoard_a_little},
        {"nodeHeartbeat", RPC_ANYONE | RPC_IMMEDIATE, answer_at_once},
        {0},
    };
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.serves_nodes = true});
    rpc_server_add(
        rig->server,
        &(RpcService){.protocol = &RPC_TRACKER_PROTOCOL, .methods = METHODS, .data = rig});
    for (guint left = 1; left <= 128; left++) {
        RpcClient *leaver = rig_client(rig, &RPC_TRACKER_PROTOCOL, "nm", NULL);
        rpc_client_call(leaver, "registerNodeManager", NULL, NULL, NULL);
        rig_await_deferred(rig, left);
        rpc_client_free(leaver);
    }
    while (rpc_server_figures(rig->server).connections > 0) {
        loop_step(rig->loop);
    }

    g_autoptr(RpcClient) node = rig_client(rig, &RPC_TRACKER_PROTOCOL, "nm", NULL);
    outcome_assert_error(rig_call(rig, node, "registerNodeManager", NULL), ERROR_UNREACHABLE,
                         "of 127.0.0.1 still hold too much memory");
    g_assert_nonnull(rig_call(rig, node, "nodeHeartbeat", NULL).reply);
    while (rig->deferred->len > 0) {
        rpc_call_finish(g_ptr_array_steal_index(rig->deferred, 0), NULL);
    }
}
