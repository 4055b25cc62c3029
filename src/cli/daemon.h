/* What `weft resourcemanager` and `weft nodemanager` have in common. */
#pragma once

#include "cli/arguments.h"
#include "conf/conf.h"

extern const Option DAEMON_OPTIONS[];

/* Readies the process to be a daemon, loads the configuration, and logs its warnings. */
Conf *daemon_prepare(const Arguments *arguments, Role role, GError **error);

void daemon_log_warnings(const Findings *findings);
