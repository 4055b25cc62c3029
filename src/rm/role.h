/* Whether a daemon is active or a standby, and how it goes from one to the other. */
#pragma once

#include "rm/context.h"
#include "rpc/server.h"

enum {
    ROLE_MAX_WAITING_CALLS = 100,
};

/* Even after a failure, role_stop() is due. */
bool role_start(RmDaemon *daemon, GError **error);
void role_stop(RmDaemon *daemon);

/* The active part, if it has recovered and may act. Otherwise fails with ERROR_STANDBY. */
ResourceManager *role_active(const RmDaemon *daemon, GError **error);

/* Whether it is certain, at this moment, that no other has been elected. */
bool role_may_act(const RmDaemon *daemon);

/* For a handler to return. It becomes active, whoever else is, and then answers the call. */
bool role_serve_activation(RmDaemon *daemon, RpcCall *call, GError **error);

/* It becomes a standby, and leaves the next election to the others. */
void role_step_down(RmDaemon *daemon, const char *cause);

/* Fails with ERROR_UNHEALTHY if it is known that it could not take over. */
bool role_check_health(const RmDaemon *daemon, GError **error);

/* In the words of Hadoop's REST API, where there is an election. */
const char *role_zookeeper_state(const RmDaemon *daemon);
