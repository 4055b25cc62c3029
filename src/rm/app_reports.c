/* Reports of applications, attempts and containers. */
#include "rm/reports.h"

#include "auth/tokens.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/describe.h"
#include "rm/log_status.h"
#include "rm/records.h"
#include "rm/tokens/client_keys.h"
#include "sched/amounts.h"
#include "sched/labels/expression.h"

#include <string.h>

#define UNAVAILABLE "N/A"

static const Pb__AppState APP_STATES[APP_STATE_COUNT] = {
    [APP_ACCEPTED] = PB__APP_STATE__APP_ACCEPTED,  [APP_RUNNING] = PB__APP_STATE__APP_RUNNING,
    [APP_FINISHING] = PB__APP_STATE__APP_FINISHED, [APP_FINISHED] = PB__APP_STATE__APP_FINISHED,
    [APP_FAILED] = PB__APP_STATE__APP_FAILED,      [APP_KILLED] = PB__APP_STATE__APP_KILLED,
};

static const Pb__AttemptState ATTEMPT_STATES[] = {
    [ATTEMPT_SCHEDULED] = PB__ATTEMPT_STATE__ATTEMPT_SCHEDULED,
    [ATTEMPT_ALLOCATED] = PB__ATTEMPT_STATE__ATTEMPT_ALLOCATED,
    [ATTEMPT_LAUNCHED] = PB__ATTEMPT_STATE__ATTEMPT_LAUNCHED,
    [ATTEMPT_RUNNING] = PB__ATTEMPT_STATE__ATTEMPT_RUNNING,
    [ATTEMPT_FINISHING] = PB__ATTEMPT_STATE__ATTEMPT_FINISHING,
    [ATTEMPT_FINISHED] = PB__ATTEMPT_STATE__ATTEMPT_FINISHED,
    [ATTEMPT_FAILED] = PB__ATTEMPT_STATE__ATTEMPT_FAILED,
    [ATTEMPT_KILLED] = PB__ATTEMPT_STATE__ATTEMPT_KILLED,
};

static const char *or_unavailable(const char *text)
{
    return text != NULL && text[0] != '\0' ? text : UNAVAILABLE;
}

/* Clients read these fields without asking whether they are there. */
static Pb__AppUsage *unknown_holdings(const ResourceManager *rm, Arena *arena)
{
    Pb__AppUsage *usage = proto_new(arena, app_usage);
    Resource unknown = resource_of(-1, -1);
    proto_set(usage, used_containers, -1);
    proto_set(usage, reserved_containers, -1);
    usage->used = usage->reserved = usage->needed = resource_to_proto(arena, rm->types, &unknown);
    return usage;
}

static Pb__AppUsage *holdings_of(ResourceManager *rm, const App *app, Arena *arena)
{
    Pb__AppUsage *usage = proto_new(arena, app_usage);
    Resource needed = app->used;
    resource_add(&needed, &app->reserved);
    proto_set(usage, used_containers, app->container_count);
    proto_set(usage, reserved_containers, app->reserved_count);
    usage->used = resource_to_proto(arena, rm->types, &app->used);
    usage->reserved = resource_to_proto(arena, rm->types, &app->reserved);
    usage->needed = resource_to_proto(arena, rm->types, &needed);
    proto_set(usage, queue_percent, (float)(100 * cluster_app_queue_usage(rm->cluster, app)));
    proto_set(usage, cluster_percent, (float)(100 * cluster_app_cluster_usage(rm->cluster, app)));
    return usage;
}

static void add_losses(const ResourceManager *rm, const Preempted *lost, Pb__AppUsage *usage,
                       Arena *arena)
{
    for (int type = 0; type < RESOURCE_FIRST_CUSTOM; type++) {
        Pb__NumberEntry *entry = proto_new(arena, number_entry);
        entry->key = rm->types->type[type].name;
        entry->value = amount_floor(lost->amount_seconds[type]);
        proto_append(arena, usage, preempted_resource_seconds, entry);
    }
    proto_set(usage, preempted_memory_seconds,
              usage->preempted_resource_seconds[RESOURCE_MEMORY]->value);
    proto_set(usage, preempted_vcore_seconds,
              usage->preempted_resource_seconds[RESOURCE_VCORES]->value);
}

/* As in Hadoop, what an application holds reads -1 once it has ended. */
static Pb__AppUsage *usage_of(ResourceManager *rm, const App *app, Arena *arena)
{
    Pb__AppUsage *usage =
        app_has_ended(app) ? unknown_holdings(rm, arena) : holdings_of(rm, app, arena);
    int64_t now = loop_now(rm->loop);
    for (int type = 0; type < rm->types->count; type++) {
        Pb__NumberEntry *entry = proto_new(arena, number_entry);
        entry->key = rm->types->type[type].name;
        entry->value = app_resource_seconds(app, type, now);
        proto_append(arena, usage, resource_seconds, entry);
    }
    proto_set(usage, memory_seconds, usage->resource_seconds[RESOURCE_MEMORY]->value);
    proto_set(usage, vcore_seconds, usage->resource_seconds[RESOURCE_VCORES]->value);
    add_losses(rm, &app->preempted, usage, arena);
    return usage;
}

static Pb__AppReport__TimeoutEntry *lifetime_of(const App *app, int64_t now, Arena *arena)
{
    Pb__AppReport__TimeoutEntry *entry = arena_array(arena, Pb__AppReport__TimeoutEntry, 1);
    Pb__AppReport__Timeout *timeout = arena_array(arena, Pb__AppReport__Timeout, 1);
    pb__app_report__timeout_entry__init(entry);
    pb__app_report__timeout__init(timeout);
    timeout->kind = PB__TIMEOUT_KIND__TIMEOUT_LIFETIME;
    timeout->expiry = describe_expiry(app, arena);
    proto_set(timeout, remaining_seconds, describe_seconds_left(app, now));
    proto_set(entry, kind, timeout->kind);
    entry->timeout = timeout;
    return entry;
}

