#include "auth/tokens.h"

#include "proto/build.h"
#include "proto/convert.h"

#include <inttypes.h>
#include <openssl/crypto.h>

static Pb__Token *sign(Arena *arena, KeyRing *keys, int32_t key_id, const char *kind,
                       const void *identifier)
{
    Pb__Token *token = proto_new(arena, token);
    Password *password = arena_alloc(arena, sizeof *password);
    token->identifier = proto_encode(arena, identifier);
    token->password = blob_of(password->bytes, sizeof password->bytes);
    token->kind = kind;
    token->service = "";
    bool key_is_known = key_ring_sign(keys, key_id, token->identifier, password, NULL);
    g_assert(key_is_known);
    return token;
}

/* Whatever is wrong inside an identifier, the caller has a bad token. */
static bool malformed(const GError *cause, GError **error)
{
    return fail(error, ERROR_BAD_TOKEN, "the token is malformed: %s", cause->message);
}

Pb__Token *master_token_new(Arena *arena, KeyRing *keys, AttemptId attempt)
{
    Pb__MasterTokenId id = PB__MASTER_TOKEN_ID__INIT;
    id.attempt = attempt_id_to_proto(arena, attempt);
    proto_set(&id, key_id, key_ring_newest_id(keys));
    return sign(arena, keys, id.key_id, MASTER_TOKEN_KIND, &id);
}

Pb__Token *node_token_new(Arena *arena, KeyRing *keys, AttemptId attempt, const char *host,
                          int port, const char *user)
{
    Pb__NodeTokenId id = PB__NODE_TOKEN_ID__INIT;
    id.attempt = attempt_id_to_proto(arena, attempt);
    id.node = node_id_to_proto(arena, host, port);
    id.user = user;
    proto_set(&id, key_id, key_ring_signing_id(keys));
    return sign(arena, keys, id.key_id, NODE_TOKEN_KIND, &id);
}

Pb__Token *container_token_new(Arena *arena, KeyRing *keys, const ResourceTypes *types,
                               const ContainerClaims *claims)
{
    Pb__ContainerTokenId id = PB__CONTAINER_TOKEN_ID__INIT;
    id.container = container_id_to_proto(arena, claims->id);
    id.node = claims->node;
    id.user = claims->user;
    id.partition = claims->partition;
    id.resource = resource_to_proto(arena, types, &claims->resource);
    id.priority = priority_to_proto(arena, claims->priority);
    proto_set(&id, key_id, key_ring_signing_id(keys));
    proto_set(&id, rm_id, claims->rm_id);
    proto_set(&id, creation_time, claims->creation_time);
    proto_set(&id, expiry_time, claims->expiry_time);
    proto_set(&id, request_id, claims->request_id);
    proto_set(&id, execution, PB__EXECUTION__EXECUTION_GUARANTEED);
    proto_set(&id, role,
              claims->is_master ? PB__CONTAINER_TOKEN_ID__ROLE__MASTER
                                : PB__CONTAINER_TOKEN_ID__ROLE__TASK);
    if (claims->log_context.len > 0) {
        proto_set(&id, log_context, claims->log_context);
    }
    return sign(arena, keys, id.key_id, CONTAINER_TOKEN_KIND, &id);
}

static bool read_container_token(Arena *arena, const Pb__Token *token,
                                 const Pb__ContainerTokenId **id, ContainerId *container,
                                 GError **error)
{
    if (token == NULL) {
        return fail(error, ERROR_BAD_TOKEN, "the container token is missing");
    }
    g_autoptr(GError) cause = NULL;
    *id = proto_decode(arena, container_token_id, token->identifier, &cause);
    if (*id == NULL || !container_id_from_proto((*id)->container, container, &cause)) {
        return malformed(cause, error);
    }
    return true;
}

bool container_token_id(Arena *arena, const Pb__Token *token, ContainerId *id, GError **error)
{
    const Pb__ContainerTokenId *unused = NULL;
    return read_container_token(arena, token, &unused, id, error);
}

static bool check_signature(KeyRing *keys, int32_t key_id, const Pb__Token *token, GError **error)
{
    Password expected;
    if (!key_ring_sign(keys, key_id, token->identifier, &expected, error)) {
        return false;
    }
    if (token->password.len != sizeof expected.bytes ||
        CRYPTO_memcmp(token->password.data, expected.bytes, sizeof expected.bytes) != 0) {
        return fail(error, ERROR_BAD_TOKEN, "the token's signature is wrong");
    }
    return true;
}

bool container_token_verify(Arena *arena, KeyRing *keys, const ResourceTypes *types,
                            const Pb__Token *token, int64_t now, ContainerClaims *claims,
                            GError **error)
{
    const Pb__ContainerTokenId *id = NULL;
    ContainerId container;
    if (!read_container_token(arena, token, &id, &container, error) ||
        !check_signature(keys, id->key_id, token, error)) {
        return false;
    }
    if (id->expiry_time < now) {
        return fail(error, ERROR_BAD_TOKEN,
                    "the token of %s expired at %" PRId64 ", and the time here is %" PRId64
                    ": it was used late, or the machines' clocks differ",
                    container_id_text(container).text, id->expiry_time, now);
    }
    if (id->execution != PB__EXECUTION__EXECUTION_GUARANTEED) {
        return fail(error, ERROR_UNSUPPORTED, "Weft does not support opportunistic containers");
    }
    *claims = (ContainerClaims){
        .id = container,
        .node = proto_text(id->node),
        .user = proto_text(id->user),
        .partition = proto_text(id->partition),
        .priority = priority_from_proto(id->priority),
        .is_master = id->has_role && id->role == PB__CONTAINER_TOKEN_ID__ROLE__MASTER,
        .version = id->version,
        .request_id = id->request_id,
        .rm_id = id->rm_id,
        .creation_time = id->creation_time,
        .expiry_time = id->expiry_time,
        .log_context = id->log_context,
    };
    g_autoptr(GError) cause = NULL;
    return resource_from_proto(types, id->resource, &claims->resource, &cause) ||
           malformed(cause, error);
}

static bool read_master_claims(Arena *arena, Blob identifier, LoginClaims *claims, GError **error)
{
    const Pb__MasterTokenId *id = proto_decode(arena, master_token_id, identifier, error);
    if (id == NULL) {
        return false;
    }
    *claims = (LoginClaims){.key_id = id->key_id};
    return attempt_id_from_proto(id->attempt, &claims->attempt, error);
}

static bool read_node_claims(Arena *arena, Blob identifier, LoginClaims *claims, GError **error)
{
    const Pb__NodeTokenId *id = proto_decode(arena, node_token_id, identifier, error);
    if (id == NULL) {
        return false;
    }
    if (id->node == NULL || id->node->host == NULL || id->user == NULL) {
        return fail(error, ERROR_INVALID, "it does not name a node and a user");
    }
    *claims = (LoginClaims){
        .key_id = id->key_id,
        .user = id->user,
        .node = arena_printf(arena, "%s:%" PRId32, id->node->host, id->node->port),
    };
    return attempt_id_from_proto(id->attempt, &claims->attempt, error);
}

bool login_token_read(Arena *arena, KeyRing *keys, LoginTokenKind kind, Blob identifier,
                      LoginClaims *claims, Password *password, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool read = kind == LOGIN_TOKEN_MASTER ? read_master_claims(arena, identifier, claims, &cause)
                                           : read_node_claims(arena, identifier, claims, &cause);
    return read ? key_ring_sign(keys, claims->key_id, identifier, password, error)
                : malformed(cause, error);
}
