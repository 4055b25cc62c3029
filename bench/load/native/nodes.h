/*
 * The pretend NodeManagers. They check that none is over-committed, that container tokens are
 * genuine, and that the server has no running container killed.
 */
#pragma once

#include "ledger.h"
#include "records.h"
#include "setup.h"

typedef struct Nodes Nodes;

/* They do not connect yet. `setup` outlives them. */
Nodes *nodes_new(const Setup *setup);
void nodes_free(Nodes *nodes);

/* One after the other. It runs the loop. */
void nodes_register(Nodes *nodes);

/* Starts the heartbeats. A node that still waits for a reply passes its turn. */
void nodes_beat(Nodes *nodes);

/* From 0. Gives up if there is no such node. */
int nodes_find(const Nodes *nodes, NodeName name);

/* A brief container runs for one heartbeat, and the others for ever. Its end goes in `ledger`. */
void nodes_launch(Nodes *nodes, int index, const Grant *grant, bool is_brief, Ledger *ledger);

/* For each heartbeat so far, the time until its reply. */
const Histogram *nodes_waits(const Nodes *nodes);
