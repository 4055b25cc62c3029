/* The masters' protocol, and how a master is started. */
#include "auth/credentials.h"
#include "auth/tokens.h"
#include "proto/containers.pb-c.h"
#include "rpc/server.h"
#include "site.h"
#include "test.h"

enum {
    NODE = 45454, /* nothing calls it */
};

/* Its nodes take grants however long the test pauses between their heartbeats. */
static Site *patient_site(void)
{
    Site *site = site_new();
    site_start(site, PAIRS("yarn.scheduler.skip.node.multiplier", "1000"));
    return site;
}

TEST(allocate, grants_in_the_same_call_and_repeats_a_lost_reply)
{
    g_autoptr(Site) site = patient_site();
    site_add_node(site, NODE);
    const Pb__Token *token = site_start_master(site);
    const Pb__AllocateReply *first = site_allocate(site, token, 0, 2);
    const Pb__AllocateReply *again = site_allocate(site, token, 0, 2);
    g_assert_cmpuint(first->n_granted, ==, 2);
    Blob expected = proto_encode(site->arena, first);
    Blob actual = proto_encode(site->arena, again);
    g_assert_cmpmem(actual.data, actual.len, expected.data, expected.len);
    g_assert_cmpint(cluster_totals(site->rm->cluster).container_count, ==, 2);

    g_assert_null(site_allocate(site, token, 7, 1));
    assert_failed(site, ERROR_BAD_MASTER_REQUEST, "expect responseId to be 1 but get 7");
}

TEST(allocate, a_late_copy_of_the_registration_leaves_the_calls_in_sequence)
{
    g_autoptr(Site) site = patient_site();
    site_add_node(site, NODE);
    const Pb__Token *token = site_start_master(site);
    site_allocate(site, token, 0, 0);
    site_allocate(site, token, 1, 2);
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    const Pb__AllocateReply *again = site_allocate(site, token, 1, 2);
    g_assert_no_error(site->error);
    g_assert_cmpuint(again->n_granted, ==, 2);
    g_assert_cmpint(site_allocate(site, token, 2, 0)->response_id, ==, 3);
}

TEST(allocate, a_late_copy_of_the_registration_does_not_lose_the_first_reply)
{
    g_autoptr(Site) site = patient_site();
    site_add_node(site, NODE);
    const Pb__Token *token = site_start_master(site);
    site_allocate(site, token, 0, 2);
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    g_assert_cmpuint(site_allocate(site, token, 0, 2)->n_granted, ==, 2);
    g_assert_cmpint(cluster_totals(site->rm->cluster).container_count, ==, 2);
}

TEST(allocate, a_master_that_registers_again_may_count_from_zero_once)
{
    g_autoptr(Site) site = patient_site();
    const Pb__Token *token = site_start_master(site);
    site_allocate(site, token, 0, 0);
    site_allocate(site, token, 1, 0);
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    for (int id = 0; id < 2; id++) {
        const Pb__AllocateReply *reply = site_allocate(site, token, id, 0);
        g_assert_no_error(site->error);
        g_assert_cmpint(reply->response_id, ==, id + 1);
    }
    g_assert_null(site_allocate(site, token, 0, 0));
    assert_failed(site, ERROR_BAD_MASTER_REQUEST, "expect responseId to be 2 but get 0");
}

TEST(allocate, an_unmanaged_master_that_keeps_containers_may_return_and_begin_again)
{
    g_autoptr(Site) site = patient_site();
    Pb__AppSpec *spec = site_new_spec(site);
    proto_set(spec, keep_containers, true);
    site_submit(site, spec);
    const Pb__Token *token = site_report(site, spec->app)->master_token;
    for (int life = 0; life < 2; life++) {
        g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
        g_assert_nonnull(site_allocate(site, token, 0, 0));
        g_assert_cmpint(site_allocate(site, token, 1, 0)->response_id, ==, 2);
    }
}

