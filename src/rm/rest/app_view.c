#include "rm/rest/app_view.h"

#include "rm/describe.h"
#include "rm/log_status.h"
#include "rm/records.h"
#include "rm/rest/amounts.h"
#include "sched/amounts.h"

#include <string.h>

AddressText http_address_of(const Node *node)
{
    HostPort address = {.port = (uint16_t)node->http_port};
    g_strlcpy(address.host, node->host, sizeof address.host);
    return host_port_text(&address);
}

static void write_tracking(Writer *writer, const AppView *view, const App *app)
{
    if (app->state == APP_ACCEPTED) {
        writer_string(writer, "trackingUI", "UNASSIGNED");
        return;
    }
    writer_string(writer, "trackingUI", app->finished == 0 ? "ApplicationMaster" : "History");
    writer_string(writer, "trackingUrl",
                  describe_tracking_url(view->rm, app_attempt(app), app, view->arena));
}

void write_app_outline(Writer *writer, const AppView *view, const App *app)
{
    const AppRecord *record = app_record(app);
    g_autofree char *tags = record->tags[0] != NULL ? g_strjoinv(",", record->tags) : NULL;
    writer_string(writer, "id", app_id_text(app->id).text);
    writer_string(writer, "user", app->user);
    writer_string(writer, "name", record->name);
    writer_string(writer, "queue", app->queue);
    writer_string(writer, "state", app_state_name(app->state));
    writer_string(writer, "finalStatus", app_result_name(app->result));
    writer_float(writer, "progress", 100 * describe_progress(app));
    write_tracking(writer, view, app);
    writer_string(writer, "diagnostics", describe_diagnostics(view->rm, app, view->arena));
    writer_int(writer, "clusterId", view->rm->cluster_time);
    writer_string(writer, "applicationType", record->type);
    writer_string(writer, "applicationTags", tags != NULL ? tags : "");
    writer_int(writer, "priority", app->priority);
}

static void write_times(Writer *writer, const App *app, int64_t now)
{
    writer_int(writer, "startedTime", app->submitted);
    writer_int(writer, "launchTime", app->launched);
    writer_int(writer, "finishedTime", app->finished);
    writer_int(writer, "elapsedTime", (app->finished != 0 ? app->finished : now) - app->submitted);
}

static void write_master(Writer *writer, const AppView *view, const App *app)
{
    Arena *arena = view->arena;
    const Attempt *attempt = app_attempt(app);
    const Node *node = attempt != NULL ? attempt->master_node : NULL;
    if (node != NULL) {
        writer_string(writer, "amContainerLogs",
                      describe_log_url(view->rm, node, attempt->master_id, app->user, arena));
        writer_string(writer, "amHostHttpAddress", http_address_of(node).text);
    }
    if (attempt != NULL && attempt->host != NULL && attempt->rpc_port != -1) {
        writer_printf(writer, "amRPCAddress", "%s:%d", attempt->host, attempt->rpc_port);
    }
    writer_string(writer, "masterNodeId", node != NULL ? node->name : "");
}

typedef struct {
    int64_t used_mb;
    int64_t used_vcores;
    int64_t reserved_mb;
    int64_t reserved_vcores;
    int64_t containers;
    double of_queue;
    double of_cluster;
} Holdings;

/* As in Hadoop, what an application holds reads -1 once it has ended. */
static Holdings holdings_of(Cluster *cluster, const App *app)
{
    if (app_has_ended(app)) {
        return (Holdings){-1, -1, -1, -1, -1, 0, 0};
    }
    return (Holdings){
        .used_mb = app->used.amount[RESOURCE_MEMORY],
        .used_vcores = app->used.amount[RESOURCE_VCORES],
        .reserved_mb = app->reserved.amount[RESOURCE_MEMORY],
        .reserved_vcores = app->reserved.amount[RESOURCE_VCORES],
        .containers = app->container_count,
        .of_queue = cluster_app_queue_usage(cluster, app),
        .of_cluster = cluster_app_cluster_usage(cluster, app),
    };
}

