#include "sched/engine/admission.h"

#include "sched/amounts.h"
#include "sched/policy.h"

/* What the share would hold of one type with the container. */
static int64_t held_with(const Share *share, const Resource *size, Admission admission, int type)
{
    int64_t running = share->used.amount[type] - share->reserved.amount[type];
    int64_t change = share->planned.amount[type] - share->doomed.amount[type];
    switch (admission) {
    case ADMIT_NEW:
        return share->used.amount[type] + size->amount[type];
    case ADMIT_RESERVED:
        return share->used.amount[type];
    case ADMIT_NEW_EVICTION:
        return running + change + size->amount[type];
    case ADMIT_EVICTION:
        return running + change;
    case ADMIT_EVICTION_NOW:
        return running + size->amount[type];
    }
    g_assert_not_reached();
}

/* What is left out of all that the user is charged with, for the user limit. */
static Resource discount_for(const UserShare *user, const Resource *size, Admission admission)
{
    Resource discount = {0};
    if (admission == ADMIT_NEW_EVICTION || admission == ADMIT_EVICTION) {
        discount = user->leaving;
    }
    if (admission != ADMIT_NEW && admission != ADMIT_NEW_EVICTION) {
        resource_add(&discount, size);
    }
    return discount;
}

static const Resource *maximum_above(const Share *share)
{
    return share->parent != NULL ? &share->parent->maximum : &share->partition->capacity;
}

bool admission_has_own_maximum(const Share *share)
{
    return !amounts_fit(share->partition->engine->counted, maximum_above(share), &share->maximum);
}

/* A maximum that equals the parent's is no limit of its own; nor is the partition's size. */
static bool exceeds_own_maximum(const Share *share, const Resource *size, Admission admission)
{
    const Resource *above = maximum_above(share);
    for (int type = 0; type < share->partition->engine->counted; type++) {
        int64_t maximum = share->maximum.amount[type];
        if (maximum < above->amount[type] && held_with(share, size, admission, type) > maximum) {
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

bool admission_may_pass_later(const Ask *ask, const Refusal *refusal)
{
    Resource size = demand_whole_size(ask);
    return refusal->kind == WAIT_QUEUE_MAXIMUM &&
           amounts_fit(ask->member->engine->counted, &size, &refusal->limit);
}

bool admission_refuse(Refusal *refusal, const Refusal *why)
{
    if (refusal != NULL) {
        *refusal = *why;
    }
    return false;
}

/*
 * Names the highest queue that has no part in the partition, since those beneath it can have none.
 */
static bool admit_to_partition(Share *leaf, Refusal *refusal)
{
    Share *without = NULL;
    for (Share *share = leaf; share != NULL; share = share->parent) {
        without = share->has_no_part ? share : without;
    }
    return without == NULL ||
           admission_refuse(refusal, &(Refusal){.kind = WAIT_NO_SHARE, .share = without});
}

bool admit_container(const Bid *bid, Admission admission, Refusal *refusal)
{
    const Ask *ask = bid->ask;
    const Claim *claim = bid->claim;
    const Policy *policy = claim->member->engine->policy;
    /* Idle room is lent without limit, as in Hadoop. */
    if (bid->borrows) {
        return true;
    }
    if (!admit_to_partition(claim->user->share, refusal)) {
        return false;
    }
    if (ask->for_master && policy->counts_started_masters &&
        !policy->admit_master(claim, refusal)) {
        return false;
    }
    Resource discount = discount_for(claim->user, ask->size, admission);
    if (policy->admit_user != NULL && !policy->admit_user(claim->user, &discount, refusal)) {
        return false;
    }
    for (Share *share = claim->user->share; share != NULL; share = share->parent) {
        if (exceeds_own_maximum(share, ask->size, admission)) {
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
                                                 .share = queue_share(queue, DEFAULT_PARTITION),
                                                 .count = queue->runnable_apps,
                                             });
        }
    }
    return true;
}

bool admit_master(const SchedApp *member, Refusal *refusal)
{
    return member->engine->policy->admit_master(member->master_claim, refusal);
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

/* An expression that the queue would refuse fails the application when it is next restated. */
static bool check_expressions(const SchedApp *member, const Queue *queue, GError **error)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, member->routes);
    for (void *route; g_hash_table_iter_next(&walk, &route, NULL);) {
        if (!route_check_access(route, queue, error)) {
            return false;
        }
    }
    return member->app->unmanaged || route_check_access(member->master_route, queue, error);
}

static bool check_access(const SchedApp *member, const Queue *queue, GError **error)
{
    list_for_each (&member->claims, Claim, in_member, claim) {
        if (claim->is_asked_for && !queue_share(queue, claim->partition->index)->is_accessible) {
            return fail(error, ERROR_BAD_LABEL,
                        "queue %s may not use label %s, which the application has asked for",
                        queue->spec->path, claim->partition->name);
        }
    }
    return check_expressions(member, queue, error);
}

bool admit_move(const SchedApp *member, const Queue *queue, GError **error)
{
    return check_open(queue, error) && check_access(member, queue, error) &&
           member->engine->policy->admit_move(member, queue, error);
}

Resource admission_headroom(const SchedApp *member)
{
    const Policy *policy = member->engine->policy;
    Resource sum = {0};
    bool has_asked = false;
    list_for_each (&member->claims, Claim, in_member, claim) {
        if (claim->in_headroom) {
            Resource headroom = policy->headroom(claim);
            resource_add(&sum, &headroom);
            has_asked = true;
        }
    }
    return has_asked ? sum : policy->headroom(member->master_claim);
}
