/*
 * The Capacity Scheduler's limit on what one user holds in a leaf, as Hadoop's UsersManager has it.
 */
#include "sched/amounts.h"
#include "sched/capacity/capacity.h"

typedef enum {
    BOUND_BY_SHARING, /* the leaf is divided among those who ask */
    BOUND_BY_FACTOR,
    BOUND_BY_MAXIMUM,
} Bound;

/* The limit of a user of weight 1, and what sets it. */
typedef struct {
    Resource amount;
    Bound bound;
} BaseLimit;

static int compare(const Share *leaf, const Resource *a, const Resource *b)
{
    return amounts_compare(leaf->partition->engine->counted, a, b, &leaf->partition->capacity);
}

/* What the leaf counts as having: its guarantee, and beyond that always room for one more. */
static Resource present_size(const Share *leaf, const Resource *guarantee)
{
    const Engine *engine = leaf->partition->engine;
    const Resource *smallest = &engine->config.smallest_container;
    /* Users who are heavy on different types add up to more than the leaf's use in any one. */
    Resource consumed = engine->counted == 1
                            ? leaf->used
                            : amounts_scale_up(engine->counted, &leaf->partition->capacity,
                                               (double)leaf->users_load / (double)LOAD_ONE);
    consumed = amounts_round_up(engine->counted, &consumed, smallest);
    if (compare(leaf, &consumed, guarantee) < 0) {
        return *guarantee;
    }
    resource_add(&consumed, smallest);
    return consumed;
}

static Resource part_by_sharing(const Share *leaf, const Resource *guarantee)
{
    const Engine *engine = leaf->partition->engine;
    Resource in_play = leaf->asking_users_used;
    resource_add(&in_play, &engine->config.smallest_container);
    Resource equal_part =
        amounts_scale_up(engine->counted, &in_play, amount_ratio(1, leaf->queue->asking_weight));
    Resource size = present_size(leaf, guarantee);
    Resource least_part =
        amounts_scale_up(engine->counted, &size, leaf->queue->spec->min_user_percent / 100);
    return compare(leaf, &equal_part, &least_part) >= 0 ? equal_part : least_part;
}

/* A guarantee counts as at least one container. */
static const Resource *least_size(const Share *leaf)
{
    const Resource *smallest = &leaf->partition->engine->config.smallest_container;
    return compare(leaf, &leaf->guarantee, smallest) >= 0 ? &leaf->guarantee : smallest;
}

static BaseLimit ceiling(const Share *leaf)
{
    int counted = leaf->partition->engine->counted;
    const Resource *smallest = &leaf->partition->engine->config.smallest_container;
    double factor = leaf->queue->spec->user_limit_factor;
    if (factor < 0 || resource_is_zero(&leaf->guarantee)) {
        return (BaseLimit){amounts_round_down(counted, &leaf->maximum, smallest), BOUND_BY_MAXIMUM};
    }
    return (BaseLimit){amounts_scale_down(counted, least_size(leaf), factor), BOUND_BY_FACTOR};
}

static BaseLimit base_limit(const Share *leaf)
{
    const Engine *engine = leaf->partition->engine;
    BaseLimit limit = ceiling(leaf);
    Resource shared = part_by_sharing(leaf, least_size(leaf));
    if (compare(leaf, &shared, &limit.amount) < 0) {
        limit = (BaseLimit){shared, BOUND_BY_SHARING};
    }
    limit.amount =
        amounts_round_up(engine->counted, &limit.amount, &engine->config.smallest_container);
    return limit;
}

Resource capacity_user_ceiling(const Share *leaf)
{
    const Engine *engine = leaf->partition->engine;
    Resource most = ceiling(leaf).amount;
    most = amounts_round_up(engine->counted, &most, &engine->config.smallest_container);
    return resource_min(&most, &leaf->maximum);
}

static Resource weigh(const Share *leaf, const Resource *base, double weight)
{
    if (weight == 1) {
        return *base;
    }
    const Engine *engine = leaf->partition->engine;
    Resource scaled = amounts_scale_down(engine->counted, base, weight);
    return amounts_round_down(engine->counted, &scaled, &engine->config.smallest_container);
}

