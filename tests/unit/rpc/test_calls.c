/* A server's calls: answers, errors, access rules and deferral. */
#include "proto/admin.pb-c.h"
#include "proto/client.pb-c.h"
#include "rig.h"
#include "test.h"

static const Pb__GroupsReply *groups_of(Rig *rig, const char *user)
{
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_ADMIN_PROTOCOL, user, NULL);
    Pb__GroupsRequest request = PB__GROUPS_REQUEST__INIT;
    request.user = user;
    return rig_call(rig, client, "getGroupsForUser", &request).reply;
}

TEST(calls, an_error_keeps_its_code_and_the_connection)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    Outcome failed = {.rig = rig};
    start_echo(client, "fail", outcome_record, &failed);
    g_assert_cmpstr(outcome_echoed(rig_echo(rig, client, "next")), ==, "next");
    outcome_assert_error(failed, ERROR_NO_SUCH_APP, "as you wish");
}

TEST(calls, what_is_not_served_says_so)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    g_autoptr(RpcClient) node = rig_client(rig, &RPC_TRACKER_PROTOCOL, "alice", NULL);
    outcome_assert_error(rig_call(rig, client, "getNodeToLabels", NULL), ERROR_UNSUPPORTED,
                         "does not support the method getNodeToLabels");
    outcome_assert_error(rig_call(rig, node, "nodeHeartbeat", NULL), ERROR_NO_SUCH_METHOD,
                         "ResourceTrackerPB");
}

TEST(calls, large_messages_pass_both_ways_up_to_the_limit)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){.request_size = 9000000});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    g_autofree char *name = g_strnfill(9000000, 'n');
    outcome_assert_error(rig_echo(rig, client, name), ERROR_FAILED, "larger than the limit");
    g_assert_true(strcmp(outcome_echoed(rig_echo(rig, client, name + 1000)), name + 1000) == 0);
}

TEST(calls, a_handler_may_take_and_give_bytes)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    Pb__AppsRequest request = PB__APPS_REQUEST__INIT;
    request.n_types = 1;
    request.types = (const char *[]){"\x12\x03"
                                     "bob"}; /* as an AppReport, that of the user bob */
    const Pb__AppsReply *reply = rig_call(rig, client, "getApplications", &request).reply;
    g_assert_cmpstr(reply->apps[0]->user, ==, "bob");

    request.types = (const char *[]){"\xff"};
    outcome_assert_error(rig_call(rig, client, "getApplications", &request), ERROR_INVALID,
                         "AppsReply.apps");
}

TEST(calls, groups_are_known_before_the_handler_runs)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_assert_cmpstr(groups_of(rig, "alice")->groups[1], ==, "ops");
    g_assert_cmpuint(groups_of(rig, "root")->n_groups, >, 0);
    g_assert_cmpuint(groups_of(rig, "no such user")->n_groups, ==, 0);
}

TEST(calls, only_administrators_reach_their_methods)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) alice = rig_client(rig, &RPC_ADMIN_PROTOCOL, "alice", NULL);
    g_autoptr(RpcClient) other = rig_client(rig, &RPC_ADMIN_PROTOCOL, "no such user", NULL);
    outcome_assert_error(rig_call(rig, other, "refreshQueues", NULL), ERROR_DENIED,
                         "no such user may not call refreshQueues");
    g_assert_cmpint(rig->handled, ==, 0);
    g_assert_nonnull(rig_call(rig, alice, "refreshQueues", NULL).reply);
    g_assert_cmpint(rig->handled, ==, 1);
}

TEST(calls, a_deferred_call_lets_others_pass)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    Outcome first = {.rig = rig};
    Outcome second = {.rig = rig};
    start_echo(client, "later", outcome_record, &first);
    start_echo(client, "later", outcome_record, &second);
    g_assert_cmpstr(outcome_echoed(rig_echo(rig, client, "now")), ==, "now");

    g_autoptr(GError) error = g_error_new_literal(WEFT_ERROR, ERROR_BAD_ASK, "too late");
    rpc_call_finish(g_ptr_array_steal_index(rig->deferred, 1), error);
    outcome_await(&second);
    outcome_assert_error(second, ERROR_BAD_ASK, "too late");
    g_assert_false(first.done);

    rpc_call_finish(g_ptr_array_steal_index(rig->deferred, 0), NULL);
    outcome_await(&first);
    g_assert_cmpstr(outcome_echoed(first), ==, "later");
}

TEST(calls, a_deferred_call_outlives_its_connection)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    RpcClient *client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "bob", NULL);
    start_echo(client, "later", NULL, NULL);
    rig_await_deferred(rig, 1);
    rpc_client_free(client);
    rig_assert_serves(rig);

    RpcCall *call = g_ptr_array_steal_index(rig->deferred, 0);
    g_assert_cmpstr(call->caller.user, ==, "bob");
    rpc_call_finish(call, NULL);
    rig_assert_serves(rig);
}

TEST(calls, one_connection_has_only_so_many_calls_waiting)
{
    enum {
        CALLS = 100,
        LIMIT = 64
    };
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    for (int i = 0; i < CALLS; i++) {
        start_echo(client, "later", NULL, NULL);
    }
    rig_await_deferred(rig, LIMIT);
    rig_assert_serves(rig);
    g_assert_cmpuint(rig->deferred->len, ==, LIMIT);
    for (int i = 0; i < CALLS; i++) {
        rig_await_deferred(rig, 1);
        rpc_call_finish(g_ptr_array_steal_index(rig->deferred, 0), NULL);
    }
}
