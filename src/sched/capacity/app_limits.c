/* The Capacity Scheduler's limits on a leaf's masters, and on the number of its applications. */
#include "sched/amounts.h"
#include "sched/capacity/capacity.h"

#include <math.h>

Resource capacity_reach(const Share *leaf)
{
    const Engine *engine = leaf->partition->engine;
    Resource reach = leaf->maximum;
    for (const Share *above = leaf->parent; above != NULL; above = above->parent) {
        Resource others = resource_remainder(&above->used, &leaf->used);
        Resource left = resource_remainder(&above->maximum, &others);
        reach = resource_min(&reach, &left);
    }
    return amounts_round_down(engine->counted, &reach, &engine->config.smallest_container);
}

static double master_fraction(const Share *leaf)
{
    const ShareSpec *spec =
        leaf->spec != NULL ? leaf->spec : queue_share(leaf->queue, DEFAULT_PARTITION)->spec;
    return spec != NULL ? spec->master_fraction : 0;
}

static Resource part_for_masters(const Share *leaf, const Resource *whole, double fraction)
{
    const Engine *engine = leaf->partition->engine;
    Resource part = amounts_scale_up(engine->counted, whole, fraction);
    return amounts_round_up(engine->counted, &part, &engine->config.smallest_container);
}

/* In the default partition, masters may count on idle room that the leaf could borrow. */
static Resource master_limit(const Share *leaf)
{
    Resource reach = capacity_reach(leaf);
    bool borrows = leaf->partition->index == DEFAULT_PARTITION &&
                   amounts_fit(leaf->partition->engine->counted, &leaf->guarantee, &reach);
    return part_for_masters(leaf, borrows ? &reach : &leaf->guarantee, master_fraction(leaf));
}

static int sharing_users(const Queue *leaf)
{
    return leaf->asking_users + leaf->inactive_users;
}

static Resource user_master_limit(const Share *leaf, int users, double weight,
                                  const Resource *of_leaf)
{
    const Queue *queue = leaf->queue;
    double fraction = master_fraction(leaf);
    if (queue->spec->user_limit_factor >= 0) {
        double part = fmax(queue->spec->min_user_percent / 100, 1.0 / MAX(users, 1));
        fraction *= fmin(part * weight, 1) * queue->spec->user_limit_factor;
    }
    Resource limit = part_for_masters(leaf, &leaf->guarantee, fraction);
    const Partition *partition = leaf->partition;
    bool is_lower =
        amounts_compare(partition->engine->counted, &limit, of_leaf, &partition->capacity) <= 0;
    return is_lower ? limit : *of_leaf;
}

static bool has_room(const Share *leaf, const Resource *used, const Resource *size,
                     const Resource *limit)
{
    Resource total = *used;
    resource_add(&total, size);
    return amounts_fit(leaf->partition->engine->counted, &total, limit);
}

/* With all of the leaf open to masters already, only its size or a user's part of it can help. */
static SettingName setting_to_raise(const Share *leaf, WaitKind kind)
{
    const QueueSpec *spec = leaf->queue->spec;
    bool is_users = kind == WAIT_USER_MASTER_LIMIT;
    bool borrows = !is_users && leaf->partition->index == DEFAULT_PARTITION;
    if (!borrows && resource_is_zero(&leaf->guarantee)) {
        return capacity_setting(leaf, "capacity");
    }
    if (master_fraction(leaf) < 1) {
        return capacity_setting(leaf, "maximum-am-resource-percent");
    }
    return is_users && spec->user_limit_factor >= 0
               ? setting_name_of(spec->setting_prefix, "user-limit-factor")
               : capacity_setting(leaf, "capacity");
}

static bool refuse_master(Share *leaf, WaitKind kind, const Resource *used, const Resource *limit,
                          Refusal *refusal)
{
    return admission_refuse(refusal, &(Refusal){
                                         .kind = kind,
                                         .share = leaf,
                                         .setting = setting_to_raise(leaf, kind),
                                         .has_amounts = true,
                                         .used = *used,
                                         .limit = *limit,
                                     });
}

