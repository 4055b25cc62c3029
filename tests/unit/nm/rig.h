/*
 * A real NodeManager on loopback, with its real shim and downloader. The rig plays its
 * ResourceManager and an application's master. Its directories are "local" and "logs" in the
 * scratch directory, which containers know as $OUT.
 */
#pragma once

#include "auth/tokens.h"
#include "core/exit_status.h"
#include "nm/nm.h"
#include "proto/build.h"
#include "proto/containers.pb-c.h"
#include "proto/convert.h"
#include "proto/tracker.pb-c.h"
#include "rpc/client.h"
#include "rpc/server.h"
#include "scratch.h"
#include "test.h"

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Every message and string that the rig gives lies in its arena. */
typedef struct {
    Scratch *scratch;
    Arena *arena;
    Loop *loop;
    Resolver *resolver;
    Timer *tick;
    int64_t deadline;

    KeyRing *container_keys;
    KeyRing *node_keys;
    RpcServer *tracker;
    HostPort tracker_address;
    int64_t rm_id;
    int64_t interval_ms;
    const char *refusal;        /* if set, a registration is refused with it */
    int heartbeats_to_lose;     /* these fail, unread */
    Pb__HeartbeatReply *orders; /* for the test to add to; the next heartbeat takes them */

    const Pb__RegisterNodeRequest *registration; /* the last of each */
    const Pb__HeartbeatRequest *heartbeat;
    int registrations;
    int heartbeats;
    bool unregistered;
    GPtrArray *ends; /* each Pb__ContainerStatus that said COMPLETE */

    NodeManager *nm;
    Conf *conf;
    bool stopped;
    const char *failure; /* why it stopped, or NULL */

    ContainerId last_id; /* a test changes the attempt in it to be another master */
    const char *user;
} Rig;

/* Without a NodeManager yet. */
Rig *rig_new(void);

/* Creates the NodeManager, in place of any earlier one. `settings` are pairs, or NULL. */
bool rig_try_node(Rig *rig, const char *const *settings, GError **error);

/* The same, and waits for its first heartbeat. Returns `rig`. */
Rig *rig_start(Rig *rig, const char *const *settings);

/* Stops the NodeManager, if it runs. */
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Runs the loop until the condition holds. A test that hangs fails, with the condition's text. */
#define RIG_AWAIT(rig, condition)                  \
    while (!(condition)) {                         \
        rig_step((rig), G_STRLOC ": " #condition); \
    }
void rig_step(Rig *rig, const char *awaited);

/* Waits until the node has carried out `orders`. */
void rig_send_orders(Rig *rig);

/* For the next container of the present master. */
ContainerClaims rig_claims(Rig *rig);
Pb__Token *rig_sign(Rig *rig, const ContainerClaims *claims);
Pb__Token *rig_node_token(Rig *rig);

/* `script` is run by bash as it is written. */
Pb__LaunchSpec *rig_spec(Rig *rig, const char *script);

/* Adds `name`, of the scratch directory, as a plain file of the application's. */
Pb__LocalFile *rig_add_file(Rig *rig, Pb__LaunchSpec *spec, const char *link, const char *name);
void rig_add_variable(Rig *rig, Pb__LaunchSpec *spec, const char *name, const char *value);

/* One call, on a connection of its own. */
const void *rig_call(Rig *rig, const Pb__Token *login, const char *method, const void *request,
                     GError **error);

/* Fails with the refusal of the call, or of the container. */
bool rig_try_start(Rig *rig, const Pb__Token *token, Pb__LaunchSpec *spec, GError **error);
ContainerId rig_launch(Rig *rig, Pb__LaunchSpec *spec);

/* Launches a container that sleeps, and waits until it runs. */
ContainerId rig_launch_sleeper(Rig *rig, pid_t *pid);

Pb__ContainerList *rig_list_of(Rig *rig, ContainerId id);
void rig_stop(Rig *rig, ContainerId id);
const Pb__ContainerStatus *rig_status(Rig *rig, ContainerId id, GError **error);

/* Waits until a heartbeat reports that end, with `words` in the diagnostics. */
void rig_assert_end(Rig *rig, ContainerId id, int exit_status, const char *words);

/* Runs a container, which must succeed, and gives its standard output. */
const char *rig_output(Rig *rig, Pb__LaunchSpec *spec);

/* A zombie counts as gone. */
bool process_is_alive(pid_t pid);
