/* Changes of containers' sizes on the wire: to and from masters, and to and from nodes. */
#pragma once

#include "proto/master.pb-c.h"
#include "proto/tracker.pb-c.h"
#include "rm/context.h"

enum {
    MAX_UPDATES_PER_CALL = 100000
};

/* Sets call->changes. An update that is no change of size is refused in `reply`. */
bool updates_read(const ResourceManager *rm, const Pb__AllocateRequest *request, MasterCall *call,
                  Pb__AllocateReply *reply, Arena *arena, GError **error);

/*
 * Adds the containers that have changed, with their new tokens, and the changes that are refused.
 */
void updates_tell_master(ResourceManager *rm, Attempt *attempt, const MasterNews *news,
                         Pb__AllocateReply *reply, Arena *arena);

/* Sets status->increased. */
bool updates_read_increased(const ResourceManager *rm, const Pb__NodeStatus *message,
                            NodeStatus *status, Arena *arena, GError **error);

void updates_tell_node(ResourceManager *rm, Node *node, Pb__HeartbeatReply *reply, Arena *arena);
