#include "sched/engine/relabel.h"

#include "sched/engine/activation.h"
#include "sched/engine/ledger.h"
#include "sched/engine/reservation.h"

Partition *relabel_partition_of(const Engine *engine, const Node *node)
{
    const char *const *labels = (const char *const *)node->labels;
    return partition_find(engine, catalogue_partition_of_node(&engine->catalogue, labels));
}

bool relabel_is_due(const Engine *engine, const Node *node)
{
    return node->sched != NULL &&
           !pool_is_for(node->sched->shelf->pool, relabel_partition_of(engine, node),
                        (const char *const *)node->labels);
}

static void recharge(Container *container, Partition *partition)
{
    SchedApp *member = container->app->sched;
    Claim *claim = member_claim(member, partition);
    if (claim == container->claim) {
        return;
    }
    ledger_refund(container->claim, container->size, HELD_BY_CONTAINER);
    ledger_charge(claim, container->size, HELD_BY_CONTAINER);
    container->claim = claim;
    container->is_borrowed &= !partition->exclusive;
    if (container->is_master) {
        member_bind_master(member, claim);
    }
    if (container->resizing != NULL && container->resizing->ask != NULL) {
        demand_reroute(container->resizing->ask);
    }
}

void relabel_node(Engine *engine, Node *node)
{
    Partition *partition = relabel_partition_of(engine, node);
    reservation_clear_node(node->sched);
    room_move(node->sched, partition);
    list_for_each (&node->containers, Container, on_node, container) {
        recharge(container, partition);
    }
}

void relabel_begin(Engine *engine)
{
    for (int i = DEFAULT_PARTITION + 1; i < engine->partition_count; i++) {
        engine->partitions[i]->is_obsolete = true;
    }
    g_autoptr(GArray) wanted = catalogue_partitions(&engine->catalogue);
    for (guint i = 0; i < wanted->len; i++) {
        const NodeLabel *label = &g_array_index(wanted, NodeLabel, i);
        Partition *partition = partition_find(engine, label->name);
        partition = partition != NULL ? partition : partition_add(engine, label->name);
        partition->is_obsolete = false;
        partition->exclusive = label->exclusive;
    }
}

void relabel_follow_routes(Engine *engine)
{
    engine->routes_changed = false;
    for (const Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        list_for_each (&queue->apps, SchedApp, in_queue, member) {
            list_for_each (&member->asks, Ask, in_member, ask) {
                demand_reroute(ask);
            }
            activation_follow_route(member);
        }
    }
}

void relabel_end(Engine *engine)
{
    route_rework_all(engine);
    relabel_follow_routes(engine);
    for (Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        member_drop_obsolete(queue);
    }
    for (int i = engine->partition_count - 1; i > DEFAULT_PARTITION; i--) {
        if (engine->partitions[i]->is_obsolete) {
            partition_remove(engine->partitions[i]);
        }
    }
    engine_reconsider(engine);
}
