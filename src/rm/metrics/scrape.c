/* /metrics. The cluster's figures come at once; then each family of the queues', in slices. */
#include "monitoring/process.h"
#include "monitoring/prometheus.h"
#include "rm/metrics/metrics.h"
#include "rm/metrics/waits.h"
#include "rm/role.h"

/* ---- The cluster ---- */

/* The history that a restart reads back is left out, or it would show as a burst of failures. */
static void write_apps(GString *out, const ClusterTotals *totals)
{
    int64_t submitted = totals->apps_submitted;
    for (AppState state = APP_FINISHED; state < APP_STATE_COUNT; state++) {
        submitted -= totals->remembered[state];
    }
    prometheus_single(out, "weft_apps_submitted_total",
                      "Applications submitted, or recovered before their end.", (double)submitted);
    prometheus_family(out, "weft_apps", "Applications that have not ended.");
    for (AppState state = 0; state < APP_FINISHING; state++) {
        prometheus_sample(out, "weft_apps", LABELS("state", app_state_name(state)),
                          (double)apps_counted_as(totals->apps, state));
    }
    prometheus_family(out, "weft_apps_ended_total", "Applications that have ended.");
    for (AppState state = APP_FINISHED; state < APP_STATE_COUNT; state++) {
        prometheus_sample(out, "weft_apps_ended_total", LABELS("state", app_state_name(state)),
                          (double)(totals->apps[state] - totals->remembered[state]));
    }
}

static void write_nodes(GString *out, const ClusterTotals *totals)
{
    prometheus_family(out, "weft_nodes", "NodeManagers.");
    for (NodeState state = NODE_RUNNING; state < NODE_STATE_COUNT; state++) {
        prometheus_sample(out, "weft_nodes", LABELS("state", node_state_name(state)),
                          totals->nodes[state]);
    }
}

static void write_partitions(GString *out, const ResourceManager *rm)
{
    int count = cluster_partition_count(rm->cluster);
    prometheus_family(out, "weft_partition_nodes", "Nodes that add to a partition.");
    for (int i = 0; i < count; i++) {
        PartitionReport partition = cluster_partition(rm->cluster, i);
        prometheus_sample(out, "weft_partition_nodes", LABELS("partition", partition.name),
                          partition.node_count);
    }
    prometheus_family(out, "weft_partition_resources", "What those nodes offer.");
    for (int i = 0; i < count; i++) {
        PartitionReport partition = cluster_partition(rm->cluster, i);
        prometheus_resource(out, "weft_partition_resources", LABELS("partition", partition.name),
                            rm->types, &partition.capacity);
    }
}

static void write_decisions(GString *out, const Cluster *cluster)
{
    const char *latency = "weft_grant_latency_seconds";
    prometheus_histogram_family(out, latency, "From the ask for a container to its grant.");
    prometheus_histogram(out, latency, LABELS("kind", "master"),
                         cluster_grant_latency(cluster, true));
    prometheus_histogram(out, latency, LABELS("kind", "task"),
                         cluster_grant_latency(cluster, false));
    prometheus_family(out, "weft_preemptions_total", "Containers killed to make room for others.");
    for (PreemptionRule rule = 0; rule < RULE_COUNT; rule++) {
        prometheus_sample(out, "weft_preemptions_total", LABELS("rule", preemption_rule_name(rule)),
                          (double)cluster_preempted_by(cluster, rule));
    }
}

/* ---- Queues ---- */

/* What one step of a family writes about. */
typedef struct {
    GString *out;
    const char *family;
    const ResourceTypes *types;
    ShareName name;
    const Share *share;
} Subject;

static void put_count(const Subject *subject, double value)
{
    prometheus_sample(subject->out, subject->family,
                      LABELS("queue", subject->name.queue, "partition", subject->name.partition),
                      value);
}

