/*
 * The node's auxiliary services: MapReduce's shuffle in this process, and any other in one JVM.
 *
 * What an application has given them is kept until they have heard of its end, and with recovery
 * it is stored, so a new JVM or a new run of the node can be told again.
 *
 *     catalog  which services are configured, and who runs each
 *     host     the JVM, whose own source is in services/ at the top of the tree
 */
#pragma once

#include "core/ids.h"
#include "nm/daemon.h"
#include "nm/launch_plan.h"
#include "nm/state.pb-c.h"
#include "proto/records.pb-c.h"

#define KEPT_SERVICES "services"

enum {
    SERVICES_MAX_DATA_BYTES = 64 * 1024 /* from one container, for one service */
};

/*
 * Opens the shuffle's port, and starts the JVM if one is needed. Once that is up it calls
 * `on_started` with `nm`; if it does not come up, the node gives up.
 */
Services *services_new(NodeManager *nm, LoopFunc on_started, GError **error);

/* No one who waits is told. */
void services_free(Services *services);

/* Whether each service has told its metadata, before which the node must not register. */
bool services_have_started(const Services *services);

/* Why a service is down, or NULL. Valid for this turn of the loop. */
const char *services_trouble(const Services *services);

/* Refuses a start that has data for a service that is not here, with ERROR_BAD_AUX_SERVICE; or too
 * much for one, or twice, with ERROR_LIMIT. */
bool services_admit(const Services *services, const Pb__LaunchSpec *spec, GError **error);

/* Each service's metadata, in `arena`: for a start's reply, and as variables that end with {0}. */
Pb__BytesEntry **services_metadata(const Services *services, Arena *arena, size_t *count);
Variable *services_variables(const Services *services, Arena *arena);

/* Hands over the data of a start that has been admitted. */
void services_take_data(Services *services, AppId id, const char *user, const Pb__LaunchSpec *spec);

/* The same for an earlier run's record. */
void services_restore(Services *services, AppId id, const Pb__KeptServices *kept);

void services_end_app(Services *services, AppId id);

typedef struct {
    ContainerId id;
    const char *user;
    Resource resource;
    bool is_master;
} ServedContainer;

/* `failure` is NULL if the services know the container, and all that its application gave them. */
typedef void (*ServicesFunc)(const char *failure, void *data);

/* Calls `done` once; at once if there is nothing to wait for. */
void services_start_container(Services *services, const ServedContainer *served, ServicesFunc done,
                              void *data);

/* `done` is not called afterwards. It does nothing for a container that was not started. */
void services_end_container(Services *services, ContainerId id);

/* NULL if MapReduce's shuffle is not among them. */
const struct Shuffle *services_shuffle(const Services *services);
