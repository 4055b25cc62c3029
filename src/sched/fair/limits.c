/* The Fair Scheduler's limits on masters, moves, sizes and reservations, and its headroom. */
#include "sched/amounts.h"
#include "sched/fair/fair.h"

static Resource free_room(const Partition *partition)
{
    Resource held = share_allocated(partition->root);
    return resource_remainder(&partition->capacity, &held);
}

/* In a type of which the leaf has no fair share, its masters get their part of what is free. */
static Resource master_limit(const Share *leaf)
{
    int types = leaf->partition->engine->counted;
    double part = leaf->queue->spec->fair->master_share;
    if (part < 0) {
        return leaf->own_maximum;
    }
    Resource whole = leaf->guarantee;
    Resource free = free_room(leaf->partition);
    for (int type = 0; type < types; type++) {
        if (whole.amount[type] == 0) {
            whole.amount[type] = MIN(free.amount[type], leaf->own_maximum.amount[type]);
        }
    }
    return amounts_scale_up(types, &whole, part);
}

bool fair_admit_master(const Claim *claim, Refusal *refusal)
{
    Share *leaf = claim->user->share;
    const FairQueueSpec *spec = leaf->queue->spec->fair;
    const App *app = claim->member->app;
    if (app->unmanaged || spec->master_share < 0) {
        return true;
    }
    Resource limit = master_limit(leaf);
    Resource total = leaf->masters;
    resource_add(&total, &app->master_size);
    return resource_fits_in(&total, &limit) ||
           admission_refuse(refusal, &(Refusal){
                                         .kind = WAIT_MASTER_LIMIT,
                                         .share = leaf,
                                         .setting = setting_name_of(spec->master_share_setting),
                                         .has_amounts = true,
                                         .used = leaf->masters,
                                         .limit = limit,
                                     });
}

LeafLimits fair_leaf_limits(const Share *leaf, const User *user G_GNUC_UNUSED)
{
    Resource masters = master_limit(leaf);
    return (LeafLimits){
        .max_apps = NO_LIMIT,
        .max_apps_per_user = NO_LIMIT,
        .masters = masters,
        .user_masters = masters,
        .user = leaf->maximum,
        .user_ceiling = leaf->maximum,
    };
}

static bool is_within(const Queue *queue, const Queue *ancestor)
{
    while (queue != NULL && queue != ancestor) {
        queue = queue->parent;
    }
    return queue != NULL;
}

static bool check_room_for_move(const SchedApp *member, const Queue *queue, GError **error)
{
    const FairQueueSpec *spec = queue->spec->fair;
    if (queue->runnable_apps >= queue->spec->max_parallel_apps) {
        return fail(error, ERROR_LIMIT, "queue %s runs as many applications as it may (%d, by %s)",
                    queue->spec->path, queue->runnable_apps, spec->running_apps_setting);
    }
    list_for_each (&member->claims, Claim, in_member, claim) {
        const Share *share = queue_share(queue, claim->partition->index);
        Resource total = share_allocated(share);
        resource_add(&total, &claim->used);
        if (claim->is_asked_for && !resource_fits_in(&total, &share->own_maximum)) {
            g_autofree char *held = resource_text(&member->engine->config.types, &total);
            return fail(error, ERROR_LIMIT, "queue %s would hold %s, which is more than %s allows",
                        queue->spec->path, held, spec->maximum_setting);
        }
    }
    return true;
}

bool fair_admit_move(const SchedApp *member, const Queue *leaf, GError **error)
{
    if (member->stage == STAGE_HELD) {
        return true;
    }
    for (const Queue *queue = leaf; !is_within(member->queue, queue); queue = queue->parent) {
        if (!check_room_for_move(member, queue, error)) {
            return false;
        }
    }
    return true;
}

bool fair_admit_size(const Engine *engine, const Queue *leaf, const Resource *size, GError **error)
{
    const FairQueueSpec *spec = leaf->spec->fair;
    for (int type = 0; type < engine->counted; type++) {
        if (size->amount[type] > 0 && spec->maximum[type].value == 0 &&
            spec->minimum.amount[type] == 0) {
            return fail(
                error, ERROR_BAD_ASK,
                "Invalid resource request: %s is asked for, and queue %s may have none (%s)",
                engine->config.types.type[type].name, leaf->spec->path, spec->maximum_setting);
        }
    }
    return true;
}

/* Only a large container of an application that is below its fair share keeps others off a node. */
bool fair_may_reserve(const Bid *bid)
{
    const Ask *ask = bid->ask;
    const Claim *claim = bid->claim;
    const Share *leaf = claim->user->share;
    const Partition *partition = leaf->partition;
    const FairPlan *plan = &partition->engine->plan->fair;
    if (!ask->strict && claim->member->app->reserved_count >=
                            amount_ceil(plan->reservable_nodes * partition->node_count)) {
        return false;
    }
    int types = fair_compared_types(leaf);
    Resource threshold = amounts_scale_down(types, &plan->increment, plan->reservation_threshold);
    if (amounts_compare(types, ask->size, &threshold, &partition->capacity) < 0) {
        return false;
    }
    Resource share = fair_share_of_app(claim);
    return fair_is_below(leaf, &claim->used, &share);
}

static Resource free_room_for(const SchedApp *member, const Partition *partition)
{
    Resource free = free_room(partition);
    if (g_hash_table_size(member->avoided) > 0) {
        Resource avoided = room_free_at(partition, member->avoided);
        free = resource_remainder(&free, &avoided);
    }
    return free;
}

Resource fair_headroom(const Claim *claim)
{
    const Share *leaf = claim->user->share;
    Resource held = share_allocated(leaf);
    Resource free = free_room_for(claim->member, leaf->partition);
    Resource headroom = resource_remainder(&leaf->own_maximum, &held);
    headroom = resource_min(&headroom, &free);
    Resource of_share = resource_remainder(&leaf->guarantee, &held);
    for (int type = 0; type < fair_compared_types(leaf); type++) {
        headroom.amount[type] = MIN(headroom.amount[type], of_share.amount[type]);
    }
    return headroom;
}
