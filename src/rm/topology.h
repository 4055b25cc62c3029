/*
 * Where a host is: its IP address, and its rack from the operator's script or table. Neither can
 * keep a node out: a name that does not resolve stands for its own address, and a host whose rack
 * cannot be learnt is in the default rack, with a warning.
 */
#pragma once

#include "conf/conf.h"
#include "os/resolver.h"

#define DEFAULT_RACK "/default-rack"

enum {
    TOPOLOGY_MAX_SCRIPTS = 8, /* at one time */
    TOPOLOGY_SCRIPT_TIMEOUT_MS = 30 * 1000,
    TOPOLOGY_MAX_WAITING = 50000, /* hosts */
};

typedef struct Topology Topology;

typedef struct {
    const char *ip;
    const char *rack;
} Location;

/* `location` is valid during the call, and NULL if the topology is being freed. */
typedef void (*LocationFunc)(const Location *location, void *data);

/* Reads the table, if there is one, which blocks. `resolver` outlives the result. */
Topology *topology_new(Loop *loop, Resolver *resolver, const Conf *conf);
void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)

/* Calls `done` exactly once, never before returning, unless it fails with ERROR_LIMIT. */
bool topology_locate(Topology *topology, const HostPort *node, LocationFunc done, void *data,
                     GError **error);
