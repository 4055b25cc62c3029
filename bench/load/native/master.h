/*
 * An unmanaged application master. It checks every grant and completion that it is told of.
 *
 * An ask replaces the one before it, so changing an open ask races with grants and lets an honest
 * server give too many. Here an ask is renewed only once it is wholly met, which makes the bound
 * exact. Two asks, with different request ids, take turns, so that there is a backlog meanwhile.
 */
#pragma once

#include "nodes.h"

typedef struct Master Master;

/* Submits the application through `client`. It runs the loop. */
Master *master_submit(const Setup *setup, Nodes *nodes, RpcClient *client, const char *queue);
void master_free(Master *master);

/* Registers, if the server has issued the token by now. It runs the loop. */
bool master_attach(Master *master, RpcClient *client);

/* Asks for containers in the next call. False if both asks are still open. */
bool master_ask(Master *master, int count, bool is_brief);

/* From now on, renews each ask that has been met with one for this many brief containers. */
void master_keep_asking(Master *master, int count);

/* Cancels the asks for good. Grants that are already on their way stay legal. */
void master_withdraw(Master *master);

/* Calls, and once more if an ask is then renewed. One that still waits passes its turn. */
void master_heartbeat(Master *master);

/* Makes one call, after any that is under way, and runs the loop until it is answered. */
void master_allocate(Master *master);

int64_t master_granted(const Master *master);
int64_t master_completed(const Master *master);