TEST(allocate, a_master_that_returns_is_given_the_containers_that_were_kept)
{
    g_autoptr(Site) site = patient_site();
    site_add_node(site, NODE);
    Pb__AppSpec *spec = site_new_spec(site);
    proto_set(spec, keep_containers, true);
    site_submit(site, spec);
    const Pb__Token *token = site_report(site, spec->app)->master_token;
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    const Pb__ContainerId *id = site_allocate(site, token, 0, 1)->granted[0]->id;
    const Pb__RegisterMasterReply *reply =
        site_call_as_master(site, token, "registerApplicationMaster", NULL);
    g_assert_cmpuint(reply->n_kept_containers, ==, 1);
    g_assert_cmpint(reply->kept_containers[0]->id->number, ==, id->number);
    g_assert_cmpuint(reply->n_node_logins, ==, 1); /* without which it could not reach them */
}

TEST(allocate, sends_a_node_token_only_when_the_master_lacks_a_good_one)
{
    g_autoptr(Site) site = patient_site();
    site_add_node(site, NODE);
    const Pb__Token *token = site_start_master(site);
    g_assert_cmpuint(site_allocate(site, token, 0, 2)->n_node_logins, ==, 1);
    g_assert_cmpuint(site_allocate(site, token, 1, 1)->n_node_logins, ==, 0);
    key_ring_announce(site->rm->node_keys);
    g_assert_cmpuint(site_allocate(site, token, 2, 1)->n_node_logins, ==, 0);
    key_ring_activate(site->rm->node_keys);
    g_assert_cmpuint(site_allocate(site, token, 3, 1)->n_node_logins, ==, 1);
    site_add_node(site, NODE);
    g_assert_cmpuint(site_allocate(site, token, 4, 1)->n_node_logins, ==, 1);
}

TEST(allocate, renews_the_masters_token_before_the_old_one_fails)
{
    g_autoptr(Site) site = patient_site();
    const Pb__Token *first = site_start_master(site);
    const Pb__Token *token = first;
    for (int32_t id = 0; id < 6; id += 2) {
        g_assert_null(site_allocate(site, token, id, 0)->master_token);
        key_ring_announce(site->rm->master_keys);
        token = site_allocate(site, token, id + 1, 0)->master_token;
        g_assert_nonnull(token);
        key_ring_activate(site->rm->master_keys);
    }
    g_assert_null(site_allocate(site, first, 6, 0));
    assert_failed(site, ERROR_BAD_TOKEN, "too old");
}

TEST(allocate, needs_registration_and_a_live_attempt)
{
    g_autoptr(Site) site = patient_site();
    const Pb__AppSpec *spec = site_new_spec(site);
    site_submit(site, spec);
    const Pb__Token *token = site_report(site, spec->app)->master_token;
    g_assert_null(site_allocate(site, token, 0, 1));
    assert_failed(site, ERROR_NOT_REGISTERED, "has not registered");

    Pb__KillRequest *kill = proto_new(site->arena, kill_request);
    kill->app = spec->app;
    site_call(site, PORT_CLIENT, "forceKillApplication", kill);
    g_assert_null(site_allocate(site, token, 0, 1));
    assert_failed(site, ERROR_BAD_TOKEN, "has ended");
}

TEST(allocate, a_refused_call_uses_up_no_id)
{
    g_autoptr(Site) site = patient_site();
    const Pb__Token *token = site_start_master(site);
    Pb__AllocateRequest *request = proto_new(site->arena, allocate_request);
    proto_append(site->arena, request, asks, proto_new(site->arena, ask));
    g_assert_null(site_call_as_master(site, token, "allocate", request));
    assert_failed(site, ERROR_BAD_ASK, "no host or rack");
    g_assert_cmpint(site_allocate(site, token, 0, 1)->response_id, ==, 1);
}