/* A leaf's first master always starts, however small the limit. */
bool capacity_admit_master(const Claim *claim, Refusal *refusal)
{
    const UserShare *user = claim->user;
    const Resource *size = &claim->member->app->master_size;
    Share *leaf = user->share;
    if (resource_is_zero(&leaf->masters)) {
        return true;
    }
    Resource limit = master_limit(leaf);
    if (!has_room(leaf, &leaf->masters, size, &limit)) {
        return refuse_master(leaf, WAIT_MASTER_LIMIT, &leaf->masters, &limit, refusal);
    }
    /* Hadoop tries a master before it has counted that master's own ask. */
    bool asks_only_here = user->user->is_asking && user->user->asking_apps == claim->member->asking;
    limit = user_master_limit(leaf, sharing_users(leaf->queue) - asks_only_here, user->user->weight,
                              &limit);
    return has_room(leaf, &user->masters, size, &limit) ||
           refuse_master(leaf, WAIT_USER_MASTER_LIMIT, &user->masters, &limit, refusal);
}

static int32_t max_apps(const Engine *engine, const Queue *leaf)
{
    if (leaf->spec->max_apps >= 0) {
        return leaf->spec->max_apps;
    }
    double fraction = 0;
    bool has_nodes = false;
    for (int i = 0; i < engine->partition_count; i++) {
        fraction = fmax(fraction, queue_share(leaf, i)->absolute_capacity);
        has_nodes |= engine->partitions[i]->node_count > 0;
    }
    /* An amount is no fraction of a cluster that has no nodes yet. */
    const ShareSpec *spec = queue_share(leaf, DEFAULT_PARTITION)->spec;
    if (!has_nodes && spec != NULL && spec->guarantee[RESOURCE_MEMORY].value > 0 && fraction == 0) {
        fraction = 1;
    }
    return (int32_t)amount_floor(engine->plan->apps_to_divide * fmin(fraction, 1));
}

static int32_t max_apps_per_user(const QueueSpec *spec, int32_t in_leaf)
{
    double part = spec->min_user_percent / 100 * spec->user_limit_factor;
    return spec->user_limit_factor < 0 ? in_leaf : (int32_t)amount_floor(in_leaf * fmin(part, 1));
}

static bool check_leaf_count(const Engine *engine, const Queue *leaf, const char *user,
                             GError **error)
{
    /* A managed leaf has a guarantee only once it has an application, so Hadoop exempts it. */
    if (leaf->parent->spec->creates == CREATE_MANAGED) {
        return true;
    }
    const QueueSpec *spec = leaf->spec;
    int32_t limit = max_apps(engine, leaf);
    if (leaf->app_count >= limit) {
        return fail(
            error, ERROR_LIMIT,
            "queue %s already has %d applications, and may have %d (%smaximum-applications)",
            spec->path, leaf->app_count, limit, spec->setting_prefix);
    }
    const User *known = g_hash_table_lookup(leaf->users_by_name, user);
    int count = known != NULL ? known->app_count : 0;
    return count < max_apps_per_user(spec, limit) ||
           fail(error, ERROR_LIMIT,
                "queue %s already has %d applications from user %s, the most for one user "
                "(%smaximum-applications, times its minimum-user-limit-percent and "
                "user-limit-factor)",
                spec->path, count, user, spec->setting_prefix);
}

bool capacity_admit_application(const Engine *engine, const Queue *leaf, const char *user,
                                GError **error)
{
    return check_leaf_count(engine, leaf, user, error) &&
           (engine->root->app_count < engine->plan->max_apps ||
            fail(error, ERROR_LIMIT,
                 "the cluster already has %d applications, the most that it may "
                 "(yarn.scheduler.capacity.maximum-applications)",
                 engine->root->app_count));
}

bool capacity_admit_move(const SchedApp *member, const Queue *leaf, GError **error)
{
    return check_leaf_count(member->engine, leaf, member->app->user, error);
}

LeafLimits capacity_leaf_limits(const Share *leaf, const User *user)
{
    double weight = user != NULL ? user->weight : 1;
    LeafLimits limits = {
        .max_apps = max_apps(leaf->partition->engine, leaf->queue),
        .masters = master_limit(leaf),
        .user = capacity_user_limit(leaf, weight),
        .user_ceiling = capacity_user_ceiling(leaf),
    };
    limits.max_apps_per_user = max_apps_per_user(leaf->queue->spec, limits.max_apps);
    limits.user_masters =
        user_master_limit(leaf, sharing_users(leaf->queue), weight, &limits.masters);
    return limits;
}
