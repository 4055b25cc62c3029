/* Divides a partition among the queues: percentages, weights and amounts, level by level. */
#include "sched/amounts.h"
#include "sched/capacity/capacity.h"

#include <math.h>

/* A queue's part of one resource type, before it is rounded. */
typedef struct {
    double guarantee;
    double maximum;
} Part;

/* What one parent's children ask of one type. */
typedef struct {
    double absolute;
    double percent;
    double weight;
} Claims;

static const Portion NO_GUARANTEE = {PORTION_PERCENT, 0};
static const Portion NO_MAXIMUM = {PORTION_PERCENT, 100};

static bool is_managed(const Share *share)
{
    return share->queue->spec->creates == CREATE_MANAGED;
}

/* How many leaves of one template fit in a managed parent's guarantee. */
static int64_t leaves_that_fit(const Share *parent, const ShareSpec *template)
{
    double leaves = NO_LIMIT;
    for (int type = 0; template != NULL && type < parent->partition->engine->counted; type++) {
        Portion portion = template->guarantee[type];
        double whole =
            portion.kind == PORTION_ABSOLUTE ? (double)parent->guarantee.amount[type] : 100;
        if (portion.kind != PORTION_WEIGHT && portion.value > 0) {
            leaves = fmin(leaves, whole / portion.value);
        }
    }
    return amount_floor(leaves);
}

/* Beneath a managed parent, busy leaves get their whole guarantee while it lasts; others none. */
static void choose_guaranteed(Share *parent)
{
    int64_t busy = 0;
    list_for_each (&parent->queue->children, Queue, in_parent, child) {
        Share *share = queue_share(child, parent->partition->index);
        share->has_no_part = share->spec == NULL && share->partition->index != DEFAULT_PARTITION;
        share->is_guaranteed =
            share->spec != NULL &&
            (!is_managed(parent) || !child->is_dynamic ||
             (child->app_count > 0 && ++busy <= leaves_that_fit(parent, share->spec)));
    }
}

static Portion guarantee_of(const Share *share, int type)
{
    return share->is_guaranteed ? share->spec->guarantee[type] : NO_GUARANTEE;
}

static Portion maximum_of(const Share *share, int type)
{
    if (share->spec == NULL) {
        return share->has_no_part ? NO_GUARANTEE : NO_MAXIMUM;
    }
    return share->spec->maximum[type];
}

static Claims sum_claims(const Share *parent, int type)
{
    Claims claims = {0};
    list_for_each (&parent->queue->children, Queue, in_parent, child) {
        Portion portion = guarantee_of(queue_share(child, parent->partition->index), type);
        claims.absolute += portion.kind == PORTION_ABSOLUTE ? portion.value : 0;
        claims.percent += portion.kind == PORTION_PERCENT ? portion.value : 0;
        claims.weight += portion.kind == PORTION_WEIGHT ? portion.value : 0;
    }
    return claims;
}

static double guarantee_from(Portion portion, const Claims *claims, double whole)
{
    double after_amounts = fmax(whole - claims->absolute, 0);
    switch (portion.kind) {
    case PORTION_ABSOLUTE:
        return claims->absolute > whole ? portion.value * whole / claims->absolute : portion.value;
    case PORTION_PERCENT:
        return after_amounts * portion.value / 100;
    case PORTION_WEIGHT:
        return after_amounts * fmax(100 - claims->percent, 0) / 100 *
               amount_ratio(portion.value, claims->weight);
    }
    g_assert_not_reached();
}

static double maximum_from(Portion portion, double whole)
{
    return fmin(portion.kind == PORTION_ABSOLUTE ? portion.value : whole * portion.value / 100,
                whole);
}

/* Outside legacy mode Hadoop rounds at every level, and gives out no more than the parent has. */
static Part round_at_each_level(const Share *share, int type, Part part, double *left)
{
    bool by_weight = guarantee_of(share, type).kind == PORTION_WEIGHT;
    part.maximum = (double)amount_floor(part.maximum);
    part.guarantee = (double)amount_floor(part.guarantee + (by_weight ? 0.5 : 0));
    part.guarantee = fmin(fmin(part.guarantee, part.maximum), *left);
    if (type != RESOURCE_MEMORY && share->guarantee.amount[RESOURCE_MEMORY] == 0) {
        part.guarantee = 0;
    }
    *left -= part.guarantee;
    return part;
}

/* Fractions follow memory. Those given as percentages or weights hold on an empty cluster too. */
static void set_fractions(Share *share, const Claims *claims, Part part, Part whole)
{
    Portion guarantee = guarantee_of(share, RESOURCE_MEMORY);
    Portion maximum = maximum_of(share, RESOURCE_MEMORY);
    bool as_given = share->partition->engine->plan->legacy_mode || whole.guarantee == 0;
    share->capacity = as_given && claims->absolute == 0
                          ? guarantee_from(guarantee, claims, 1)
                          : amount_ratio(part.guarantee, whole.guarantee);
    share->max_capacity = maximum.kind == PORTION_PERCENT
                              ? maximum_from(maximum, 1)
                              : amount_ratio(part.maximum, whole.maximum);
    share->absolute_capacity = share->capacity * share->parent->absolute_capacity;
    share->absolute_max_capacity = share->max_capacity * share->parent->absolute_max_capacity;
}

