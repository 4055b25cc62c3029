/* Who may do what, over RPC and HTTP alike. */
#pragma once

#include "rm/context.h"

typedef struct {
    const char *user;
    const char *const *groups; /* ends with NULL; see auth/groups.h */
    const char *address;       /* where the call came from, for diagnostics; may be NULL */
} Caller;

/* yarn.admin.acl, or the daemon's own user. As in Hadoop, this holds even if ACLs are off. */
bool access_is_daemon_admin(const RmDaemon *daemon, const Caller *caller);
bool access_is_admin(const ResourceManager *rm, const Caller *caller);

/* With yarn.acl.enable off, each of the rest allows everyone. */

/* The owner, an administrator of the cluster or the queue, or those whom the application names. */
bool access_may_view(ResourceManager *rm, const Caller *caller, const App *app);

/* The same, and the same with the list for changes. They fail with ERROR_DENIED. */
bool access_check_view(ResourceManager *rm, const Caller *caller, const App *app, GError **error);
bool access_check_modify(ResourceManager *rm, const Caller *caller, const App *app, GError **error);

/* A right on any ancestor is enough. */
bool access_may_submit(const ResourceManager *rm, const Caller *caller, const Queue *queue);
bool access_may_administer(const ResourceManager *rm, const Caller *caller, const Queue *queue);

/* Either of those rights lets a caller put an application in a queue. Fails with ERROR_DENIED. */
bool access_check_submit(const ResourceManager *rm, const Caller *caller, const Queue *queue,
                         GError **error);

/* Fails with ERROR_DENIED if the queue's priority ACLs do not let the caller go that high. */
bool access_check_priority(const ResourceManager *rm, const Caller *caller, const Queue *queue,
                           int32_t priority, GError **error);

/* Replaces *priority if the queue's priority ACLs give the caller a default of their own. */
void access_default_priority(const ResourceManager *rm, const Caller *caller, const Queue *queue,
                             int32_t *priority);
