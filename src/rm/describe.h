/* What reports share, over RPC and HTTP alike. Each text lies in `arena`, or is constant. */
#pragma once

#include "rm/context.h"

/* Of every daemon's URLs: "http" or "https". */
const char *describe_scheme(const ResourceManager *rm);

/*
 * Where to follow an application: the web proxy, or an unmanaged master's own page. After a failure
 * or a kill, and for such a master without a page, it is the application's in the web UI.
 */
const char *describe_tracking_url(const ResourceManager *rm, const Attempt *attempt, const App *app,
                                  Arena *arena);

/* What the master has registered, or "N/A"; but after a failure or a kill, the same as above. */
const char *describe_original_url(const ResourceManager *rm, const Attempt *attempt, Arena *arena);

/* From 0 to 1. As in Hadoop it becomes 1 when a master that has run ends, however it does. */
float describe_progress(const App *app);

/* A share of its parent's, from 0 to 1; but as in Hadoop, 0 for a weight in the legacy mode. */
double describe_capacity(const Cluster *cluster, const Share *share);

/* The amounts that are configured as such; 0 for the other types. `portions` may be NULL. */
Resource describe_absolute_amounts(const Portion *portions, const ResourceTypes *types);

/* Where a node serves a container's logs. */
const char *describe_log_url(const ResourceManager *rm, const Node *node, ContainerId container,
                             const char *user, Arena *arena);

/* The end of its lifetime in ISO 8601, or "UNLIMITED"; and the seconds until then, or -1. */
const char *describe_expiry(const App *app, Arena *arena);
int64_t describe_seconds_left(const App *app, int64_t now);

/* How much of an active node's machine is in use, by anyone, as fractions. */
typedef struct {
    double memory;
    double processors;
} MachineLoad;

MachineLoad describe_load(const Node *node);

/* As in Hadoop: how busy each running machine is, times what its node offers. */
typedef struct {
    double memory_mb;
    double vcores;
} ClusterLoad;

ClusterLoad describe_cluster_load(const Cluster *cluster);

/* The cluster's diagnostics, and any warnings about the application's tokens. */
const char *describe_diagnostics(const ResourceManager *rm, const App *app, Arena *arena);
