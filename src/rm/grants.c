#include "rm/grants.h"

#include "auth/tokens.h"
#include "os/clock.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/records.h"

Pb__Token *grant_token(ResourceManager *rm, const Container *container, Arena *arena)
{
    const ContainerClaims claims = {
        .id = container->id,
        .node = container->node->name,
        .user = container->app->user,
        .partition = container->node->partition,
        .resource = *container->size,
        .priority = container->priority,
        .is_master = container->is_master,
        .request_id = container->request_id,
        .rm_id = rm->cluster_time,
        .creation_time = container->created,
        /* The node compares this with its own wall clock. */
        .expiry_time = clock_wall_ms() + cluster_config(rm->cluster)->container_expiry_ms,
        .log_context = blob_of_bytes(app_record(container->app)->log_context),
    };
    return container_token_new(arena, rm->container_keys, rm->types, &claims);
}

Pb__Container *grant_to_proto(const ResourceManager *rm, const Container *container, Arena *arena)
{
    const Node *node = container->node;
    Pb__Container *grant = proto_new(arena, container);
    grant->id = container_id_to_proto(arena, container->id);
    grant->node = node_id_to_proto(arena, node->host, node->port);
    grant->node_http_address = node_record(node)->http_address;
    grant->resource = resource_to_proto(arena, rm->types, container->size);
    grant->priority = priority_to_proto(arena, container->priority);
    proto_set(grant, request_id, container->request_id);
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

static Pb__ContainerStatus *completion_to_proto(const Container *container, Arena *arena)
{
    Pb__ContainerStatus *status = proto_new(arena, container_status);
    status->id = container_id_to_proto(arena, container->id);
    status->diagnostics = proto_text(container->diagnostics);
    proto_set(status, state, PB__CONTAINER_STATE__CONTAINER_COMPLETE);
    proto_set(status, exit_status, container->exit_status);
    return status;
}

static void add_node_login(ResourceManager *rm, Attempt *attempt, const Node *node,
                           Pb__AllocateReply *reply, Arena *arena)
{
    Pb__NodeLogin *login = grant_node_login(rm, attempt, node, arena);
    if (login != NULL) {
        proto_append(arena, reply, node_logins, login);
    }
}

void grants_add_news(ResourceManager *rm, Attempt *attempt, const MasterNews *news,
                     Pb__AllocateReply *reply, Arena *arena)
{
    for (size_t i = 0; i < news->inherited_count; i++) {
        proto_append(arena, reply, kept_containers, grant_to_proto(rm, news->inherited[i], arena));
        add_node_login(rm, attempt, news->inherited[i]->node, reply, arena);
    }
    for (size_t i = 0; i < news->granted_count; i++) {
        const Container *container = news->granted[i];
        Pb__Container *grant = grant_to_proto(rm, container, arena);
        grant->token = grant_token(rm, container, arena);
        proto_append(arena, reply, granted, grant);
        add_node_login(rm, attempt, container->node, reply, arena);
    }
    for (size_t i = 0; i < news->ended_count; i++) {
        proto_append(arena, reply, completed, completion_to_proto(news->ended[i], arena));
    }
}
