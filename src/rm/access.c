#include "rm/access.h"

#include "auth/acl.h"
#include "rm/records.h"
#include "rpc/security.h"

#include <string.h>

static bool acls_are_off(const ResourceManager *rm)
{
    return !conf_bool(rm->conf, SETTING_ACL_ENABLE);
}

static AclSubject subject_of(const Caller *caller)
{
    return (AclSubject){caller->user, caller->groups, caller->real_user};
}

static bool admits(const char *acl, const Caller *caller)
{
    return acl_allows(acl, subject_of(caller));
}

const char *access_own_user(const RmDaemon *daemon)
{
    const char *own = rpc_security_or_open(daemon->security)->user;
    return own != NULL ? own : g_get_user_name();
}

bool access_is_daemon_admin(const RmDaemon *daemon, const Caller *caller)
{
    return admits(daemon->admin_acl, caller) || strcmp(caller->user, access_own_user(daemon)) == 0;
}

bool access_is_admin(const ResourceManager *rm, const Caller *caller)
{
    return access_is_daemon_admin(rm->daemon, caller);
}

const struct ProxyUsers *access_proxy_users(void *daemon)
{
    return ((const RmDaemon *)daemon)->proxy_users;
}

Entrant access_entrant(const ResourceManager *rm, const Caller *caller)
{
    return (Entrant){rm->conf, subject_of(caller)};
}

/* The queue of an application that has ended may be gone: then its nearest ancestor decides. */
static const Queue *governing_queue(Cluster *cluster, const App *app)
{
    const Queue *queue = cluster_queue_of(cluster, app);
    g_autofree char *path = queue == NULL ? g_strdup(app->queue) : NULL;
    while (queue == NULL) {
        queue = cluster_find_queue(cluster, path, NULL);
        char *last_dot = strrchr(path, '.');
        if (last_dot == NULL) {
            break;
        }
        *last_dot = '\0';
    }
    return queue != NULL ? queue : cluster_root(cluster);
}

static bool has_right(ResourceManager *rm, const Caller *caller, const App *app, const char *acl)
{
    return acls_are_off(rm) || strcmp(caller->user, app->user) == 0 || admits(acl, caller) ||
           access_is_admin(rm, caller) ||
           rights_may_administer(access_entrant(rm, caller), governing_queue(rm->cluster, app));
}

bool access_may_view(ResourceManager *rm, const Caller *caller, const App *app)
{
    return has_right(rm, caller, app, app_record(app)->view_acl);
}

static bool deny(const Caller *caller, const char *operation, const App *app, GError **error)
{
    return fail(error, ERROR_DENIED, "User %s cannot perform operation %s on %s", caller->user,
                operation, app_id_text(app->id).text);
}

bool access_check_view(ResourceManager *rm, const Caller *caller, const App *app, GError **error)
{
    return access_may_view(rm, caller, app) || deny(caller, "VIEW_APP", app, error);
}

bool access_check_modify(ResourceManager *rm, const Caller *caller, const App *app, GError **error)
{
    return has_right(rm, caller, app, app_record(app)->modify_acl) ||
           deny(caller, "MODIFY_APP", app, error);
}