static void put_amount(const Subject *subject, const Resource *amount)
{
    prometheus_resource(subject->out, subject->family,
                        LABELS("queue", subject->name.queue, "partition", subject->name.partition),
                        subject->types, amount);
}

static void put_states(const Subject *subject, AppState first, AppState last)
{
    for (AppState state = first; state <= last; state++) {
        prometheus_sample(subject->out, subject->family,
                          LABELS("queue", subject->name.queue, "state", app_state_name(state)),
                          (double)apps_counted_as(subject->share->queue->apps_in_state, state));
    }
}

static void put_of_queue(const Subject *subject, double value)
{
    prometheus_sample(subject->out, subject->family, LABELS("queue", subject->name.queue), value);
}

typedef enum {
    /* Of a queue as a whole. */
    FAMILY_LEAF,
    FAMILY_SUBMITTED,
    FAMILY_APPS,
    FAMILY_ENDED,
    /* Of a queue in a partition. */
    FAMILY_GUARANTEED,
    FAMILY_MAXIMUM,
    FAMILY_ALLOCATED,
    FAMILY_RESERVED,
    FAMILY_PENDING,
    FAMILY_CONTAINERS,
    FAMILY_PENDING_CONTAINERS,
    FAMILY_GRANTS,
    FAMILY_GRANT_WAITS,
    FAMILY_PREEMPTIONS,
    FAMILY_COUNT,
} Family;

static const struct {
    const char *name;
    const char *help;
} FAMILIES[FAMILY_COUNT] = {
    [FAMILY_LEAF] = {"weft_queue_is_leaf", "Whether a queue takes applications itself."},
    [FAMILY_SUBMITTED] = {"weft_queue_apps_submitted_total", "Applications that a queue took."},
    [FAMILY_APPS] = {"weft_queue_apps", "Its applications that have not ended."},
    [FAMILY_ENDED] = {"weft_queue_apps_ended_total", "Applications that ended in it."},
    [FAMILY_GUARANTEED] = {"weft_queue_guaranteed_resources", "Its guarantee, or its fair share."},
    [FAMILY_MAXIMUM] = {"weft_queue_maximum_resources", "The most that it may hold."},
    [FAMILY_ALLOCATED] = {"weft_queue_allocated_resources", "What its containers hold."},
    [FAMILY_RESERVED] = {"weft_queue_reserved_resources", "What is kept for it on nodes."},
    [FAMILY_PENDING] = {"weft_queue_pending_resources", "What it asks for."},
    [FAMILY_CONTAINERS] = {"weft_queue_containers", "Its containers."},
    [FAMILY_PENDING_CONTAINERS] = {"weft_queue_pending_containers", "Containers that it asks for."},
    [FAMILY_GRANTS] = {"weft_queue_grants_total", "Containers granted to it."},
    [FAMILY_GRANT_WAITS] = {"weft_queue_grant_wait_seconds_total", "The sum of their latencies."},
    [FAMILY_PREEMPTIONS] = {"weft_queue_preemptions_total", "Containers lost to preemption."},
};

static void write_of_queue(const Subject *subject, Family family)
{
    const Queue *queue = subject->share->queue;
    if (family == FAMILY_LEAF) {
        put_of_queue(subject, queue->spec->is_leaf);
    } else if (family == FAMILY_SUBMITTED) {
        put_of_queue(subject, (double)queue->apps_submitted);
    } else if (family == FAMILY_APPS) {
        put_states(subject, APP_ACCEPTED, APP_RUNNING);
    } else {
        put_states(subject, APP_FINISHED, APP_KILLED);
    }
}

