#include "rm/grants.h"

#include "auth/tokens.h"
#include "core/prefetch.h"
#include "os/clock.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/hot.h"
#include "rm/records.h"

enum {
    REPLY_GRANTED = 3, /* fields of an AllocateReply */
    REPLY_COMPLETED = 4,
    USUAL_GRANT_SIZE = 320,
    USUAL_COMPLETION_SIZE = 40,
};

/* The node compares it with its own wall clock. */
static int64_t token_expiry(const ResourceManager *rm)
{
    return clock_wall_ms() + cluster_config(rm->cluster)->container_expiry_ms;
}

static Pb__Token *sign_grant(ResourceManager *rm, const Container *container, int64_t expiry,
                             Arena *arena)
{
    const ContainerClaims claims = {
        .id = container->id,
        .node = container->node->name,
        .user = container->app->user,
        .partition = container->node->partition,
        .resource = *container_promised_size(container),
        .version = container->version,
        .priority = container->priority,
        .is_master = container->is_master,
        .request_id = container->request_id,
        .rm_id = rm->cluster_time,
        .creation_time = container->created,
        .expiry_time = expiry,
        .log_context = blob_of_bytes(app_record(container->app)->log_context),
    };
    return container_token_new(arena, rm->container_keys, rm->types, &claims);
}

Pb__Token *grant_token(ResourceManager *rm, const Container *container, Arena *arena)
{
    return sign_grant(rm, container, token_expiry(rm), arena);
}

Pb__Container *grant_to_proto(const ResourceManager *rm, const Container *container, Arena *arena)
{
    const Node *node = container->node;
    Pb__Container *grant = proto_new(arena, container);
    grant->id = container_id_to_proto(arena, container->id);
    grant->node = node_id_to_proto(arena, node->host, node->port);
    grant->node_http_address = node_record(node)->http_address;
    grant->resource = resource_to_proto(arena, rm->types, container_promised_size(container));
    grant->priority = priority_to_proto(arena, container->priority);
    proto_set(grant, request_id, container->request_id);
    proto_set(grant, version, container->version);
    return grant;
}

Pb__NodeLogin *grant_node_login(ResourceManager *rm, Attempt *attempt, const Node *node,
                                Arena *arena)
{
    AttemptRecord *record = attempt_record(attempt);
    int32_t key_id = key_ring_signing_id(rm->node_keys);
    if (record->node_key_id != key_id) {
        record->node_key_id = key_id;
        g_hash_table_remove_all(record->node_logins);
    }
    if (!g_hash_table_add(record->node_logins, GSIZE_TO_POINTER(node_record(node)->registration))) {
        return NULL;
    }
    Pb__NodeLogin *login = proto_new(arena, node_login);
    login->node = node_id_to_proto(arena, node->host, node->port);
    login->token = node_token_new(arena, rm->node_keys, attempt->id, node->host, node->port,
                                  attempt->app->user);
    return login;
}

void grant_add_node_login(ResourceManager *rm, Attempt *attempt, const Node *node,
                          Pb__AllocateReply *reply, Arena *arena)
{
    Pb__NodeLogin *login = grant_node_login(rm, attempt, node, arena);
    if (login != NULL) {
        proto_append(arena, reply, node_logins, login);
    }
}

static void put_grant(const ResourceManager *rm, const Container *container, const Pb__Token *token,
                      Wire *wire)
{
    const HotGrant grant = {
        .id = &container->id,
        .host = container->node->host,
        .port = container->node->port,
        .http_address = node_record(container->node)->http_address,
        .resource = container->size,
        .priority = container->priority,
        .token = token,
        .request_id = container->request_id,
    };
    hot_put_grant(wire, REPLY_GRANTED, rm->types, &grant);
}

/* Each grant is on another node. Each pass reads what the one before it has asked for. */
static void fetch_nodes(const Container *const *granted, size_t left)
{
    size_t count = MIN(left, FETCHED_TOGETHER);
    for (size_t i = 0; i < count; i++) {
        fetch_ahead(granted[i]->node, offsetof(Node, rack));
    }
    for (size_t i = 0; i < count; i++) {
        fetch_line(granted[i]->node->name);
        fetch_line(granted[i]->node->host);
        fetch_line(&node_record(granted[i]->node)->registration);
    }
    for (size_t i = 0; i < count; i++) {
        fetch_line(node_record(granted[i]->node)->http_address);
    }
}

static void put_grants(ResourceManager *rm, Attempt *attempt, const MasterNews *news,
                       Pb__AllocateReply *reply, Arena *arena, Wire *wire)
{
    if (news->granted_count == 0) {
        return;
    }
    int64_t expiry = token_expiry(rm);
    g_autoptr(Arena) scratch = arena_new(); /* so that every token is made in the same warm bytes */
    for (size_t i = 0; i < news->granted_count; i++) {
        const Container *granted = news->granted[i];
        if (i % FETCHED_TOGETHER == 0) {
            fetch_nodes(news->granted + i, news->granted_count - i);
        }
        put_grant(rm, granted, sign_grant(rm, granted, expiry, scratch), wire);
        arena_reset(scratch);
        grant_add_node_login(rm, attempt, granted->node, reply, arena);
    }
}

static void put_completions(const MasterNews *news, Wire *wire)
{
    for (size_t i = 0; i < news->ended_count; i++) {
        if (i % FETCHED_TOGETHER == 0) {
            containers_fetch(news->ended + i, news->ended_count - i);
        }
        const Container *ended = news->ended[i];
        hot_put_completion(wire, REPLY_COMPLETED, &ended->id, ended->exit_status,
                           proto_text(ended->diagnostics));
    }
}

GBytes *grants_encode_reply(ResourceManager *rm, Attempt *attempt, const MasterNews *news,
                            Pb__AllocateReply *reply, Arena *arena)
{
    for (size_t i = 0; i < news->inherited_count; i++) {
        proto_append(arena, reply, kept_containers, grant_to_proto(rm, news->inherited[i], arena));
        grant_add_node_login(rm, attempt, news->inherited[i]->node, reply, arena);
    }
    Wire wire = {0};
    wire_reserve(&wire, news->granted_count * USUAL_GRANT_SIZE +
                            news->ended_count * USUAL_COMPLETION_SIZE);
    put_grants(rm, attempt, news, reply, arena, &wire);
    put_completions(news, &wire);
    wire_put_fields(&wire, reply);
    return wire_finish(&wire);
}
