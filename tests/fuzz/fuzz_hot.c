/*
 * The hand-written codecs agree with the generated ones, on all that those accept. They accept a
 * little more: a length that is padded to over five bytes.
 */
#include "auth/tokens.h"
#include "fuzz.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/hot.h"
#include "proto/master.pb-c.h"

enum {
    REPLY_GRANTED = 3, /* fields of an AllocateReply */
    REPLY_COMPLETED = 4,
};

static void assert_same(Blob written, Blob generated)
{
    g_assert_cmpmem(written.data, written.len, generated.data, generated.len);
}

static void check_completion(Arena *arena, const HotStatus *read, const char *diagnostics)
{
    Pb__ContainerStatus *status = proto_new(arena, container_status);
    status->id = container_id_to_proto(arena, read->id);
    status->diagnostics = diagnostics;
    proto_set(status, state, PB__CONTAINER_STATE__CONTAINER_COMPLETE);
    proto_set(status, exit_status, read->exit_status);
    Pb__AllocateReply reply = PB__ALLOCATE_REPLY__INIT;
    proto_append(arena, &reply, completed, status);

    Wire wire = {.arena = arena};
    hot_put_completion(&wire, REPLY_COMPLETED, &read->id, read->exit_status, diagnostics);
    assert_same(wire_bytes(&wire), proto_encode(arena, &reply));
}

/* The status's numbers and text stand in for all of a grant's. */
static void check_grant(Arena *arena, const HotStatus *read, const char *text)
{
    ResourceTypes types = resource_types_standard();
    g_assert(resource_types_add(&types, "disk", "Mi", NULL));
    const Resource size = {{read->id.attempt.app.cluster_time, read->id.number, read->exit_status}};
    Pb__Container *grant = proto_new(arena, container);
    grant->id = container_id_to_proto(arena, read->id);
    grant->node = node_id_to_proto(arena, text, read->exit_status);
    grant->node_http_address = text;
    grant->resource = resource_to_proto(arena, &types, &size);
    grant->priority = priority_to_proto(arena, read->exit_status);
    grant->token = proto_new(arena, token);
    grant->token->identifier = grant->token->password = read->diagnostics;
    grant->token->kind = grant->token->service = text;
    proto_set(grant, request_id, -read->id.number);
    Pb__AllocateReply reply = PB__ALLOCATE_REPLY__INIT;
    proto_append(arena, &reply, granted, grant);

    const HotGrant hot = {
        .id = &read->id,
        .host = text,
        .port = read->exit_status,
        .http_address = text,
        .resource = &size,
        .priority = read->exit_status,
        .token = grant->token,
        .request_id = grant->request_id,
    };
    Wire wire = {.arena = arena};
    hot_put_grant(&wire, REPLY_GRANTED, &types, &hot);
    assert_same(wire_bytes(&wire), proto_encode(arena, &reply));
}

static void check_token(Arena *arena, const HotStatus *read, const char *text)
{
    const ResourceTypes types = resource_types_standard();
    const ContainerClaims claims = {
        .id = read->id,
        .node = text,
        .user = text,
        .partition = read->ended ? text : NULL,
        .resource = {{read->id.number, read->exit_status}},
        .priority = read->exit_status,
        .is_master = read->ended,
        .request_id = -read->id.number,
        .expiry_time = read->id.attempt.app.cluster_time,
        .log_context = read->diagnostics,
    };
    Loop *loop = loop_new();
    KeyRing *keys = key_ring_new_issuer(loop, 1000000, 1000);
    Blob written = container_token_new(arena, keys, &types, &claims)->identifier;
    const void *id = proto_decode_as(arena, &pb__container_token_id__descriptor, written, NULL);
    assert_same(written, proto_encode(arena, id));
    key_ring_free(keys);
    loop_free(loop);
}

static void check_heartbeat(Arena *arena, Blob message)
{
    const Pb__HeartbeatRequest *parted = hot_decode_heartbeat(arena, message, NULL);
    const Pb__HeartbeatRequest *whole = proto_decode(arena, heartbeat_request, message, NULL);
    if (whole != NULL) {
        g_assert_nonnull(parted);
        assert_same(proto_encode(arena, parted), proto_encode(arena, whole));
    }
}

/* The input stands for a heartbeat, and then for the rest of a status that has a container. */
static void check_heartbeats(Arena *arena, Blob input)
{
    check_heartbeat(arena, input);
    Wire request = {.arena = arena};
    size_t status = wire_begin(&request, 1);
    wire_put_bytes(&request, 3, input);
    wire_put_raw(&request, input);
    wire_end(&request, status);
    check_heartbeat(arena, wire_bytes(&request));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    check_heartbeats(arena, blob_of(data, size));
    HotStatus read;
    bool was_read = hot_read_status(blob_of(data, size), &read, NULL);
    const Pb__ContainerStatus *status =
        proto_decode_as(arena, &pb__container_status__descriptor, blob_of(data, size), NULL);
    if (status == NULL) {
        return 0;
    }
    ContainerId id;
    g_assert(container_id_from_proto(status->id, &id, NULL) == was_read);
    if (was_read) {
        const char *said = arena_strndup(arena, read.diagnostics.data, read.diagnostics.len);
        g_assert(container_id_equal(&id, &read.id));
        g_assert(read.ended == (status->state == PB__CONTAINER_STATE__CONTAINER_COMPLETE));
        g_assert_cmpint(read.exit_status, ==, status->exit_status);
        g_assert_cmpstr(said, ==, status->diagnostics);
        check_completion(arena, &read, said);
        check_grant(arena, &read, said);
        check_token(arena, &read, said);
    }
    return 0;
}
