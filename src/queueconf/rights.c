#include "queueconf/rights.h"

#include "queueconf/placement.h"
#include "sched/report.h"

static bool acls_are_off(Entrant who)
{
    return !conf_bool(who.conf, SETTING_ACL_ENABLE);
}

bool rights_may_administer(Entrant who, const Queue *queue)
{
    for (; queue != NULL; queue = queue->parent) {
        if (acl_allows(queue->spec->admin_acl, who.subject)) {
            return true;
        }
    }
    return acls_are_off(who);
}

bool rights_may_submit(Entrant who, const Queue *queue)
{
    for (; queue != NULL; queue = queue->parent) {
        if (acl_allows(queue->spec->submit_acl, who.subject)) {
            return true;
        }
    }
    return acls_are_off(who);
}

bool rights_check_submit(Entrant who, const Queue *queue, GError **error)
{
    return rights_may_submit(who, queue) || rights_may_administer(who, queue) ||
           fail(error, ERROR_DENIED,
                "User %s does not have permission to submit applications to queue %s: see "
                "%sacl_submit_applications",
                who.subject.user, queue->spec->path, queue->spec->setting_prefix);
}

static bool has_priority_acls(Entrant who, const Queue *queue)
{
    return !acls_are_off(who) && queue->spec->priority_acls->len > 0;
}

/* Of the entries that name the entrant, the one that goes highest; or NULL. */
static const PriorityAcl *best_priority_acl(Entrant who, const Queue *queue)
{
    const GArray *entries = queue->spec->priority_acls;
    const PriorityAcl *best = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const PriorityAcl *entry = &g_array_index(entries, PriorityAcl, i);
        if (acl_allows(entry->acl, who.subject) &&
            (best == NULL || entry->max_priority >= best->max_priority)) {
            best = entry;
        }
    }
    return best;
}

bool rights_check_priority(Entrant who, const Queue *queue, int32_t priority, GError **error)
{
    if (!has_priority_acls(who, queue)) {
        return true;
    }
    const PriorityAcl *best = best_priority_acl(who, queue);
    return (best != NULL && priority <= best->max_priority) ||
           fail(error, ERROR_DENIED,
                "User %s does not have permission to use priority %d in queue %s: see "
                "%sacl_application_max_priority",
                who.subject.user, priority, queue->spec->path, queue->spec->setting_prefix);
}

bool rights_admit(void *context, const Queue *queue, int32_t *priority, GError **error)
{
    const Submitter *submitter = context;
    Entrant who = submitter->who;
    int32_t highest = cluster_config(submitter->cluster)->max_priority;
    const PriorityAcl *best = !submitter->has_priority && has_priority_acls(who, queue)
                                  ? best_priority_acl(who, queue)
                                  : NULL;
    if (best != NULL) {
        *priority = MIN(best->default_priority, highest);
    }
    if (placement_workflow_priority(cluster_plan(submitter->cluster), queue, submitter->tags,
                                    priority)) {
        *priority = MIN(*priority, highest);
    }
    return rights_check_submit(who, queue, error) &&
           rights_check_priority(who, queue, *priority, error);
}
