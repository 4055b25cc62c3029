/* Requests that decode but make no sense, drawn from each method's schema, harm nothing. */
#include "maker.h"
#include "os/net.h"
#include "site.h"
#include "test.h"

#include <unistd.h>

enum {
    ROUNDS = 6,
    CALLS_PER_ROUND = 300,
};

/* Returns whether the call was accepted. */
static bool make_call(Site *site, Maker *maker, const Pb__Token *master)
{
    static const RpcProtocol *const PROTOCOLS[] = {
        [PORT_CLIENT] = &RPC_CLIENT_PROTOCOL,
        [PORT_MASTER] = &RPC_MASTER_PROTOCOL,
        [PORT_TRACKER] = &RPC_TRACKER_PROTOCOL,
        [PORT_ADMIN] = &RPC_ADMIN_PROTOCOL,
    };
    static const Port PORTS[] = {PORT_CLIENT, PORT_CLIENT,  PORT_CLIENT,
                                 PORT_MASTER, PORT_TRACKER, PORT_ADMIN};
    Port port = one_of(maker, PORTS);
    const ProtobufCServiceDescriptor *service = PROTOCOLS[port]->service;
    const ProtobufCMethodDescriptor *method =
        &service->methods[g_rand_int(maker->random) % service->n_methods];
    const void *request = make_message(maker, method->input);
    if (port == PORT_MASTER) {
        return site_call_as_master(site, master, method->name, request) != NULL;
    }
    return site_call(site, port, method->name, request) != NULL;
}

static void play_round(guint32 seed, int node_port)
{
    g_autoptr(Site) site = site_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    site_start(site, NULL);
    Maker maker = {site->arena, random, site->rm->types, site->rm->cluster_time, node_port};
    site_add_node(site, node_port);
    const Pb__Token *master = site_start_master(site);
    site_allocate(site, master, 0, 3);
    int accepted = 0;
    for (int i = 0; i < CALLS_PER_ROUND; i++) {
        accepted += make_call(site, &maker, master);
        g_assert_false(g_error_matches(site->error, WEFT_ERROR, ERROR_UNREACHABLE));
        g_autoptr(GError) discrepancy = NULL;
        cluster_audit(site->rm->cluster, &discrepancy);
        g_assert_no_error(discrepancy);
    }
    g_assert_cmpint(accepted, >, CALLS_PER_ROUND / 5);
}

TEST(odd_requests, are_all_answered_and_keep_the_audit_true)
{
    HostPort node = {.host = "127.0.0.1"};
    int listener = net_listen(&node, NULL);
    g_assert_cmpint(listener, >=, 0);
    for (guint32 seed = 1; seed <= ROUNDS; seed++) {
        play_round(seed, node.port);
    }
    close(listener);
}