static void write_holdings(Writer *writer, const void *context G_GNUC_UNUSED, const void *value)
{
    const Holdings *held = value;
    writer_int(writer, "allocatedMB", held->used_mb);
    writer_int(writer, "allocatedVCores", held->used_vcores);
    writer_int(writer, "reservedMB", held->reserved_mb);
    writer_int(writer, "reservedVCores", held->reserved_vcores);
    writer_int(writer, "runningContainers", held->containers);
    writer_float(writer, "queueUsagePercentage", 100 * held->of_queue);
    writer_float(writer, "clusterUsagePercentage", 100 * held->of_cluster);
}

/* Hadoop repeats the key in place of a list, and typed clients are made for that. */
static void write_entry(Writer *writer, const char *key, int64_t value)
{
    writer_object(writer, "entry");
    writer_string(writer, "key", key);
    writer_int_as_string(writer, "value", value);
    writer_end(writer);
}

static void write_seconds(Writer *writer, const ResourceTypes *types, const App *app, int64_t now)
{
    writer_int(writer, "memorySeconds", app_resource_seconds(app, RESOURCE_MEMORY, now));
    writer_int(writer, "vcoreSeconds", app_resource_seconds(app, RESOURCE_VCORES, now));
    writer_object(writer, "resourceSecondsMap");
    for (int type = 0; type < types->count; type++) {
        write_entry(writer, types->type[type].name, app_resource_seconds(app, type, now));
    }
    writer_end(writer);
}

static void write_losses(Writer *writer, const void *context, const void *value)
{
    const ResourceTypes *types = context;
    const Preempted *lost = value;
    writer_int(writer, "preemptedResourceMB", amount_floor(lost->amount[RESOURCE_MEMORY]));
    writer_int(writer, "preemptedResourceVCores", amount_floor(lost->amount[RESOURCE_VCORES]));
    writer_int(writer, "numNonAMContainerPreempted", lost->tasks);
    writer_int(writer, "numAMContainerPreempted", lost->masters);
    writer_int(writer, "preemptedMemorySeconds",
               amount_floor(lost->amount_seconds[RESOURCE_MEMORY]));
    writer_int(writer, "preemptedVcoreSeconds",
               amount_floor(lost->amount_seconds[RESOURCE_VCORES]));
    writer_object(writer, "preemptedResourceSecondsMap");
    for (int type = 0; type < RESOURCE_FIRST_CUSTOM && lost->tasks + lost->masters > 0; type++) {
        write_entry(writer, types->type[type].name, amount_floor(lost->amount_seconds[type]));
    }
    writer_end(writer);
}

static void write_requests(Writer *writer, const Cluster *cluster, const App *app)
{
    g_autoptr(GArray) lines = cluster_list_asks(app, REST_MAX_ASKS_SHOWN);
    writer_list(writer, "resourceRequests");
    for (guint i = 0; i < lines->len; i++) {
        const AskLine *line = &g_array_index(lines, AskLine, i);
        writer_object(writer, NULL);
        writer_int(writer, "priority", line->priority);
        writer_int(writer, "allocationRequestId", line->request_id);
        writer_string(writer, "resourceName", line->place);
        write_resource(writer, cluster, "capability", &line->size);
        writer_int(writer, "numContainers", line->count);
        writer_bool(writer, "relaxLocality", line->relax_locality);
        writer_string(writer, "nodeLabelExpression", line->label);
        writer_object(writer, "executionTypeRequest");
        writer_string(writer, "executionType", "GUARANTEED");
        writer_bool(writer, "enforceExecutionType", false);
        writer_end(writer);
        writer_end(writer);
    }
    writer_end(writer);
}

static PartitionUsage *usage_in(GArray *usages, const char *partition)
{
    for (guint i = 0; i < usages->len; i++) {
        if (g_str_equal(g_array_index(usages, PartitionUsage, i).partition, partition)) {
            return &g_array_index(usages, PartitionUsage, i);
        }
    }
    g_array_append_vals(usages, &(PartitionUsage){.partition = partition}, 1);
    return &g_array_index(usages, PartitionUsage, usages->len - 1);
}

