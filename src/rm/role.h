/* Whether a daemon is active or a standby, and how it goes from one to the other. */
#pragma once

#include "rm/context.h"

/* Even after a failure, role_stop() is due. */
bool role_start(RmDaemon *daemon, GError **error);
void role_stop(RmDaemon *daemon);

/* The active part, if it may act at this moment. Otherwise fails with ERROR_STANDBY. */
ResourceManager *role_active(const RmDaemon *daemon, GError **error);
