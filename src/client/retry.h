/*
 * Where and when to try a call again. It does no I/O, so RPC and REST share it.
 *
 * A call goes round its peers without a pause. Between rounds it pauses for 10 ms at first, and for
 * twice as long each time, until its patience is over.
 */
#pragma once

#include "conf/conf.h"

typedef struct {
    int64_t max_wait_ms; /* negative for ever */
    int64_t max_pause_ms;
    int64_t timeout_ms; /* of one try, at first */
} Patience;

/* With the ResourceManagers, as Hadoop's settings have it for a NodeManager and for a master. */
Patience patience_of_node(const Conf *conf);
Patience patience_of_master(const Conf *conf);

/* Of someone at a terminal: none with a single ResourceManager, and enough to see a failover. */
Patience patience_of_command(const Conf *conf);

/* A master's, with a NodeManager. */
Patience patience_with_node(const Conf *conf);

/* One call's tries. Set the first four fields. */
typedef struct {
    Patience patience;
    size_t peer_count;
    int64_t start_time;
    const char *setting; /* that has the address, if the peer is a ResourceManager; else NULL */

    size_t failures;
    int64_t pause_ms;
    bool warned;
} Retry;

/* Whether the error says that the peer is away or not in charge, rather than what it thinks. */
bool retry_applies(const GError *error);

/* After such an error: the pause before the next peer is tried, or -1 to give up. */
int64_t retry_next(Retry *retry, const GError *error, int64_t now);

/* For the next try. It grows as the call waits, so that a peer that is only slow gets its time. */
int64_t retry_timeout_ms(const Retry *retry, int64_t now);

/* The addresses that `setting` stands for, as HostPorts: one for each ResourceManager. */
GArray *retry_addresses(const Conf *conf, Setting setting);

/* "host:port, host:port", for a message. The caller frees it. */
char *retry_addresses_text(const GArray *addresses);
