/*
 * YARN's three tokens, laid out as Hadoop's are. Each kind has a KeyRing of its own.
 *
 *   master      lets an attempt's master log in to the ResourceManager
 *   node        lets it log in to one NodeManager
 *   container   tells that NodeManager what the ResourceManager granted
 *
 * Tokens and claims lie in `arena`. A token's service is empty: clients fill it in themselves.
 */
#pragma once

#include "auth/keys.h"
#include "core/ids.h"
#include "core/resource_types.h"

#define MASTER_TOKEN_KIND "YARN_AM_RM_TOKEN"
#define NODE_TOKEN_KIND "NMToken"
#define CONTAINER_TOKEN_KIND "ContainerToken"

/*
 * It is signed with the newest key, since no one but its issuer checks it. A master whose login has
 * another key_id than key_ring_newest_id() is due a new one.
 */
Pb__Token *master_token_new(Arena *arena, KeyRing *keys, AttemptId attempt);

/* Those that a master holds are due again when key_ring_signing_id() has changed. */
Pb__Token *node_token_new(Arena *arena, KeyRing *keys, AttemptId attempt, const char *host,
                          int port, const char *user);

typedef struct {
    ContainerId id;
    const char *node; /* "host:port", as the node registered */
    const char *user;
    const char *partition; /* "" for the default one */
    Resource resource;
    int32_t priority;
    bool is_master;
    int32_t version; /* counts the changes to its size */
    int64_t request_id;
    int64_t rm_id; /* the cluster time of the ResourceManager that granted it */
    int64_t creation_time;
    int64_t expiry_time; /* the last moment at which it may be started */
    Blob log_context;    /* the AppSpec's; may be empty */
} ContainerClaims;

Pb__Token *container_token_new(Arena *arena, KeyRing *keys, const ResourceTypes *types,
                               const ContainerClaims *claims);

/*
 * Reads what a container token says WITHOUT believing it, so that a refusal can name the container.
 * Fails with ERROR_BAD_TOKEN on a NULL or malformed one.
 */
bool container_token_id(Arena *arena, const Pb__Token *token, ContainerId *id, GError **error);

/*
 * Checks the signature and, against `now`, the expiry; fails with ERROR_BAD_TOKEN, or with
 * ERROR_UNSUPPORTED for an opportunistic container. The caller still compares the node, the rm_id,
 * and the application and user of the login.
 */
bool container_token_verify(Arena *arena, KeyRing *keys, const ResourceTypes *types,
                            const Pb__Token *token, int64_t now, ContainerClaims *claims,
                            GError **error);

typedef enum {
    LOGIN_TOKEN_MASTER,
    LOGIN_TOKEN_NODE,
} LoginTokenKind;

/* What a master token or a node token says. */
typedef struct {
    AttemptId attempt;
    int32_t key_id;
    const char *user; /* node tokens only: who submitted the application */
    const char *node; /* node tokens only: "host:port" */
} LoginClaims;

/*
 * Reads an identifier, and works out the password that its holder has yet to prove that it knows.
 * Fails with ERROR_BAD_TOKEN.
 */
bool login_token_read(Arena *arena, KeyRing *keys, LoginTokenKind kind, Blob identifier,
                      LoginClaims *claims, Password *password, GError **error);