static void set_amounts(Share *share, int type, Part part)
{
    share->guarantee.amount[type] = amount_floor(part.guarantee);
    share->maximum.amount[type] = amount_floor(part.maximum);
}

/* One child's part of each type. */
typedef struct {
    Share *share;
    Part of[RESOURCE_MAX_TYPES];
} Child;

static Part exact_part(const Share *share, int type, const Claims *claims, Part whole)
{
    return (Part){guarantee_from(guarantee_of(share, type), claims, whole.guarantee),
                  maximum_from(maximum_of(share, type), whole.maximum)};
}

/* Amounts go first, then percentages, then weights, each from what the last has really left. */
static void divide_in_turn(Child *children, int count, int type, const Claims *claims, Part whole)
{
    static const PortionKind TURNS[] = {PORTION_ABSOLUTE, PORTION_PERCENT, PORTION_WEIGHT};
    double left = whole.guarantee;
    for (size_t turn = 0; turn < G_N_ELEMENTS(TURNS); turn++) {
        const Claims of_turn = {.absolute = turn == 0 ? claims->absolute : 0,
                                .weight = claims->weight};
        const Part rest = {left, whole.maximum};
        for (Child *child = children; child < children + count; child++) {
            if (guarantee_of(child->share, type).kind == TURNS[turn]) {
                Part exact = exact_part(child->share, type, &of_turn, rest);
                child->of[type] = round_at_each_level(child->share, type, exact, &left);
            }
        }
    }
}

static void divide_type(const Share *parent, Child *children, int count, int type, Part whole)
{
    bool is_legacy = parent->partition->engine->plan->legacy_mode;
    Claims claims = sum_claims(parent, type);
    if (!is_legacy) {
        divide_in_turn(children, count, type, &claims, whole);
    }
    for (Child *child = children; child < children + count; child++) {
        if (is_legacy) {
            child->of[type] = exact_part(child->share, type, &claims, whole);
        }
        set_amounts(child->share, type, child->of[type]);
        if (type == RESOURCE_MEMORY) {
            set_fractions(child->share, &claims, child->of[type], whole);
        }
    }
}

static void divide_beneath(Share *parent, const Part *whole)
{
    if (parent->queue->child_count == 0) {
        return;
    }
    g_autofree Child *children = g_new0(Child, parent->queue->child_count);
    int count = 0;
    list_for_each (&parent->queue->children, Queue, in_parent, child) {
        children[count++].share = queue_share(child, parent->partition->index);
    }
    choose_guaranteed(parent);
    for (int type = 0; type < parent->partition->engine->type_count; type++) {
        divide_type(parent, children, count, type, whole[type]);
    }
    for (int i = 0; i < count; i++) {
        divide_beneath(children[i].share, children[i].of);
    }
}

void capacity_divide(Partition *partition)
{
    Share *root = partition->root;
    root->guarantee = root->maximum = partition->capacity;
    root->capacity = root->max_capacity = 1;
    root->absolute_capacity = root->absolute_max_capacity = 1;
    /* In legacy mode a maximum on the root does not bind it, but its children's are parts of it. */
    bool is_scaled = partition->engine->plan->legacy_mode;
    Part whole[RESOURCE_MAX_TYPES];
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        double all = (double)partition->capacity.amount[type];
        whole[type] = (Part){all, is_scaled ? maximum_from(maximum_of(root, type), all) : all};
    }
    divide_beneath(root, whole);
}

const Share *capacity_maximum_setter(const Share *share)
{
    for (int type = 0; type < share->partition->engine->counted; type++) {
        Portion maximum = maximum_of(share, type);
        if (maximum.kind == PORTION_ABSOLUTE || maximum.value < 100) {
            return share;
        }
    }
    return share->parent;
}

bool capacity_admit_queue(const Queue *parent, const QueueSpec *spec, GError **error)
{
    if (!parent->spec->refuses_beyond_guarantee) {
        return true;
    }
    int64_t busy = 0;
    list_for_each (&parent->children, Queue, in_parent, child) {
        busy += child->app_count > 0;
    }
    const Share *share = queue_share(parent, DEFAULT_PARTITION);
    return busy < leaves_that_fit(share, queue_spec_find_share(spec, "")) ||
           fail(error, ERROR_LIMIT,
                "the capacity of %s is all given to its other leaves "
                "(%sauto-create-child-queue.fail-on-exceeding-parent-capacity)",
                parent->spec->path, parent->spec->setting_prefix);
}
