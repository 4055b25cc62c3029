/* Changes of labels, merges and tags. Running containers stay, and their usage moves with them. */
#pragma once

#include "sched/engine/engine.h"

/* The partition that the node's labels put it in. */
Partition *relabel_partition_of(const Engine *engine, const Node *node);

/* Whether the engine has the node filed otherwise than its labels now say. */
bool relabel_is_due(const Engine *engine, const Node *node);

/* Files it anew. It must have no undelivered container. */
void relabel_node(Engine *engine, Node *node);

/* When the catalogue has changed, the caller relabels each node that is due between these two. */
void relabel_begin(Engine *engine);
void relabel_end(Engine *engine);

/* Gives every ask the bids that its route now has. */
void relabel_follow_routes(Engine *engine);
