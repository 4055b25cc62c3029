/* The daemon's five listening sockets, and what each serves. */
#pragma once

#include "rm/context.h"

/* Sets of ports, with a bit for each. */
enum {
    PORTS_ACTIVE = 1 << PORT_CLIENT | 1 << PORT_MASTER | 1 << PORT_TRACKER, /* need daemon->rm */
    PORTS_LASTING = 1 << PORT_ADMIN | 1 << PORT_WEB, /* a standby has these too */
};

/*
 * Fills in the daemon's addresses, and fails if one is taken: a daemon that is started twice by
 * mistake must not get as far as claiming the store.
 */
bool ports_prepare(RmDaemon *daemon, GError **error);

/* Leaves alone those that are open. Even after a failure, ports_close() is due. */
bool ports_open(RmDaemon *daemon, unsigned ports, GError **error);

/* After this, no reply that is under way reads daemon->rm. */
void ports_close(RmDaemon *daemon, unsigned ports);