static void write_of_share(const Subject *subject, Family family)
{
    const Share *share = subject->share;
    Resource allocated = share_allocated(share);
    const Resource *amounts[FAMILY_COUNT] = {
        [FAMILY_GUARANTEED] = &share->guarantee, [FAMILY_MAXIMUM] = &share->maximum,
        [FAMILY_ALLOCATED] = &allocated,         [FAMILY_RESERVED] = &share->reserved,
        [FAMILY_PENDING] = &share->pending,
    };
    const double counts[FAMILY_COUNT] = {
        [FAMILY_CONTAINERS] = share->container_count,
        [FAMILY_PENDING_CONTAINERS] = (double)share->pending_count,
        [FAMILY_GRANTS] = (double)share->counts.granted,
        [FAMILY_GRANT_WAITS] = share->counts.wait_ms / 1000,
        [FAMILY_PREEMPTIONS] = (double)share->counts.preempted,
    };
    if (amounts[family] != NULL) {
        put_amount(subject, amounts[family]);
    } else {
        put_count(subject, counts[family]);
    }
}

/* ---- The walk ---- */

typedef struct {
    ResourceManager *rm;
    Arena *arena;
    GArray *shares; /* of ShareName; the root's is always there */
    Family family;
    guint next;
    WaitCensus *waits; /* once the families are written */
} Scrape;

static void scrape_free(void *state)
{
    Scrape *scrape = state;
    g_clear_pointer(&scrape->waits, wait_census_free);
    g_array_unref(scrape->shares);
    arena_free(scrape->arena);
    g_free(scrape);
}

static void write_step(const Scrape *scrape, GString *out)
{
    Subject subject = {out, FAMILIES[scrape->family].name, scrape->rm->types,
                       g_array_index(scrape->shares, ShareName, scrape->next), NULL};
    if (scrape->next == 0) {
        prometheus_family(out, subject.family, FAMILIES[scrape->family].help);
    }
    int partition = 0;
    subject.share = shares_find(scrape->rm->cluster, subject.name, &partition);
    if (subject.share != NULL && scrape->family >= FAMILY_GUARANTEED) {
        write_of_share(&subject, scrape->family);
    } else if (subject.share != NULL && partition == DEFAULT_PARTITION) {
        write_of_queue(&subject, scrape->family);
    }
}

static bool write_next(Writer *writer, void *state)
{
    Scrape *scrape = state;
    if (scrape->waits != NULL) {
        return wait_census_step(scrape->waits, loop_now(scrape->rm->loop), writer_output(writer));
    }
    write_step(scrape, writer_output(writer));
    scrape->next = (scrape->next + 1) % scrape->shares->len;
    if (scrape->next == 0 && ++scrape->family == FAMILY_COUNT) {
        scrape->waits = wait_census_new(scrape->rm->cluster, scrape->shares);
    }
    return true;
}

static void serve_cluster(HttpRequest *request, ResourceManager *rm, GString *out)
{
    ClusterTotals totals = cluster_totals(rm->cluster);
    write_nodes(out, &totals);
    write_apps(out, &totals);
    write_partitions(out, rm);
    write_decisions(out, rm->cluster);

    Scrape scrape = {.rm = rm, .arena = arena_new()};
    bool is_cut = false;
    scrape.shares = shares_list(rm->cluster, (size_t)conf_int(rm->conf, SETTING_METRICS_MAX_SHARES),
                                scrape.arena, &is_cut);
    prometheus_single(out, "weft_queues_truncated",
                      "Whether weft.metrics.max-queue-partitions leaves queues out.", is_cut);
    http_reply_items(request, write_next, g_memdup2(&scrape, sizeof scrape), scrape_free);
}

bool rm_serve_metrics(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    const RmDaemon *daemon = context;
    ResourceManager *rm = role_active(daemon, NULL);
    GString *out = prometheus_begin(request);
    process_write_metrics(out, daemon->loop, daemon->start_time);
    RpcPort ports[PORT_WEB];
    rpc_ports_write_metrics(out, ports, rm_list_rpc_ports(daemon, ports));
    prometheus_single(out, "weft_resourcemanager_active", "1 for the active one, 0 for a standby.",
                      rm != NULL);
    if (rm != NULL) {
        serve_cluster(request, rm, out);
    } else {
        http_reply(request, STATUS_OK);
    }
    return true;
}