/* An ask may suit several partitions, so what is pending or reserved goes under the default one. */
static void write_usage(Writer *writer, const Cluster *cluster, const App *app)
{
    g_autoptr(GArray) usages = g_array_new(FALSE, FALSE, sizeof(PartitionUsage));
    *usage_in(usages, "") =
        (PartitionUsage){"", app->used, app->reserved, app->pending, .masters = app->master_size};
    if (cluster_partition_count(cluster) > 1) {
        list_for_each (&app->containers, Container, in_app, container) {
            PartitionUsage *own = usage_in(usages, container->node->partition);
            PartitionUsage *rest = usage_in(usages, "");
            resource_add(&own->used, container->size);
            rest->used = resource_remainder(&rest->used, container->size);
            if (container->is_master && own != rest) {
                own->masters = rest->masters;
                rest->masters = (Resource){0};
            }
        }
    }
    writer_object(writer, "resourceInfo");
    writer_list(writer, "resourceUsagesByPartition");
    for (guint i = 0; i < usages->len; i++) {
        write_partition_usage(writer, cluster, &g_array_index(usages, PartitionUsage, i));
    }
    writer_end(writer);
    writer_end(writer);
}

void write_lifetime(Writer *writer, const App *app, int64_t now, Arena *arena)
{
    writer_string(writer, "type", "LIFETIME");
    writer_string(writer, "expiryTime", describe_expiry(app, arena));
    writer_int(writer, "remainingTimeInSeconds", describe_seconds_left(app, now));
}

void write_timeouts(Writer *writer, const App *app, int64_t now, Arena *arena)
{
    writer_list(writer, "timeout");
    writer_object(writer, NULL);
    write_lifetime(writer, app, now, arena);
    writer_end(writer);
    writer_end(writer);
}

void write_app_details(Writer *writer, const AppView *view, const App *app)
{
    const AppRecord *record = app_record(app);
    int64_t now = loop_now(view->rm->loop);
    write_times(writer, app, now);
    write_master(writer, view, app);
    Holdings held = holdings_of(view->rm->cluster, app);
    writer_recurring_members(writer, write_holdings, NULL, &held, sizeof held);
    write_seconds(writer, view->rm->types, app, now);
    writer_recurring_members(writer, write_losses, view->rm->types, &app->preempted,
                             sizeof app->preempted);
    writer_string(writer, "logAggregationStatus", log_status_name(log_status_of(view->rm, app)));
    writer_bool(writer, "unmanagedApplication", app->unmanaged);
    if (!view->omits[PART_REQUESTS] && !app_has_ended(app)) {
        write_requests(writer, view->rm->cluster, app);
    }
    if (!view->omits[PART_APP_LABEL]) {
        writer_string(writer, "appNodeLabelExpression", record->label);
    }
    if (!view->omits[PART_MASTER_LABEL] && !app->unmanaged) {
        writer_string(writer, "amNodeLabelExpression", record->master_label);
    }
    if (!view->omits[PART_USAGE] && !app_has_ended(app)) {
        write_usage(writer, view->rm->cluster, app);
    }
    if (!view->omits[PART_TIMEOUTS]) {
        writer_object(writer, "timeouts");
        write_timeouts(writer, app, now, view->arena);
        writer_end(writer);
    }
}

static void write_whole(Writer *writer, const void *view, const void *app)
{
    write_app_outline(writer, view, app);
    write_app_details(writer, view, app);
}

/* Whether nothing that is reported can change any more, but for the status of its logs. */
static bool is_over(const App *app)
{
    const Attempt *attempt = app_attempt(app);
    return app_has_ended(app) && app->container_count == 0 &&
           (attempt == NULL || attempt_has_ended(attempt));
}

void write_listed_app(Writer *writer, const AppView *view, const App *app)
{
    if (!is_over(app) || memchr(view->omits, true, sizeof view->omits) != NULL) {
        writer_object(writer, NULL);
        write_whole(writer, view, app);
        writer_end(writer);
        return;
    }
    AppRecord *record = app_record(app);
    int logs = (int)log_status_of(view->rm, app);
    if (logs != record->listed_logs) {
        record->listed_logs = logs;
        kept_members_clear(&record->listed);
    }
    writer_kept_object(writer, NULL, write_whole, view, app, &record->listed);
}
