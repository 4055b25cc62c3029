/* Which hosts may be in the cluster, by its include and exclude files. */
#pragma once

#include "rm/context.h"

typedef struct Membership Membership;

typedef enum {
    MISSING_EXCLUDE_FAILS,
    MISSING_EXCLUDE_WARNS, /* many clusters name the file long before they first write it */
} MissingExclude;

/* Reads both files. It blocks, and may run on any thread. */
Membership *membership_load(const Conf *conf, MissingExclude missing, GError **error);
void membership_free(Membership *membership);

/* Fails with ERROR_DENIED, and says which file keeps the host out. */
bool membership_check(const Membership *membership, const char *host, const char *ip,
                      GError **error);

/*
 * These two make the cluster agree with rm->membership. Draining nodes that are welcome again go
 * back to work. The others leave at once, or else when their work is done: within the time that the
 * exclude file gives the host, or else `seconds`, which is negative for no limit.
 */
void membership_enforce(ResourceManager *rm);
void membership_enforce_gracefully(ResourceManager *rm, int32_t seconds);

/* Ends the wait for every node that is draining. */
void membership_stop_draining_nodes(ResourceManager *rm);

/*
 * Forgets the inactive nodes that, where there is an include file, have been in neither file for
 * yarn.resourcemanager.node-removal-untracked.timeout-ms. To be called a few times in that span.
 */
void membership_forget_untracked_nodes(ResourceManager *rm);

/* Drains one node until `seconds` after `started`; if that is negative, until its work is done. */
void membership_drain_node(ResourceManager *rm, Node *node, int64_t started, int32_t seconds);
