#include "rm/access.h"

#include "auth/acl.h"
#include "rm/records.h"

#include <string.h>

static bool acls_are_off(const ResourceManager *rm)
{
    return !conf_bool(rm->conf, SETTING_ACL_ENABLE);
}

static bool admits(const char *acl, const Caller *caller)
{
    return acl_allows(acl, caller->user, caller->groups);
}

bool access_is_daemon_admin(const RmDaemon *daemon, const Caller *caller)
{
    return admits(daemon->admin_acl, caller) || strcmp(caller->user, g_get_user_name()) == 0;
}

bool access_is_admin(const ResourceManager *rm, const Caller *caller)
{
    return access_is_daemon_admin(rm->daemon, caller);
}

bool access_may_administer(const ResourceManager *rm, const Caller *caller, const Queue *queue)
{
    for (; queue != NULL; queue = queue->parent) {
        if (admits(queue->spec->admin_acl, caller)) {
            return true;
        }
    }
    return acls_are_off(rm);
}

bool access_may_submit(const ResourceManager *rm, const Caller *caller, const Queue *queue)
{
    for (; queue != NULL; queue = queue->parent) {
        if (admits(queue->spec->submit_acl, caller)) {
            return true;
        }
    }
    return acls_are_off(rm);
}

bool access_check_submit(const ResourceManager *rm, const Caller *caller, const Queue *queue,
                         GError **error)
{
    return access_may_submit(rm, caller, queue) || access_may_administer(rm, caller, queue) ||
           fail(error, ERROR_DENIED,
                "User %s does not have permission to submit applications to queue %s: see "
                "%sacl_submit_applications",
                caller->user, queue->spec->path, queue->spec->setting_prefix);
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
           access_may_administer(rm, caller, governing_queue(rm->cluster, app));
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

static bool has_priority_acls(const ResourceManager *rm, const Queue *queue)
{
    return !acls_are_off(rm) && queue->spec->priority_acls->len > 0;
}

/* Of the entries that name the caller, the one that goes highest; or NULL. */
static const PriorityAcl *best_priority_acl(const Caller *caller, const Queue *queue)
{
    const GArray *entries = queue->spec->priority_acls;
    const PriorityAcl *best = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const PriorityAcl *entry = &g_array_index(entries, PriorityAcl, i);
        if (admits(entry->acl, caller) &&
            (best == NULL || entry->max_priority >= best->max_priority)) {
            best = entry;
        }
    }
    return best;
}

bool access_check_priority(const ResourceManager *rm, const Caller *caller, const Queue *queue,
                           int32_t priority, GError **error)
{
    if (!has_priority_acls(rm, queue)) {
        return true;
    }
    const PriorityAcl *best = best_priority_acl(caller, queue);
    return (best != NULL && priority <= best->max_priority) ||
           fail(error, ERROR_DENIED,
                "User %s does not have permission to use priority %d in queue %s: see "
                "%sacl_application_max_priority",
                caller->user, priority, queue->spec->path, queue->spec->setting_prefix);
}

void access_default_priority(const ResourceManager *rm, const Caller *caller, const Queue *queue,
                             int32_t *priority)
{
    const PriorityAcl *best =
        has_priority_acls(rm, queue) ? best_priority_acl(caller, queue) : NULL;
    if (best != NULL) {
        *priority = MIN(best->default_priority, cluster_config(rm->cluster)->max_priority);
    }
}
