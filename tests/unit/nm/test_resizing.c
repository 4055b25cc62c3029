/* New sizes, from a master and from the ResourceManager. */
#include "nm/rig.h"

static ContainerClaims start(Rig *rig, const char *script)
{
    ContainerClaims claims = rig_claims(rig);
    g_assert_true(rig_try_start(rig, rig_sign(rig, &claims), rig_spec(rig, script), NULL));
    return claims;
}

static Pb__Token *sign_change(Rig *rig, ContainerClaims claims, int32_t version, int64_t memory_mb)
{
    claims.version = version;
    claims.resource.amount[RESOURCE_MEMORY] = memory_mb;
    return rig_sign(rig, &claims);
}

/* Why it is refused, or NULL. */
static const char *update(Rig *rig, const char *method, Pb__Token *token)
{
    Pb__UpdateRequest *request = proto_new(rig->arena, update_request);
    proto_append(rig->arena, request, tokens, token);
    const Pb__UpdateReply *reply = rig_call(rig, rig_node_token(rig), method, request, NULL);
    g_assert_cmpuint(reply->n_updated + reply->n_failures, ==, 1);
    return reply->n_failures > 0 ? reply->failures[0]->exception->message : NULL;
}

static void order(Rig *rig, Pb__Token *token)
{
    Pb__Container *container = proto_new(rig->arena, container);
    container->token = token;
    proto_append(rig->arena, rig->orders, containers_to_update, container);
    rig_send_orders(rig);
}

static int64_t memory_of(Rig *rig, ContainerId id)
{
    return rig_status(rig, id, NULL)->resource->memory_mb;
}

TEST(resizing, takes_each_version_once_and_only_with_a_good_token)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), SETTINGS("yarn.resource-types", "yarn.io/fpga"));
    const ContainerClaims claims = start(rig, "sleep 600");
    g_assert_null(update(rig, "increaseContainersResource", sign_change(rig, claims, 1, 2048)));
    g_assert_null(update(rig, "updateContainer", sign_change(rig, claims, 3, 3072)));
    assert_contains(update(rig, "updateContainer", sign_change(rig, claims, 3, 4096)),
                    "out of date");

    Pb__Token *forged = sign_change(rig, claims, 4, 4096);
    forged->password = sign_change(rig, claims, 4, 1024)->password;
    g_assert_nonnull(update(rig, "updateContainer", forged));
    ContainerClaims odd = claims;
    odd.rm_id--;
    assert_contains(update(rig, "updateContainer", sign_change(rig, odd, 4, 4096)), "previous RM");
    odd = claims;
    odd.resource.amount[RESOURCE_FIRST_CUSTOM] = 1;
    assert_contains(update(rig, "updateContainer", sign_change(rig, odd, 4, 4096)), "devices");
    assert_contains(update(rig, "updateContainer", sign_change(rig, rig_claims(rig), 1, 4096)),
                    "not handled");
    order(rig, sign_change(rig, claims, 2, 1024));
    g_assert_cmpint(memory_of(rig, claims.id), ==, 3072);
    order(rig, sign_change(rig, claims, 4, 1024));
    g_assert_cmpint(memory_of(rig, claims.id), ==, 1024);
}

TEST(resizing, a_master_may_bring_a_token_that_an_order_brought_first)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const ContainerClaims claims = start(rig, "sleep 600");
    order(rig, sign_change(rig, claims, 1, 2048));
    g_assert_null(update(rig, "updateContainer", sign_change(rig, claims, 1, 2048)));
    g_assert_cmpint(memory_of(rig, claims.id), ==, 2048);
    assert_contains(update(rig, "updateContainer", sign_change(rig, claims, 1, 2048)),
                    "out of date");

    order(rig, sign_change(rig, claims, 2, 4096));
    assert_contains(update(rig, "updateContainer", sign_change(rig, claims, 1, 2048)),
                    "out of date");
    order(rig, sign_change(rig, claims, 3, 1024));
    for (int32_t version = 2; version <= 3; version++) {
        assert_contains(update(rig, "updateContainer", sign_change(rig, claims, version, 4096)),
                        "out of date");
    }
    /* To its master this may be an increase, after a decrease that the node never saw. */
    g_assert_null(update(rig, "updateContainer", sign_change(rig, claims, 3, 1024)));
    g_assert_cmpint(memory_of(rig, claims.id), ==, 1024);
}

TEST(resizing, reports_an_increase_until_a_heartbeat_arrives)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    const ContainerClaims claims = start(rig, "sleep 600");
    rig->heartbeats_to_lose = INT_MAX;
    g_assert_null(update(rig, "updateContainer", sign_change(rig, claims, 1, 4096)));
    rig->heartbeats_to_lose = 3;
    RIG_AWAIT(rig, rig->heartbeat->status->n_increased == 1);
    g_assert_cmpint(rig->heartbeat->status->increased[0]->resource->memory_mb, ==, 4096);
    RIG_AWAIT(rig, rig->heartbeat->status->n_increased == 0);
}

TEST(resizing, the_new_size_is_the_limit)
{
    g_autoptr(Rig) rig =
        rig_start(rig_new(), SETTINGS("yarn.nodemanager.container-monitor.interval-ms", "10",
                                      "yarn.nodemanager.vmem-check-enabled", "false"));
    const ContainerClaims claims =
        start(rig, "x=$(head -c 4000000 /dev/zero | tr '\\0' x); touch $OUT/full; sleep 600; true");
    RIG_AWAIT(rig, scratch_has(rig->scratch, "full"));
    order(rig, sign_change(rig, claims, 1, 1));
    rig_assert_end(rig, claims.id, EXIT_STATUS_EXCEEDED_PMEM, "");
}
