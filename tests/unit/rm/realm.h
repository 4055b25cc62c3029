/* A Kerberised ResourceManager with a store, and stand-ins for its NameNode and for a node. */
#pragma once

#include "auth/delegation.h"
#include "rpc/proxy_users.h"
#include "site.h"

typedef struct {
    Site *site;
    Arena *arena; /* the site's */
    RpcSecurity *caller;
    Timer *pulse;

    /* The NameNode. It takes any token whose password is "good". */
    RpcSecurity *security;
    Groups *groups;
    ProxyUsers *proxies;
    RpcServer *namenode;
    const char *service;
    bool is_away;
    int64_t renewal_ms;  /* how long a renewal lasts; at first an hour */
    int64_t max_life_ms; /* of the tokens that are made from now on; at first a day */
    GString *calls;      /* "renew 1, cancel 1, get alice, " */
    int32_t last_number;

    RpcServer *node;
    int node_port;
    int32_t response_id;
    int launches;
} Realm;

/* `pairs` may be NULL. Calls are at first alice's. */
Realm *realm_new(const char *const *pairs);
void realm_free(Realm *realm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Realm, realm_free)

/* Calls are this principal's from now on; with NULL, they have only a token to log in with. */
void realm_become(Realm *realm, const char *principal);

/* Once all is stored. The node does not return. */
void realm_restart(Realm *realm);

/* One of the NameNode's, for alice; with another kind or service, one like it. */
Pb__Token *realm_token(Realm *realm, const char *renewer);

/* Puts the tokens, up to a NULL, in the spec's credentials. */
Pb__AppSpec *realm_spec(Realm *realm, ...) G_GNUC_NULL_TERMINATED;

App *realm_submit(Realm *realm, const Pb__AppSpec *spec);
void realm_kill(Realm *realm, const Pb__AppSpec *spec);

void realm_add_node(Realm *realm);

/* Both the request and its status may be empty. */
Pb__HeartbeatReply *realm_heartbeat(Realm *realm, Pb__HeartbeatRequest *request);

/* How often `call` is among the NameNode's calls. */
int realm_count(const Realm *realm, const char *call);

/* Runs the loop until the condition holds. */
#define realm_await(realm, condition)   \
    while (!(condition)) {              \
        loop_step((realm)->site->loop); \
    }

/* Of the ResourceManager's own tokens. Each gives NULL and site->error if it fails. */
Pb__Token *realm_get_token(Realm *realm, const char *renewer);
void *realm_send_token(Realm *realm, const char *method, const Pb__Token *token);
