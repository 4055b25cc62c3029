/* Fair shares: steady ones among all queues, and instantaneous ones among those that are active. */
#include "sched/amounts.h"
#include "sched/division.h"
#include "sched/fair/fair.h"

#include <string.h>

typedef enum {
    STEADY,
    INSTANTANEOUS,
} Kind;

static Resource *fair_share_of(Share *share, Kind kind)
{
    return kind == STEADY ? &share->steady : &share->guarantee;
}

static int64_t maximum_of(const Share *share, int type)
{
    const FairQueueSpec *spec = share->queue->spec->fair;
    if (!share->is_accessible) {
        return 0;
    }
    Portion portion = spec->maximum[type];
    double whole = (double)share->partition->capacity.amount[type];
    double maximum = portion.kind == PORTION_ABSOLUTE ? portion.value : whole * portion.value / 100;
    return MAX(amount_floor(maximum), spec->minimum.amount[type]);
}

static void divide_type(const GPtrArray *children, Kind kind, int type, int64_t total)
{
    g_autofree Sharer *sharers = g_new(Sharer, children->len);
    for (guint i = 0; i < children->len; i++) {
        const Share *child = children->pdata[i];
        const FairQueueSpec *spec = child->queue->spec->fair;
        sharers[i] = (Sharer){spec->weight, spec->minimum.amount[type], maximum_of(child, type), 0};
    }
    division_share_out(sharers, children->len, total);
    for (guint i = 0; i < children->len; i++) {
        fair_share_of(children->pdata[i], kind)->amount[type] = sharers[i].share;
    }
}

static void set_fractions(Share *share)
{
    double memory = (double)share->guarantee.amount[RESOURCE_MEMORY];
    share->capacity =
        amount_ratio(memory, (double)share->parent->guarantee.amount[RESOURCE_MEMORY]);
    share->absolute_capacity =
        amount_ratio(memory, (double)share->partition->capacity.amount[RESOURCE_MEMORY]);
}

static void divide_beneath(Share *parent, Kind kind)
{
    int index = parent->partition->index;
    g_autoptr(GPtrArray) taking_part = g_ptr_array_new();
    list_for_each (&parent->queue->children, Queue, in_parent, child) {
        *fair_share_of(queue_share(child, index), kind) = (Resource){0};
        if (queue_share(child, index)->is_accessible &&
            (kind == STEADY || child->runnable_apps > 0)) {
            g_ptr_array_add(taking_part, queue_share(child, index));
        }
    }
    for (int type = 0; taking_part->len > 0 && type < fair_compared_types(parent); type++) {
        divide_type(taking_part, kind, type, fair_share_of(parent, kind)->amount[type]);
    }
    list_for_each (&parent->queue->children, Queue, in_parent, child) {
        set_fractions(queue_share(child, index));
        if (child->child_count > 0) {
            divide_beneath(queue_share(child, index), kind);
        }
    }
}

static void set_maximum(Share *share)
{
    const Resource *whole = &share->partition->capacity;
    const Resource *above = share->parent != NULL ? &share->parent->maximum : whole;
    for (int type = 0; type < share->partition->engine->counted; type++) {
        share->own_maximum.amount[type] = MIN(maximum_of(share, type), whole->amount[type]);
    }
    share->maximum = resource_min(&share->own_maximum, above);
    double memory = (double)share->maximum.amount[RESOURCE_MEMORY];
    share->max_capacity = amount_ratio(memory, (double)above->amount[RESOURCE_MEMORY]);
    share->absolute_max_capacity = amount_ratio(memory, (double)whole->amount[RESOURCE_MEMORY]);
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp((*(Share *const *)a)->queue->spec->name, (*(Share *const *)b)->queue->spec->name);
}

static void rank_children_by_name(const Queue *queue, int index)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    list_for_each (&queue->children, Queue, in_parent, child) {
        g_ptr_array_add(children, queue_share(child, index));
    }
    g_ptr_array_sort(children, compare_names);
    for (guint i = 0; i < children->len; i++) {
        ((Share *)children->pdata[i])->name_rank = (int)i;
    }
}

void fair_divide(Partition *partition)
{
    Share *root = partition->root;
    for (Queue *queue = root->queue; queue != NULL; queue = queue_next(queue)) {
        set_maximum(queue_share(queue, partition->index));
        if (queue->child_count > 0) {
            rank_children_by_name(queue, partition->index);
        }
    }
    root->steady = root->guarantee = partition->capacity;
    root->capacity = root->absolute_capacity = 1;
    divide_beneath(root, STEADY);
    divide_beneath(root, INSTANTANEOUS);
}

void fair_follow_activity(Partition *partition)
{
    divide_beneath(partition->root, INSTANTANEOUS);
}

static bool is_oldest(const SchedApp *member)
{
    list_for_each (&member->queue->apps, SchedApp, in_queue, other) {
        if (other->stage != STAGE_HELD) {
            return other == member;
        }
    }
    return false;
}

/* It is summed once a millisecond at most, or asking for each application would be quadratic. */
static double sum_of_weights(Share *leaf)
{
    int64_t now = leaf->partition->engine->now;
    if (leaf->weighed_at != now) {
        leaf->weighed_at = now;
        leaf->app_weights = 0;
        list_for_each (&leaf->queue->apps, SchedApp, in_queue, member) {
            leaf->app_weights += member->stage != STAGE_HELD ? fair_weight_of_app(member) : 0;
        }
    }
    return leaf->app_weights;
}

static double part_of_leaf(const Claim *claim)
{
    const SchedApp *member = claim->member;
    if (member->queue->spec->order == ORDER_FIFO) {
        return is_oldest(member);
    }
    if (!member->engine->plan->fair.size_based_weight) {
        return amount_ratio(1, member->queue->runnable_apps);
    }
    double weight = fair_weight_of_app(member);
    double sum = sum_of_weights(claim->user->share);
    return amount_ratio(weight, MAX(sum, weight));
}

Resource fair_share_of_app(const Claim *claim)
{
    const Share *leaf = claim->user->share;
    return amounts_scale_up(fair_compared_types(leaf), &leaf->guarantee, part_of_leaf(claim));
}