TEST(allocate, a_blacklisted_host_gives_nothing_until_it_is_taken_off)
{
    g_autoptr(Site) site = patient_site();
    site_add_node(site, NODE);
    const Pb__Token *token = site_start_master(site);
    Pb__AllocateRequest *request = proto_new(site->arena, allocate_request);
    Pb__AllocateRequest__Blacklist blacklist = PB__ALLOCATE_REQUEST__BLACKLIST__INIT;
    request->blacklist = &blacklist;
    blacklist.additions = blacklist.removals = (const char *[]){"127.0.0.1"};
    blacklist.n_additions = 1;
    g_assert_nonnull(site_call_as_master(site, token, "allocate", request));
    g_assert_cmpuint(site_allocate(site, token, 1, 1)->n_granted, ==, 0);

    blacklist.n_additions = 0;
    blacklist.n_removals = 1;
    proto_set(request, response_id, 2);
    const Pb__AllocateReply *reply = site_call_as_master(site, token, "allocate", request);
    g_assert_cmpuint(reply->n_granted, ==, 1);
}

TEST(allocate, says_which_kind_of_ask_is_not_supported)
{
    g_autoptr(Site) site = patient_site();
    const Pb__Token *token = site_start_master(site);
    Pb__AllocateRequest *request = proto_new(site->arena, allocate_request);
    proto_append(site->arena, request, scheduling_requests, blob_of("", 0));
    g_assert_null(site_call_as_master(site, token, "allocate", request));
    assert_failed(site, ERROR_UNSUPPORTED, "placement constraints");

    request = proto_new(site->arena, allocate_request);
    Pb__Ask *ask = proto_new(site->arena, ask);
    ask->execution = proto_new_as(site->arena, &pb__ask__execution_wish__descriptor);
    proto_set(ask->execution, execution, PB__EXECUTION__EXECUTION_OPPORTUNISTIC);
    proto_set(ask->execution, enforce, true);
    proto_set(ask, count, 1);
    proto_append(site->arena, request, asks, ask);
    g_assert_null(site_call_as_master(site, token, "allocate", request));
    assert_failed(site, ERROR_UNSUPPORTED, "opportunistic containers");
}

/* The port on which a node is asked to start containers. */
typedef struct {
    Site *site;
    RpcServer *server;
    ErrorCode refusal;
    int refusals_left;
    const Pb__ContainerStart *started;
} Starter;

static bool start_containers(RpcCall *call, GError **error)
{
    Starter *starter = call->data;
    const Pb__StartRequest *request = call->request;
    if (starter->refusals_left-- > 0) {
        return fail(error, starter->refusal, "not on this node");
    }
    Arena *arena = starter->site->arena;
    starter->started =
        proto_decode(arena, container_start, proto_encode(arena, request->starts[0]), NULL);
    return true;
}

static Pb__AppId *submit_managed_app(Starter *starter)
{
    static const RpcMethod METHODS[] = {{"startContainers", RPC_TOKEN_HOLDERS, start_containers},
                                        {0}};
    Site *site = starter->site;
    HostPort address = {.host = "127.0.0.1"};
    RpcServerOptions options = {.token_keys = site->rm->node_keys, .token_kind = LOGIN_TOKEN_NODE};
    starter->server = rpc_server_new(site->loop, &address, &options, NULL);
    rpc_server_add(
        starter->server,
        &(RpcService){.protocol = &RPC_CONTAINER_PROTOCOL, .methods = METHODS, .data = starter});
    site_add_node(site, address.port);
    Pb__AppSpec *spec = site_new_spec(site);
    proto_set(spec, unmanaged, false);
    g_assert_true(site_submit(site, spec));
    return spec->app;
}

static const Pb__Token *await_master(Starter *starter)
{
    while (starter->started == NULL) {
        loop_step(starter->site->loop);
    }
    const Pb__Credentials *credentials =
        credentials_decode(starter->site->arena, starter->started->launch->credentials, NULL);
    return credentials_find_token(credentials, MASTER_TOKEN_KIND);
}

