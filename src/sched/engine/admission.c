#include "sched/engine/admission.h"

#include "sched/policy.h"

/* A maximum that equals the parent's is no limit of its own, and the root has none. */
static bool exceeds_own_maximum(const Share *share, const Resource *more)
{
    for (int type = 0; type < share->partition->engine->counted; type++) {
        int64_t maximum = share->maximum.amount[type];
        if (maximum < share->parent->maximum.amount[type] &&
            share->used.amount[type] + more->amount[type] > maximum) {
            return true;
        }
    }
    return false;
}

Refusal admission_maximum_refusal(Share *share, WaitKind kind)
{
    return (Refusal){
        .kind = kind,
        .share = share,
        .prefix = policy_maximum_setter(share)->spec->setting_prefix,
        .setting = POLICY_MAXIMUM_SETTING,
        .has_amounts = true,
        .used = share->used,
        .limit = share->maximum,
        .other = share->holder,
    };
}

bool admit_container(const Ask *ask, bool is_reserved, Refusal *refusal)
{
    static const Resource NOTHING = {0};
    const UserShare *user = ask->claim->user;
    if (!policy_admit_user(user, is_reserved ? ask->size : &NOTHING, refusal)) {
        return false;
    }
    for (Share *share = user->share; share->parent != NULL; share = share->parent) {
        if (exceeds_own_maximum(share, is_reserved ? &NOTHING : ask->size)) {
            if (refusal != NULL) {
                *refusal = admission_maximum_refusal(share, WAIT_QUEUE_MAXIMUM);
            }
            return false;
        }
    }
    return true;
}

static int32_t parallel_limit_of(const QueuePlan *plan, const char *user)
{
    void *limit = NULL;
    return g_hash_table_lookup_extended(plan->parallel_apps_by_user, user, NULL, &limit)
               ? GPOINTER_TO_INT(limit)
               : plan->user_parallel_apps;
}

static bool refuse(Refusal *refusal, const Refusal *why)
{
    if (refusal != NULL) {
        *refusal = *why;
    }
    return false;
}

bool admit_parallel(const SchedApp *member, Refusal *refusal)
{
    const char *user = member->app->user;
    int runnable = GPOINTER_TO_INT(g_hash_table_lookup(member->engine->runnable_by_user, user));
    if (runnable >= parallel_limit_of(member->engine->plan, user)) {
        return refuse(refusal, &(Refusal){
                                   .kind = WAIT_USER_PARALLEL_APPS,
                                   .prefix = POLICY_USER_PREFIX,
                                   .of_user = user,
                                   .setting = POLICY_PARALLEL_SETTING,
                                   .count = runnable,
                               });
    }
    for (Queue *queue = member->queue; queue != NULL; queue = queue->parent) {
        if (queue->runnable_apps >= queue->spec->max_parallel_apps) {
            return refuse(refusal, &(Refusal){
                                       .kind = WAIT_PARALLEL_APPS,
                                       .share = &queue->shares[DEFAULT_PARTITION],
                                       .prefix = queue->spec->setting_prefix,
                                       .setting = POLICY_PARALLEL_SETTING,
                                       .count = queue->runnable_apps,
                                   });
        }
    }
    return true;
}

bool admit_master(const SchedApp *member, Refusal *refusal)
{
    const UserShare *user = member->claims[member->master_partition->index].user;
    return policy_admit_master(user, &member->app->master_size, refusal);
}

bool admit_application(const Engine *engine, const Queue *queue, const char *user, GError **error)
{
    if (!queue->spec->is_leaf) {
        return fail(error, ERROR_INVALID,
                    "%s is not a leaf queue: applications go in the queues beneath it",
                    queue->spec->path);
    }
    for (const Queue *above = queue; above != NULL; above = above->parent) {
        if (above->spec->stopped) {
            return fail(
                error, ERROR_DENIED,
                "queue %s is STOPPED, and a stopped queue takes no new application (%sstate)",
                above->spec->path, above->spec->setting_prefix);
        }
    }
    return policy_admit_application(engine, queue, user, error);
}

bool admit_to_cluster(const Engine *engine, GError **error)
{
    return engine->root->app_count < engine->plan->max_apps ||
           fail(error, ERROR_LIMIT,
                "the cluster already has %d applications, the most that it may "
                "(" POLICY_MAX_APPS_SETTING ")",
                engine->root->app_count);
}

Resource admission_headroom(const SchedApp *member)
{
    const UserShare *user = member->claims[member->partition->index].user;
    return policy_headroom(user);
}
