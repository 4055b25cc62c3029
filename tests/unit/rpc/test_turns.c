/* Calls whose peer has had its slice of the loop wait for later turns, unless they are a node's. */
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