Resource capacity_user_limit(const Share *leaf, double weight)
{
    BaseLimit base = base_limit(leaf);
    return weigh(leaf, &base.amount, weight);
}

static Refusal refuse_user(const UserShare *user, Bound bound)
{
    const QueueSpec *spec = user->share->queue->spec;
    Refusal refusal = {
        .kind = WAIT_USER_LIMIT,
        .share = user->share,
        .has_amounts = true,
    };
    if (bound == BOUND_BY_FACTOR && user->user->weight > 0) {
        refusal.setting = setting_name_of(spec->setting_prefix, "user-limit-factor");
    } else if (bound == BOUND_BY_SHARING && spec->min_user_percent < 100 &&
               user->user->weight >= 1) {
        refusal.setting = setting_name_of(spec->setting_prefix, "minimum-user-limit-percent");
    } else {
        refusal.setting =
            setting_name_of(spec->setting_prefix, "user-settings.", user->user->name, ".weight");
    }
    return refusal;
}

/* One who asks alone has the whole leaf to share, so only the ceiling can stop them. */
static bool is_plainly_within(const UserShare *user)
{
    const Share *leaf = user->share;
    if (leaf->queue->asking_users != 1 || !user->user->is_asking || user->user->weight != 1 ||
        leaf->queue->asking_weight != 1) {
        return false;
    }
    BaseLimit most = ceiling(leaf);
    return compare(leaf, &user->used, &most.amount) <= 0;
}

/* The limit is tested before a grant and not after it, so a user may pass it by one container. */
bool capacity_admit_user(const UserShare *user, const Resource *charged, Refusal *refusal)
{
    if (is_plainly_within(user)) {
        return true;
    }
    BaseLimit base = base_limit(user->share);
    if (base.bound == BOUND_BY_MAXIMUM && user->user->weight >= 1) {
        return true; /* that is for the maximum itself to refuse, under its own name */
    }
    Resource limit = weigh(user->share, &base.amount, user->user->weight);
    Resource used = user->used;
    resource_subtract(&used, charged);
    if (compare(user->share, &used, &limit) <= 0) {
        return true;
    }
    if (refusal != NULL) {
        *refusal = refuse_user(user, base.bound);
        refusal->used = used;
        refusal->limit = limit;
    }
    return false;
}

static double measure(const Share *leaf, const Resource *amount)
{
    return leaf->partition->engine->counted == 1 ? (double)amount->amount[RESOURCE_MEMORY]
                                                 : share_fraction(leaf, amount);
}

double capacity_user_height(const UserShare *user)
{
    double weight = user->user->weight;
    return weight > 0 ? measure(user->share, &user->used) / weight : G_MAXDOUBLE;
}

double capacity_user_bar(const Share *leaf)
{
    static const double ROUNDING = 1e-9;
    BaseLimit base = base_limit(leaf);
    if (base.bound == BOUND_BY_MAXIMUM) {
        return G_MAXDOUBLE;
    }
    return measure(leaf, &base.amount) * (1 + ROUNDING);
}

/* Where memory alone counts, Hadoop reports one vcore beside any memory. */
Resource capacity_headroom(const Claim *claim)
{
    const UserShare *user = claim->user;
    const Share *leaf = user->share;
    const Engine *engine = leaf->partition->engine;
    Resource limit = capacity_user_limit(leaf, user->user->weight);
    Resource for_user = resource_remainder(&limit, &user->used);
    Resource reach = capacity_reach(leaf);
    Resource for_leaf = resource_remainder(&reach, &leaf->used);
    Resource headroom = resource_min(&for_user, &for_leaf);
    headroom = amounts_round_down(engine->counted, &headroom, &engine->config.smallest_container);
    if (engine->counted == 1 && headroom.amount[RESOURCE_MEMORY] > 0) {
        headroom.amount[RESOURCE_VCORES] = 1;
    }
    return headroom;
}