TEST(launch, waits_for_a_node_that_is_not_ready)
{
    g_autoptr(Site) site = patient_site();
    Starter starter = {site, .refusal = ERROR_NODE_NOT_READY, .refusals_left = 2};
    Pb__AppId *app = submit_managed_app(&starter);
    const Pb__Token *token = await_master(&starter);
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    g_assert_cmpint(site_report(site, app)->state, ==, PB__APP_STATE__APP_RUNNING);
    g_assert_cmpint(site_report(site, app)->attempt->number, ==, 1);
    rpc_server_free(starter.server);
}

TEST(launch, a_refusal_fails_the_attempt_with_its_reason)
{
    g_autoptr(Site) site = patient_site();
    Starter starter = {site, .refusal = ERROR_BAD_CONTAINER, .refusals_left = INT_MAX};
    Pb__AppId *app = submit_managed_app(&starter);
    while (cluster_totals(site->rm->cluster).apps[APP_FAILED] == 0) {
        loop_step(site->loop);
    }
    assert_contains(site_report(site, app)->diagnostics, "not on this node");
    g_assert_cmpint(site_report(site, app)->attempt->number, ==, 2);
    rpc_server_free(starter.server);
}

TEST(allocate, a_master_cannot_release_its_own_container)
{
    g_autoptr(Site) site = patient_site();
    Starter starter = {.site = site};
    submit_managed_app(&starter);
    const Pb__Token *token = await_master(&starter);
    site_call_as_master(site, token, "registerApplicationMaster", NULL);
    ContainerId own;
    g_assert_true(container_token_id(site->arena, starter.started->token, &own, NULL));
    Pb__AllocateRequest *request = proto_new(site->arena, allocate_request);
    proto_append(site->arena, request, releases, container_id_to_proto(site->arena, own));
    g_assert_null(site_call_as_master(site, token, "allocate", request));
    assert_failed(site, ERROR_BAD_RELEASE, "the master itself");
    rpc_server_free(starter.server);
}

static Pb__ContainerUpdate *add_update(Site *site, Pb__AllocateRequest *request,
                                       Pb__ContainerId *id, Pb__ContainerUpdate__Kind kind)
{
    Pb__ContainerUpdate *update = proto_new(site->arena, container_update);
    update->container = id;
    update->kind = kind;
    proto_append(site->arena, request, updates, update);
    return update;
}

TEST(allocate, signs_a_new_size_and_refuses_each_bad_update_by_itself)
{
    g_autoptr(Site) site = patient_site();
    site_add_node(site, NODE);
    const Pb__Token *token = site_start_master(site);
    Pb__ContainerId *id = site_allocate(site, token, 0, 1)->granted[0]->id;
    const Resource size = resource_of(2048, 1);
    Pb__AllocateRequest *request = proto_new(site->arena, allocate_request);
    proto_set(request, response_id, 1);
    add_update(site, request, id, PB__CONTAINER_UPDATE__KIND__DEMOTE);
    const Pb__ContainerUpdate *sizeless =
        add_update(site, request, id, PB__CONTAINER_UPDATE__KIND__DECREASE);
    add_update(site, request, id, PB__CONTAINER_UPDATE__KIND__INCREASE)->resource =
        resource_to_proto(site->arena, site->rm->types, &size);
    const Pb__AllocateReply *reply = site_call_as_master(site, token, "allocate", request);

    g_assert_cmpuint(reply->n_refused_updates, ==, 2);
    assert_contains(reply->refused_updates[0]->reason, "does not support");
    g_assert_cmpstr(reply->refused_updates[1]->reason, ==, "RESOURCE_OUTSIDE_ALLOWED_RANGE");
    g_assert_cmpint(reply->refused_updates[1]->update->kind, ==, sizeless->kind);
    g_assert_cmpuint(reply->n_updated, ==, 1);
    ContainerClaims claims;
    g_assert_true(container_token_verify(site->arena, site->rm->container_keys, site->rm->types,
                                         reply->updated[0]->container->token, 0, &claims, NULL));
    g_assert_cmpint(claims.version, ==, 1);
    g_assert_true(resource_equal(&claims.resource, &size));
}
