/* A ResourceManager on loopback, in this process, with the calls that its peers make. */
#pragma once

#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"
#include "proto/master.pb-c.h"
#include "proto/tracker.pb-c.h"
#include "rm/context.h"
#include "rpc/client.h"

typedef struct {
    Loop *loop;
    Resolver *resolver;
    Arena *arena; /* of every request and reply */
    char *directory;
    RmDaemon *daemon;
    ResourceManager *rm;
    const char *user;            /* who calls; at first "alice" */
    const char *real_user;       /* who calls on that user's behalf; at first NULL */
    const RpcSecurity *security; /* how it logs in, to rm/localhost; at first NULL */
    GError *error;               /* of the last call */
} Site;

/* With an empty configuration directory, and no daemon yet. */
Site *site_new(void);

/* Also audits the cluster. */
void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

#define PAIRS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* These write a file of the directory, which may be run, and give its path. */
const char *site_write(Site *site, const char *name, const char *text);
const char *site_configure(Site *site, const char *name, const char *const *pairs);

/* Starts the daemon, with `pairs`, which may be NULL, as its yarn-site.xml. */
void site_start(Site *site, const char *const *pairs);

/* The same, with recovery on, and the store in the directory. */
void site_start_with_store(Site *site, const char *const *pairs);

/* Audits the cluster, and ends the daemon. What is not stored yet is dropped, as in a crash. */
void site_stop(Site *site);

RpcClient *site_client(Site *site, Port port, const Pb__Token *token);

/* The reply, or NULL and site->error. Each call logs in anew. */
void *site_call(Site *site, Port port, const char *method, const void *request);
void *site_call_as_master(Site *site, const Pb__Token *token, const char *method,
                          const void *request);
void *site_call_by(Site *site, Port port, const RpcProtocol *protocol, const Pb__Token *token,
                   const char *method, const void *request);

/* A node of 8 GB and 8 vcores at 127.0.0.1. */
Pb__RegisterNodeReply *site_register_node(Site *site, int port);
Pb__HeartbeatReply *site_heartbeat(Site *site, int port, int32_t response_id);

/* Registers a node, and sends its first heartbeat. */
void site_add_node(Site *site, int port);

/* A spec with a new id and an unmanaged master. */
Pb__AppSpec *site_new_spec(Site *site);
bool site_submit(Site *site, const Pb__AppSpec *spec);
Pb__AppReport *site_report(Site *site, Pb__AppId *app);

/* Submits an unmanaged application, registers its master, and gives that master's token. */
Pb__Token *site_start_master(Site *site);

/* Asks for `count` containers of 1 GB. */
Pb__AllocateReply *site_allocate(Site *site, const Pb__Token *token, int32_t response_id,
                                 int count);

#define assert_failed(site, code, part)                  \
    do {                                                 \
        g_assert_error((site)->error, WEFT_ERROR, code); \
        assert_contains((site)->error->message, part);   \
    } while (0)
