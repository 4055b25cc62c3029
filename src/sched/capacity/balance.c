/* The balance: all of a partition's room, divided by guarantee among the queues that want it. */
#include "sched/amounts.h"
#include "sched/capacity/capacity.h"
#include "sched/division.h"

/* What is asked for counts only as far as the leaf's users could ever take it. */
static Resource demand_of_leaf(const Share *leaf)
{
    int counted = leaf->partition->engine->counted;
    Resource held = share_allocated(leaf);
    Resource ceiling = capacity_user_ceiling(leaf);
    ceiling = amounts_scale_up(counted, &ceiling, MAX(leaf->queue->users_weight, 1));
    ceiling = resource_max(&ceiling, &held);
    Resource demand = held;
    resource_add(&demand, &leaf->pending);
    demand = resource_min(&demand, &ceiling);
    return resource_min(&demand, &leaf->maximum);
}

static void gather_demand(const Partition *partition)
{
    for (const Queue *queue = partition->root->queue; queue != NULL; queue = queue_next(queue)) {
        if (queue->app_count == 0) {
            continue;
        }
        Share *share = queue_share(queue, partition->index);
        share->demand = (Resource){0};
        if (!list_is_empty(&queue->apps)) {
            Resource demand = demand_of_leaf(share);
            for (Share *above = share; above != NULL; above = above->parent) {
                resource_add(&above->demand, &demand);
            }
        }
    }
}

static Sharer sharer_of(const Share *share, int type)
{
    static const double LEAST_WEIGHT = 1e-9; /* one with no guarantee gets what nobody else wants */
    const QueueSpec *spec = share->queue->spec;
    int64_t wanted = MIN(share->demand.amount[type], share->maximum.amount[type]);
    int64_t guarantee = share->guarantee.amount[type];
    int64_t kept =
        spec->preemption_disabled && spec->is_leaf ? share_allocated(share).amount[type] : 0;
    int64_t minimum = MAX(MIN(guarantee, wanted), kept);
    return (Sharer){MAX((double)guarantee, LEAST_WEIGHT), minimum, MAX(wanted, minimum), 0};
}

/* Those without applications are left out, as they neither claim nor yield. */
static void balance_children(const Share *parent)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    list_for_each (&parent->queue->children, Queue, in_parent, child) {
        if (child->app_count > 0) {
            g_ptr_array_add(children, queue_share(child, parent->partition->index));
        }
    }
    g_autofree Sharer *sharers = g_new(Sharer, children->len);
    for (int type = 0; type < parent->partition->engine->counted; type++) {
        for (guint i = 0; i < children->len; i++) {
            sharers[i] = sharer_of(children->pdata[i], type);
        }
        division_share_out(sharers, children->len, parent->balance.amount[type]);
        for (guint i = 0; i < children->len; i++) {
            ((Share *)children->pdata[i])->balance.amount[type] = sharers[i].share;
        }
    }
}

void capacity_balance(Partition *partition)
{
    gather_demand(partition);
    partition->root->balance = partition->capacity;
    for (const Queue *queue = partition->root->queue; queue != NULL; queue = queue_next(queue)) {
        if (queue->child_count > 0 && queue->app_count > 0) {
            balance_children(queue_share(queue, partition->index));
        }
    }
}
