/* Which calls are sent again, against a server that fails as it is told to. */
#include "client/client.h"
#include "proto/build.h"
#include "proto/tracker.pb-c.h"
#include "rpc/server.h"
#include "test.h"

typedef struct {
    Loop *loop;
    Resolver *resolver;
    Arena *arena;
    RpcServer *server;
    Client *client;
    int failures_left;
    ErrorCode failure;
    int calls;
    bool aborts; /* the client, while the server has its call */
} Peers;

static bool unregister(RpcCall *call, GError **error)
{
    Peers *peers = call->data;
    const Pb__UnregisterNodeRequest *request = call->request;
    g_assert_cmpstr(request->node->host, ==, "a-node");
    peers->calls++;
    if (peers->aborts) {
        client_abort(peers->client);
    }
    return peers->failures_left-- <= 0 || fail(error, peers->failure, "not now");
}

static void peers_start(Peers *peers, const char *max_wait_ms)
{
    static const RpcMethod METHODS[] = {{"unRegisterNodeManager", RPC_ANYONE, unregister}, {0}};
    peers->loop = loop_new();
    peers->resolver = resolver_new(peers->loop);
    peers->arena = arena_new();
    HostPort address = {.host = "127.0.0.1"};
    peers->server = rpc_server_new(peers->loop, &address, &(RpcServerOptions){0}, NULL);
    rpc_server_add(
        peers->server,
        &(RpcService){.protocol = &RPC_TRACKER_PROTOCOL, .methods = METHODS, .data = peers});
    AddressText text = host_port_text(&address);
    const char *const pairs[] = {setting_name(SETTING_RM_TRACKER_ADDRESS), text.text,
                                 setting_name(SETTING_RM_CONNECT_MAX_WAIT_MS), max_wait_ms, NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_NODEMANAGER, NULL);
    peers->client = client_for_tracker(peers->loop, peers->resolver, conf, NULL);
}

static void peers_clear(Peers *peers)
{
    client_free(peers->client);
    rpc_server_free(peers->server);
    arena_free(peers->arena);
    resolver_free(peers->resolver);
    loop_free(peers->loop);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Peers, peers_clear)

static bool call(Peers *peers, GError **error)
{
    Pb__UnregisterNodeRequest *request = proto_new(peers->arena, unregister_node_request);
    request->node = proto_new(peers->arena, node_id);
    request->node->host = "a-node";
    return client_call_and_wait(peers->client, peers->arena, "unRegisterNodeManager", request,
                                error) != NULL;
}

TEST(client, a_call_is_repeated_until_the_peer_is_ready)
{
    g_auto(Peers) peers = {.failures_left = 3, .failure = ERROR_NODE_NOT_READY};
    peers_start(&peers, "-1");
    g_assert_true(call(&peers, NULL));
    g_assert_cmpint(peers.calls, ==, 4);
}

TEST(client, a_refusal_is_final)
{
    g_auto(Peers) peers = {.failures_left = 1, .failure = ERROR_DENIED};
    peers_start(&peers, "-1");
    g_autoptr(GError) error = NULL;
    g_assert_false(call(&peers, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_DENIED);
    g_assert_cmpint(peers.calls, ==, 1);
}

TEST(client, it_gives_up_after_the_longest_wait)
{
    g_auto(Peers) peers = {.failures_left = INT32_MAX, .failure = ERROR_UNREACHABLE};
    peers_start(&peers, "50");
    g_autoptr(GError) error = NULL;
    g_assert_false(call(&peers, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_UNREACHABLE);
}

TEST(client, an_aborted_call_fails_and_its_late_reply_is_dropped)
{
    g_auto(Peers) peers = {.aborts = true};
    peers_start(&peers, "-1");
    g_assert_false(call(&peers, NULL));
    peers.aborts = false;
    g_assert_true(call(&peers, NULL));
    g_assert_cmpint(peers.calls, ==, 2);
}

TEST(client, with_high_availability_it_waits_as_long_as_hadoops_would)
{
    static const struct {
        const char *attempts, *base_ms, *cap_ms, *max_wait_ms;
        int64_t wait_ms;
    } CASES[] = {
        {"-1", "30000", "30000", "900000", 900000},
        {"15", "100", "2000", "900000", 200 + 400 + 800 + 1600 + 11 * 2000},
        {"-1", "100", "2000", "1000", 200 + 400 + 800 + 1600 + 6 * 2000},
        {"-1", "30000", "30000", "1000", 1000},
        {"-1", "100", "2000", "-1", -1},
        {"-1", "0", "2000", "1000", 1000},
        {"3", "5000", "1000", "900000", 3000},
        {"0", "100", "2000", "900000", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Conf) conf = conf_from_pairs(
            (const char *[]){
                "yarn.resourcemanager.ha.enabled", "true", "yarn.resourcemanager.ha.rm-ids", "a",
                "yarn.resourcemanager.hostname.a", "127.0.0.1", "yarn.client.failover-max-attempts",
                CASES[i].attempts, "yarn.client.failover-sleep-base-ms", CASES[i].base_ms,
                "yarn.client.failover-sleep-max-ms", CASES[i].cap_ms,
                "yarn.resourcemanager.connect.max-wait.ms", CASES[i].max_wait_ms, NULL},
            ROLE_COMMAND, NULL);
        g_assert_cmpint(patience_of_master(conf).max_wait_ms, ==, CASES[i].wait_ms);
    }
}
