/* The cluster as a whole: its making, the frame of an event, time and refreshes. */
#include "core/hash.h"
#include "sched/cluster/apps.h"
#include "sched/cluster/attempts.h"
#include "sched/cluster/containers.h"
#include "sched/cluster/labels.h"
#include "sched/cluster/nodes.h"
#include "sched/cluster/preemption.h"
#include "sched/engine/grant.h"
#include "sched/engine/refresh.h"

/* Each is a few milliseconds of work. The rest waits for a tick, so that others get a turn. */
enum {
    MAX_GRANTS_PER_EVENT = 4000,
    MAX_WORK_PER_TICK = 2000, /* things that are overdue, and the containers that end with them */
};

Cluster *cluster_new(const ClusterConfig *config, QueuePlan *plan, const ClusterListener *listener,
                     int64_t now)
{
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->listener = *listener;
    engine_init(&cluster->engine, config, plan, cluster, now);
    planner_init(&cluster->planner, &cluster->engine);
    cluster->expected_masters = string_table_new(g_free, (GDestroyNotify)g_ptr_array_unref);
    apps_init(cluster);
    containers_init(cluster);
    nodes_init(cluster);
    return cluster;
}

void cluster_free(Cluster *cluster)
{
    planner_clear(&cluster->planner);
    apps_clear(cluster);
    containers_clear(cluster);
    nodes_clear(cluster);
    g_hash_table_unref(cluster->expected_masters);
    alarm_cancel(&cluster->engine.alarms, &cluster->pause);
    engine_clear(&cluster->engine);
    g_free(cluster);
}

void event_begin(Cluster *cluster, int64_t now)
{
    g_assert(now >= cluster->engine.now);
    cluster->engine.now = now;
}

void event_take_grant(Cluster *cluster, Container *container)
{
    if (container->state != CONTAINER_GRANTED) {
        return;
    }
    containers_add(cluster, container);
    if (container->is_master) {
        attempts_launch_master(cluster, container);
    } else {
        notify(cluster, container_granted, container);
    }
}

void event_end(Cluster *cluster)
{
    for (int grants = 0; grants < MAX_GRANTS_PER_EVENT; grants++) {
        Container *container = engine_grant(&cluster->engine);
        cluster->has_backlog = container != NULL;
        if (container == NULL) {
            return;
        }
        event_take_grant(cluster, container);
    }
}

int64_t cluster_next_tick(const Cluster *cluster)
{
    if (cluster->has_backlog || apps_history_is_full(cluster)) {
        return cluster->engine.now;
    }
    int64_t alarm = alarms_next(&cluster->engine.alarms);
    int64_t node = nodes_next_check(cluster);
    int64_t container = containers_next_expiry(cluster);
    int64_t preemption = preemption_next_tick(cluster);
    return MIN(MIN(alarm, preemption), MIN(node, container));
}

static bool expire_next_container(Cluster *cluster)
{
    bool is_due = containers_next_expiry(cluster) <= cluster->engine.now;
    if (is_due) {
        apps_lose_container(cluster, list_first(&cluster->unseen, Container, in_wait),
                            EXIT_STATUS_ABORTED, "The container expired: it was never started.");
    }
    return is_due;
}

/* Nodes go first, since a master that is lost with its node uses up no attempt. Returns whether all
 * that is overdue has been done. */
static bool catch_up(Cluster *cluster)
{
    Engine *engine = &cluster->engine;
    uint64_t refunds = engine->refunds;
    for (uint64_t steps = 0; steps + engine->refunds - refunds < MAX_WORK_PER_TICK; steps++) {
        if (!nodes_check_next(cluster) && !expire_next_container(cluster) &&
            !alarms_ring_next(&engine->alarms, engine->now)) {
            return true;
        }
    }
    return false;
}

void cluster_tick(Cluster *cluster, int64_t now)
{
    event_begin(cluster, now);
    apps_trim_history(cluster);
    for (int steps = 0; steps < MAX_WORK_PER_TICK && nodes_trim_next(cluster); steps++) {
    }
    if (catch_up(cluster)) {
        preemption_tick(cluster);
    }
    event_end(cluster);
}

bool cluster_refresh(Cluster *cluster, QueuePlan *plan, const Resource *largest_container,
                     int32_t max_priority, int64_t now, GError **error)
{
    event_begin(cluster, now);
    if (!engine_refresh(&cluster->engine, plan, error)) {
        return false;
    }
    cluster->engine.config.largest_container = *largest_container;
    cluster->engine.config.max_priority = max_priority;
    planner_restart(&cluster->planner);
    labels_follow_catalogue(cluster);
    event_end(cluster);
    return true;
}

void cluster_set_max_priority(Cluster *cluster, int32_t max_priority)
{
    cluster->engine.config.max_priority = max_priority;
}
