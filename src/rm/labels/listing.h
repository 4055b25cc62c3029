/* Which nodes have which labels, for reports over RPC and HTTP alike. */
#pragma once

#include "rm/context.h"
#include "rm/labels/table.h"

/*
 * Of Assignment, by host and port: each host and each node that has a label, whether it has
 * registered or not. The caller frees the array; what it points to holds until the next event.
 */
GArray *labelled_nodes(const ResourceManager *rm);

/* A label's name -> a GPtrArray of the elements of `nodes` that have it. The caller frees it. */
GHashTable *labelled_nodes_by_label(const GArray *nodes);

/* What the running nodes with one label come to, whatever their partitions. */
typedef struct {
    int node_count;
    Resource capacity;
    Resource used;
} LabelExtent;

/* For every label and merge at once, to be read with label_extent(). The caller frees it. */
GHashTable *label_extents(const Cluster *cluster);
LabelExtent label_extent(GHashTable *extents, const char *name);
