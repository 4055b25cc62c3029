#include "sched/engine/admission.h"

#include "sched/policy.h"

/* A maximum that equals the parent's is no limit of its own; nor is the partition's size. */
static bool exceeds_own_maximum(const Share *share, const Resource *more)
{
    const Resource *above =
        share->parent != NULL ? &share->parent->maximum : &share->partition->capacity;
    for (int type = 0; type < share->partition->engine->counted; type++) {
        int64_t maximum = share->maximum.amount[type];
        if (maximum < above->amount[type] &&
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
        .has_amounts = true,
        .used = share->used,
        .limit = share->maximum,
        .other = share->holder,
    };
}

bool admission_refuse(Refusal *refusal, const Refusal *why)
{
    if (refusal != NULL) {
        *refusal = *why;
    }
    return false;
}

bool admit_container(const Ask *ask, bool is_reserved, Refusal *refusal)
{
    static const Resource NOTHING = {0};
    const Claim *claim = ask->claim;
    const Policy *policy = claim->member->engine->policy;
    if (ask->for_master && policy->counts_started_masters &&
        !policy->admit_master(claim, refusal)) {
        return false;
    }
    if (policy->admit_user != NULL &&
        !policy->admit_user(claim->user, is_reserved ? ask->size : &NOTHING, refusal)) {
        return false;
    }
    for (Share *share = claim->user->share; share != NULL; share = share->parent) {
        if (exceeds_own_maximum(share, is_reserved ? &NOTHING : ask->size)) {
            Refusal why = admission_maximum_refusal(share, WAIT_QUEUE_MAXIMUM);
            return admission_refuse(refusal, &why);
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

bool admit_parallel(const SchedApp *member, Refusal *refusal)
{
    const char *user = member->app->user;
    int runnable = GPOINTER_TO_INT(g_hash_table_lookup(member->engine->runnable_by_user, user));
    if (runnable >= parallel_limit_of(member->engine->plan, user)) {
        return admission_refuse(refusal, &(Refusal){
                                             .kind = WAIT_USER_PARALLEL_APPS,
                                             .count = runnable,
                                         });
    }
    for (Queue *queue = member->queue; queue != NULL; queue = queue->parent) {
        if (queue->runnable_apps >= queue->spec->max_parallel_apps) {
            return admission_refuse(refusal, &(Refusal){
                                                 .kind = WAIT_PARALLEL_APPS,
                                                 .share = &queue->shares[DEFAULT_PARTITION],
                                                 .count = queue->runnable_apps,
                                             });
        }
    }
    return true;
}

bool admit_master(const SchedApp *member, Refusal *refusal)
{
    return member->engine->policy->admit_master(&member->claims[member->master_partition->index],
                                                refusal);
}

static bool check_open(const Queue *queue, GError **error)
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
    return true;
}

bool admit_application(const Engine *engine, const Queue *queue, const char *user, GError **error)
{
    return check_open(queue, error) &&
           (engine->policy->admit_application == NULL ||
            engine->policy->admit_application(engine, queue, user, error));
}

bool admit_move(const SchedApp *member, const Queue *queue, GError **error)
{
    return check_open(queue, error) && member->engine->policy->admit_move(member, queue, error);
}

Resource admission_headroom(const SchedApp *member)
{
    return member->engine->policy->headroom(&member->claims[member->partition->index]);
}