static const char *master_label_of(const App *app)
{
    const char *label = app_record(app)->master_label;
    return label[0] != '\0' || app->unmanaged ? label : DEFAULT_PARTITION_NAME;
}

static Pb__AppReport *public_report(const ResourceManager *rm, const App *app, Arena *arena)
{
    const AppRecord *record = app_record(app);
    Pb__AppReport *report = proto_new(arena, app_report);
    report->id = app_id_to_proto(arena, app->id);
    report->attempt = attempt_id_to_proto(arena, (AttemptId){app->id, -1});
    report->user = app->user;
    report->queue = app->queue;
    report->name = record->name;
    report->type = record->type;
    report->tags = (const char **)record->tags;
    report->n_tags = g_strv_length(record->tags);
    report->priority = priority_to_proto(arena, app->priority);
    report->label_expression = record->label[0] != '\0' ? record->label : "<Not set>";
    report->master_label_expression = master_label_of(app);
    if (conf_is_set(rm->conf, SETTING_RM_CLUSTER_ID)) {
        report->cluster_id = conf_text(rm->conf, SETTING_RM_CLUSTER_ID);
    }
    report->host = report->tracking_url = report->original_tracking_url = UNAVAILABLE;
    proto_set(report, rpc_port, -1);
    proto_set(report, unmanaged, app->unmanaged);
    proto_set(report, state, APP_STATES[app->state]);
    proto_set(report, final_status, (Pb__FinalStatus)app->result);
    proto_set(report, submit_time, app->submitted);
    proto_set(report, start_time, app->submitted);
    proto_set(report, launch_time, app->launched);
    proto_set(report, finish_time, app->finished);
    proto_append(arena, report, timeouts, lifetime_of(app, loop_now(rm->loop), arena));
    return report;
}

static void add_attempt(ResourceManager *rm, const Caller *caller, Attempt *attempt,
                        Pb__AppReport *report, Arena *arena)
{
    report->attempt = attempt_id_to_proto(arena, attempt->id);
    report->host = or_unavailable(attempt->host);
    report->original_tracking_url = describe_original_url(rm, attempt, arena);
    proto_set(report, rpc_port, attempt->rpc_port);
    proto_set(report, progress, describe_progress(attempt->app));
    report->client_token = client_token_for(rm, attempt, caller->user, arena);
    if (attempt->app->unmanaged && attempt->state == ATTEMPT_LAUNCHED &&
        strcmp(caller->user, attempt->app->user) == 0) {
        report->master_token = master_token_new(arena, rm->master_keys, attempt->id);
    }
}

Pb__AppReport *report_app(ResourceManager *rm, const Caller *caller, const App *app, Arena *arena)
{
    Pb__AppReport *report = public_report(rm, app, arena);
    if (!access_may_view(rm, caller, app)) {
        report->usage = unknown_holdings(rm, arena);
        return report;
    }
    Attempt *attempt = app_attempt(app);
    report->usage = usage_of(rm, app, arena);
    report->diagnostics = describe_diagnostics(rm, app, arena);
    report->tracking_url = describe_tracking_url(rm, attempt, app, arena);
    proto_set(report, log_state, log_status_of(rm, app));
    if (attempt != NULL) {
        add_attempt(rm, caller, attempt, report, arena);
    }
    return report;
}

Pb__AttemptReport *report_attempt(const ResourceManager *rm, const Attempt *attempt, Arena *arena)
{
    Pb__AttemptReport *report = proto_new(arena, attempt_report);
    report->id = attempt_id_to_proto(arena, attempt->id);
    report->host = or_unavailable(attempt->host);
    report->tracking_url = describe_tracking_url(rm, attempt, attempt->app, arena);
    report->original_tracking_url = describe_original_url(rm, attempt, arena);
    report->diagnostics = attempt_has_ended(attempt)
                              ? proto_text(attempt->diagnostics)
                              : describe_diagnostics(rm, attempt->app, arena);
    proto_set(report, rpc_port, attempt->rpc_port);
    proto_set(report, state, ATTEMPT_STATES[attempt->state]);
    proto_set(report, start_time, attempt->started);
    proto_set(report, finish_time, attempt->finished);
    if (attempt->master_node != NULL) {
        report->master_container = container_id_to_proto(arena, attempt->master_id);
    }
    return report;
}

Pb__ContainerReport *report_container(const ResourceManager *rm, const Container *container,
                                      Arena *arena)
{
    const Node *node = container->node;
    Pb__ContainerReport *report = proto_new(arena, container_report);
    report->id = container_id_to_proto(arena, container->id);
    report->resource = resource_to_proto(arena, rm->types, container->size);
    report->node = node_id_to_proto(arena, node->host, node->port);
    report->priority = priority_to_proto(arena, container->priority);
    report->log_url = describe_log_url(rm, node, container->id, container->app->user, arena);
    report->node_http_address =
        arena_printf(arena, "%s://%s", describe_scheme(rm), node_record(node)->http_address);
    proto_set(report, creation_time, container->created);
    proto_set(report, finish_time, 0);
    proto_set(report, exit_status, 0);
    proto_set(report, state, PB__CONTAINER_STATE__CONTAINER_RUNNING);
    proto_set(report, execution, PB__EXECUTION__EXECUTION_GUARANTEED);
    return report;
}
