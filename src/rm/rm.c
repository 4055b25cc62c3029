/* The active part: puts the parts together, and gives the cluster its clock. */
#include "rm/context.h"

#include "auth/kerberos.h"
#include "os/clock.h"
#include "queueconf/queueconf.h"
#include "rm/journal/journal.h"
#include "rm/labels/keeper.h"
#include "rm/listener.h"
#include "rm/long_reply.h"
#include "rm/membership.h"
#include "rm/metrics/history.h"
#include "rm/node_sizes.h"
#include "rm/pending.h"
#include "rm/queues.h"
#include "rm/refresh.h"
#include "rm/reload.h"
#include "rm/role.h"
#include "rm/tokens/issuer.h"
#include "rm/tokens/renewer.h"
#include "rm/topology.h"

enum {
    MIN_SWEEP_INTERVAL_MS = 1000,
    DOUBT_RETRY_MS = 50,
};

int64_t rm_event_time(ResourceManager *rm)
{
    timer_soon(rm->after_events);
    return loop_now(rm->loop);
}

GError *rm_stopping_error(void)
{
    return g_error_new(WEFT_ERROR, ERROR_UNREACHABLE, "the ResourceManager is stopping");
}

/* A deadline that has only moved back leaves the timer alone: an early tick does no harm. */
static void arrange_tick(void *data)
{
    ResourceManager *rm = data;
    int64_t due = cluster_next_tick(rm->cluster);
    if (due < rm->tick_due) {
        rm->tick_due = due;
        timer_start(rm->tick, due - loop_now(rm->loop));
    }
}

static void tick(void *data)
{
    ResourceManager *rm = data;
    if (!role_may_act(rm->daemon)) {
        timer_start(rm->tick, DOUBT_RETRY_MS); /* until it is sure again, or is freed */
        return;
    }
    rm->tick_due = TIME_NEVER;
    cluster_tick(rm->cluster, rm_event_time(rm));
}

static void sweep_nodes(void *rm)
{
    membership_forget_untracked_nodes(rm);
}

static bool start_cluster(ResourceManager *rm, GError **error)
{
    QueuePlan *plan = queues_load(rm->conf, error);
    if (plan == NULL) {
        return false;
    }
    ClusterConfig config = queueconf_cluster_config(rm->conf);
    ClusterListener listener = listener_of(rm);
    rm->cluster = cluster_new(&config, plan, &listener, rm_event_time(rm));
    rm->types = &cluster_config(rm->cluster)->types;
    rm->labels = label_keeper_new(rm, error);
    return rm->labels != NULL;
}

/* A new key signs only once every peer that is still alive must have heard of it. */
static KeyRing *new_key_ring(const ResourceManager *rm, Setting roll_seconds, Setting expiry_ms)
{
    return key_ring_new_issuer(rm->loop, conf_int(rm->conf, roll_seconds) * 1000,
                               conf_int(rm->conf, expiry_ms) * 3 / 2);
}

static bool start(ResourceManager *rm, GError **error)
{
    const Conf *conf = rm->conf;
    rm->membership = membership_load(conf, MISSING_EXCLUDE_WARNS, error);
    rm->node_sizes = rm->membership != NULL ? node_sizes_load(conf, error) : NULL;
    if (rm->node_sizes == NULL || !start_cluster(rm, error)) {
        return false;
    }
    rm->master_keys = new_key_ring(rm, SETTING_AM_KEY_ROLLING_SECS, SETTING_AM_EXPIRY_MS);
    rm->node_keys = new_key_ring(rm, SETTING_NM_KEY_ROLLING_SECS, SETTING_NM_EXPIRY_MS);
    rm->container_keys = new_key_ring(rm, SETTING_CONTAINER_KEY_ROLLING_SECS, SETTING_NM_EXPIRY_MS);
    rm->issuer = issuer_new(rm);
    rm->renewer = kerberos_is_enabled(rm->daemon->conf) ? renewer_new(rm) : NULL;
    rm->topology = topology_new(rm->loop, rm->resolver, conf);
    rm->refresher = refresher_new(rm);
    rm->reloader = reloader_new(rm);
    rm->use_history = use_history_new(rm);
    timer_repeat(rm->node_sweep,
                 MAX(conf_int(conf, SETTING_UNTRACKED_NODE_TIMEOUT_MS) / 2, MIN_SWEEP_INTERVAL_MS));
    return true;
}

ResourceManager *rm_new(RmDaemon *daemon, Conf *conf, GError **error)
{
    Loop *loop = daemon->loop;
    g_autoptr(ResourceManager) rm = g_new(ResourceManager, 1);
    *rm = (ResourceManager){
        .daemon = daemon,
        .loop = loop,
        .conf = conf_ref(conf),
        .cluster_time = clock_wall_ms(),
        .groups = daemon->groups,
        .resolver = daemon->resolver,
        .long_replies = long_replies_new(loop),
        .after_events = timer_new(loop, arrange_tick, rm),
        .node_sweep = timer_new(loop, sweep_nodes, rm),
        .tick = timer_new(loop, tick, rm),
        .tick_due = TIME_NEVER,
    };
    list_init(&rm->pending);
    return start(rm, error) ? g_steal_pointer(&rm) : NULL;
}

static void abandon_pending(ResourceManager *rm)
{
    g_autoptr(GError) stopping = rm_stopping_error();
    list_for_each (&rm->pending, Pending, link, pending) {
        link_remove(&pending->link);
        pending->abandon(pending, stopping);
    }
}

void rm_free(ResourceManager *rm)
{
    if (rm == NULL) {
        return;
    }
    abandon_pending(rm);
    long_replies_free(rm->long_replies);
    g_clear_pointer(&rm->renewer, renewer_free);
    g_clear_pointer(&rm->journal, journal_free);
    issuer_free(rm->issuer);
    use_history_free(rm->use_history);
    reloader_free(rm->reloader);
    refresher_free(rm->refresher);
    label_keeper_free(rm->labels);
    topology_free(rm->topology);
    g_clear_pointer(&rm->cluster, cluster_free);
    membership_free(rm->membership);
    node_sizes_free(rm->node_sizes);
    key_ring_free(rm->master_keys);
    key_ring_free(rm->node_keys);
    key_ring_free(rm->container_keys);
    timer_free(rm->tick);
    timer_free(rm->node_sweep);
    timer_free(rm->after_events);
    conf_unref(rm->conf);
    g_free(rm);
}
