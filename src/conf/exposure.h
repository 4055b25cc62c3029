/* Whether a daemon is open to the network. */
#pragma once

#include "conf/conf.h"

/*
 * For one daemon's role: NULL, or the sentence that says on which port it listens beyond loopback
 * without authentication, and what follows from that. The caller frees it. It resolves nothing,
 * so of all names only localhost counts as loopback.
 */
char *exposure_describe(const Conf *conf, Role role);

/* Adds that as a warning, for each daemon in `roles`. */
void exposure_check(const Conf *conf, Role roles, Findings *findings);
