/*
 * The NodeManager daemon. Several may share a process and a loop, each with its own directories.
 *
 *     nm, daemon.h        its start and stop, and what its parts share
 *     container_service   masters' calls
 *     reporter            registration and heartbeats, with `labels`, `capacity` and `resize`
 *     registry            the applications and containers that it knows; `app_tokens` has theirs
 *     container           one container's life cycle; container_stages.c does each stage's work
 *     launch_plan         a launch context, checked
 *     workspace           a container's directories, and in them its `script`, with the variables
 *                         of `environment` and `site_environment`
 *     shim                the daemon's end of weft-shim
 *     monitor             measures the `machine` and the containers, by the rules of `memory`
 *     isolation           sets up cgroups/ and gpus/
 *     disks               the local and log directories; `layout` says what lies where in them
 *     janitor, leftovers  removal: in the background, and of what an earlier run left
 *     log_files           reads what containers have logged
 *     keep, recovery      to and from the records of `state`, which lie in `database`
 *     audit, counts.h     what is recorded and counted
 *
 *     aggregation/  uploads logs             launcher/  acts as an application's user
 *     cache/        downloads files          rest/      the web port
 *     cgroups/      enforces limits          services/  auxiliary services
 *     gpus/         finds and assigns GPUs   shuffle/   MapReduce's shuffle
 *     health/       checks of the node
 */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"

typedef struct NodeManager NodeManager;

/*
 * The daemon has stopped, and its containers are gone or left to the next run. `error` is NULL
 * after nm_stop() and after the ResourceManager decommissioned the node; otherwise it says why the
 * daemon could not go on. Called once, from the loop. It may call nm_free().
 */
typedef void (*NmStoppedFunc)(const GError *error, void *data);

/*
 * Recovers what an earlier run left in its directories, or else ends and removes it; and listens,
 * and begins to register; the daemon then serves while the loop runs. It takes a reference to
 * `conf`, which was loaded with ROLE_NODEMANAGER.
 */
NodeManager *nm_new(Loop *loop, Conf *conf, NmStoppedFunc on_stopped, void *data, GError **error);

/* Unregisters, ends every container and removes its files; then calls `on_stopped`. Repeatable.
 * With supervised recovery it only calls `on_stopped`. */
void nm_stop(NodeManager *nm);

/* Before `on_stopped`, it tells the containers to end, unless recovery is on, but does not wait.
 * NULL is allowed. */
void nm_free(NodeManager *nm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeManager, nm_free)

/*
 * SETTING_NM_ADDRESS or SETTING_NM_WEBAPP_ADDRESS, as it is told to peers: with this machine's name
 * in place of a wildcard, and the port that the kernel chose in place of 0.
 */
HostPort nm_address(const NodeManager *nm, Setting address);
