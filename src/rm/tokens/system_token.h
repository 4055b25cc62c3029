/*
 * With yarn.resourcemanager.proxy-user-privileges.enabled, an application that has no HDFS token,
 * or one that is near its end, gets a new one. Its nodes download and upload with that.
 */
#pragma once

#include "rm/tokens/holding.h"

/* Gets one if that is due. Gives when to look again, by the loop's clock, or TIME_NEVER. */
int64_t system_token_review(Holding *holding);

/* Whether a master that is started now would find its node without any HDFS token. */
bool system_token_is_awaited(const Holding *holding);

void system_tokens_tell_node(const Renewer *renewer, const Pb__HeartbeatRequest *request,
                             Pb__HeartbeatReply *reply, Arena *arena);
