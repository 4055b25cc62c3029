/* Who may do what, over RPC and HTTP alike. */
#pragma once

#include "queueconf/rights.h"
#include "rm/context.h"

typedef struct {
    const char *user;
    const char *const *groups; /* ends with NULL; see auth/groups.h */
    const char *address;       /* where the call came from, for diagnostics; may be NULL */
    const char *real_user;     /* who calls on that user's behalf; or NULL */
} Caller;

/* The daemon's own: under Kerberos that of its principal, whoever runs the process. */
const char *access_own_user(const RmDaemon *daemon);

/* yarn.admin.acl, or the daemon's own user. As in Hadoop, this holds even if ACLs are off. */
bool access_is_daemon_admin(const RmDaemon *daemon, const Caller *caller);
bool access_is_admin(const ResourceManager *rm, const Caller *caller);

/* For the options of the daemon's servers. */
const struct ProxyUsers *access_proxy_users(void *daemon);

/* With yarn.acl.enable off, each of the rest allows everyone. */

/* The owner, an administrator of the cluster or the queue, or those whom the application names. */
bool access_may_view(ResourceManager *rm, const Caller *caller, const App *app);

/* The same, and the same with the list for changes. They fail with ERROR_DENIED. */
bool access_check_view(ResourceManager *rm, const Caller *caller, const App *app, GError **error);
bool access_check_modify(ResourceManager *rm, const Caller *caller, const App *app, GError **error);

/* For the rights on queues, which queueconf/rights.h has. */
Entrant access_entrant(const ResourceManager *rm, const Caller *caller);
