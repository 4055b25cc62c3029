#include "nm/reporter.h"

#include "auth/kerberos.h"
#include "client/client.h"
#include "core/exit_status.h"
#include "core/version.h"
#include "nm/aggregation/aggregation.h"
#include "nm/aggregation/app_logs.h"
#include "nm/app_tokens.h"
#include "nm/keep.h"
#include "nm/labels.h"
#include "nm/machine.h"
#include "nm/monitor.h"
#include "nm/resize.h"
#include "nm/services/services.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/tracker.pb-c.h"

enum {
    UNREGISTER_TIMEOUT_MS = 2000,
    MAX_INTERVAL_MS = 60 * 60 * 1000, /* whatever the ResourceManager asks for */
    KEEP_ALIVES_PER_EXPIRY = 4,
};

struct Reporter {
    NodeManager *nm;
    Resolver *resolver;
    Client *client;      /* NULL once the node is leaving */
    RpcClient *farewell; /* while it unregisters */
    Timer *timer;
    Hardware hardware;
    bool calling;
    bool hurried;

    bool registered;
    int64_t rm_id;
    int32_t response_id;
    int64_t token_sequence;
    int64_t interval_ms;
    int64_t keep_alive_time; /* when it is next due */

    GArray *ends_sent; /* ContainerIds, in the heartbeat under way */
    bool missed_reply; /* so the next reply may be a copy of the lost one, and confirms nothing */
};

static Pb__Utilization *load_to_proto(Arena *arena, Load load)
{
    Pb__Utilization *message = proto_new(arena, utilization);
    proto_set(message, physical_mb, (int32_t)MIN(load.physical_mb, INT32_MAX));
    proto_set(message, virtual_mb, (int32_t)MIN(load.virtual_mb, INT32_MAX));
    proto_set(message, vcores, (float)load.processors);
    return message;
}

static Pb__NodeStatus *node_status(const Reporter *reporter, Arena *arena)
{
    const NodeManager *nm = reporter->nm;
    Health health = nm_health(nm);
    Pb__NodeStatus *status = proto_new(arena, node_status);
    status->node = node_id_to_proto(arena, nm->address.host, nm->address.port);
    proto_set(status, response_id, reporter->response_id);
    status->health = proto_new(arena, node_health);
    status->health->report = health.report;
    proto_set(status->health, healthy, health.healthy);
    proto_set(status->health, report_time, health.time);
    /* Hadoop's ResourceManager cannot list its nodes if one leaves these out. */
    status->containers_utilization = load_to_proto(arena, monitor_containers_load(nm->monitor));
    status->node_utilization = load_to_proto(arena, monitor_machine_load(nm->monitor));
    return status;
}

static bool follow_keys(NodeManager *nm, const Pb__MasterKey *container_key,
                        const Pb__MasterKey *node_key, GError **error)
{
    bool followed = key_ring_follow(nm->container_keys, container_key, error) &&
                    key_ring_follow(nm->node_keys, node_key, error);
    if (container_key != NULL || node_key != NULL) {
        keep_keys(nm);
    }
    return followed;
}

static bool resize(NodeManager *nm, const Pb__Resource *message, GError **error)
{
    return message == NULL ||
           resource_from_proto(conf_resource_types(nm->conf), message, &nm->capacity, error);
}

static bool accept_registration(Reporter *reporter, const Pb__RegisterNodeReply *reply,
                                GError **error)
{
    NodeManager *nm = reporter->nm;
    if (reply->action == PB__NODE_ACTION__ACTION_SHUTDOWN) {
        return fail(error, ERROR_DENIED, "it refuses this node: %s",
                    proto_text(reply->diagnostics));
    }
    if (!follow_keys(nm, reply->container_key, reply->node_key, error) ||
        !resize(nm, reply->resource, error)) {
        return false;
    }
    reporter->registered = true;
    label_source_answered(nm->labels, reply->labels_accepted, reply->diagnostics);
    reporter->rm_id = reply->rm_id;
    g_autofree char *capacity = resource_text(conf_resource_types(nm->conf), &nm->capacity);
    log_info("Registered with the ResourceManager as %s, with %s", nm->id, capacity);
    return true;
}

static void explain_failed_registration(const Reporter *reporter, GError **error)
{
    if (!retry_applies(*error)) {
        g_prefix_error(error, "cannot register with the ResourceManager at %s: ",
                       host_port_text(client_address(reporter->client)).text);
        return;
    }
    g_autoptr(GArray) addresses = retry_addresses(reporter->nm->conf, SETTING_RM_TRACKER_ADDRESS);
    if (addresses->len > 1) {
        g_autofree char *where = retry_addresses_text(addresses);
        g_prefix_error(error, "no ResourceManager is active at %s; the last try: ", where);
    } else { /* the message begins with the address */
        g_prefix_error(error, "cannot register with the ResourceManager at ");
    }
    error_advise(error, "start it, or correct %s", setting_name(SETTING_RM_TRACKER_ADDRESS));
}

static void on_registered(const void *reply, const GError *failure, void *data)
{
    Reporter *reporter = data;
    reporter->calling = false;
    g_autoptr(GError) error = failure != NULL ? g_error_copy(failure) : NULL;
    if (error == NULL && accept_registration(reporter, reply, &error)) {
        timer_soon(reporter->timer); /* a node is given nothing before its first heartbeat */
        return;
    }
    explain_failed_registration(reporter, &error);
    nm_give_up(reporter->nm, error);
}

static Pb__ExistingContainer *existing_container(const NmContainer *container, Arena *arena)
{
    Pb__ContainerStatus *status = nm_container_status(container, arena);
    Pb__ExistingContainer *existing = proto_new(arena, existing_container);
    existing->id = status->id;
    existing->resource = status->resource;
    existing->diagnostics = status->diagnostics;
    existing->priority = priority_to_proto(arena, container->priority);
    existing->partition = container->partition;
    proto_set(existing, state, status->state);
    proto_set(existing, exit_status, status->exit_status);
    proto_set(existing, creation_time, container->creation_time);
    proto_set(existing, version, container->version);
    proto_set(existing, execution, status->execution);
    proto_set(existing, request_id, container->request_id);
    return existing;
}

static void send_registration(Reporter *reporter, Arena *arena)
{
    const NodeManager *nm = reporter->nm;
    reporter->response_id = 0;
    reporter->token_sequence = 0; /* another ResourceManager counts anew */
    reporter->keep_alive_time = 0;
    reporter->missed_reply = false;
    Pb__RegisterNodeRequest *request = proto_new(arena, register_node_request);
    request->status = node_status(reporter, arena);
    request->node = request->status->node;
    request->resource = resource_to_proto(arena, conf_resource_types(nm->conf), &nm->capacity);
    Resource machine = resource_of(reporter->hardware.memory_mb, reporter->hardware.threads);
    request->physical_resource = resource_to_proto(arena, conf_resource_types(nm->conf), &machine);
    request->version = HADOOP_VERSION;
    request->labels = label_source_report(nm->labels, true, arena);
    request->log_reports = log_reports_collect(aggregation_reports(nm->aggregation), true, arena,
                                               &request->n_log_reports);
    proto_set(request, http_port, nm->web_address.port);

    g_autoptr(GList) apps = g_hash_table_get_values(nm->registry->apps);
    for (GList *each = apps; each != NULL; each = each->next) {
        const NmApp *app = each->data;
        if (app->state != NM_APP_FINISHED) {
            proto_append(arena, request, apps, app_id_to_proto(arena, app->id));
        }
        list_for_each (&app->containers, NmContainer, in_app, container) {
            proto_append(arena, request, containers, existing_container(container, arena));
        }
    }
    client_call(reporter->client, "registerNodeManager", request, on_registered, reporter);
}

static NmContainer *find_container(const Registry *registry, const Pb__ContainerId *message)
{
    ContainerId id;
    return container_id_from_proto(message, &id, NULL) ? registry_container(registry, id) : NULL;
}

static void carry_out_orders(Registry *registry, const Pb__HeartbeatReply *reply)
{
    NmContainer *container;
    for (size_t i = 0; i < reply->n_containers_to_forget; i++) {
        if ((container = find_container(registry, reply->containers_to_forget[i])) != NULL) {
            registry_forget(registry, container);
        }
    }
    for (size_t i = 0; i < reply->n_containers_to_kill; i++) {
        if ((container = find_container(registry, reply->containers_to_kill[i])) != NULL) {
            nm_container_stop(container, EXIT_STATUS_KILLED_BY_RESOURCEMANAGER,
                              "Container Killed by ResourceManager");
        }
    }
    for (size_t i = 0; i < reply->n_signals; i++) {
        if ((container = find_container(registry, reply->signals[i]->container)) != NULL) {
            nm_container_signal(container, reply->signals[i]->command);
        }
    }
    for (size_t i = 0; i < reply->n_finished_apps; i++) {
        AppId id;
        if (app_id_from_proto(reply->finished_apps[i], &id, NULL)) {
            registry_finish_app(registry, id);
        }
    }
}

static void acknowledge_ends(Reporter *reporter)
{
    Registry *registry = reporter->nm->registry;
    for (guint i = 0; i < reporter->ends_sent->len; i++) {
        ContainerId id = g_array_index(reporter->ends_sent, ContainerId, i);
        registry_acknowledge(registry, registry_container(registry, id));
    }
}

static void accept_heartbeat(Reporter *reporter, const Pb__HeartbeatReply *reply)
{
    NodeManager *nm = reporter->nm;
    g_autoptr(GError) error = NULL;
    if (!follow_keys(nm, reply->container_key, reply->node_key, &error) ||
        !resize(nm, reply->resource, &error)) {
        log_warn("Part of a heartbeat's reply is ignored: %s", error->message);
    }
    reporter->response_id = reply->response_id;
    reporter->token_sequence = reply->token_sequence;
    if (reply->interval_ms > 0) {
        reporter->interval_ms = MIN(reply->interval_ms, MAX_INTERVAL_MS);
    }
    if (!reporter->missed_reply) {
        acknowledge_ends(reporter);
        log_reports_confirm(aggregation_reports(nm->aggregation));
        resize_acknowledge(nm);
        label_source_answered(nm->labels, reply->labels_accepted, reply->diagnostics);
    }
    app_tokens_follow(nm->app_tokens, reply);
    carry_out_orders(nm->registry, reply);
    resize_follow_orders(nm, reply);
    bool again = reporter->hurried || reporter->missed_reply;
    reporter->missed_reply = false;
    timer_start(reporter->timer, again ? 0 : reporter->interval_ms);
}

static void resync(Reporter *reporter, const char *reason)
{
    log_warn("The ResourceManager asks this node to register again: %s", reason);
    if (!conf_bool(reporter->nm->conf, SETTING_WORK_PRESERVING)) {
        registry_stop_all(reporter->nm->registry, EXIT_STATUS_ABORTED,
                          "Container killed because the ResourceManager has forgotten this node");
    }
    reporter->registered = false;
    /* Until a heartbeat has been accepted there is a pause, lest the two chase each other. */
    timer_start(reporter->timer, reporter->response_id != 0 ? 0 : reporter->interval_ms);
}

static void on_heartbeat(const void *message, const GError *error, void *data)
{
    Reporter *reporter = data;
    const Pb__HeartbeatReply *reply = message;
    reporter->calling = false;
    if (error != NULL && error_code(error) == ERROR_UNREACHABLE) {
        reporter->registered = false;
        nm_give_up(reporter->nm, error);
    } else if (error != NULL) {
        log_warn("A heartbeat failed: %s", error->message);
        reporter->missed_reply = true;
        timer_start(reporter->timer, reporter->interval_ms);
    } else if (reply->action == PB__NODE_ACTION__ACTION_SHUTDOWN) {
        log_warn("The ResourceManager tells this node to stop: %s", proto_text(reply->diagnostics));
        reporter->registered = false;
        nm_retire(reporter->nm);
    } else if (reply->action == PB__NODE_ACTION__ACTION_RESYNC) {
        resync(reporter, proto_text(reply->diagnostics));
    } else {
        accept_heartbeat(reporter, reply);
    }
}

/* A ResourceManager cancels an ended application's tokens after the nodes' expiry interval. */
static void ask_to_keep_tokens(Reporter *reporter, Pb__NodeStatus *status, Arena *arena)
{
    const NodeManager *nm = reporter->nm;
    if (!kerberos_is_enabled(nm->conf) || loop_now(nm->loop) < reporter->keep_alive_time) {
        return;
    }
    reporter->keep_alive_time =
        loop_now(nm->loop) + conf_int(nm->conf, SETTING_NM_EXPIRY_MS) / KEEP_ALIVES_PER_EXPIRY;
    g_autoptr(GList) apps = g_hash_table_get_values(nm->registry->apps);
    for (GList *each = apps; each != NULL; each = each->next) {
        const NmApp *app = each->data;
        if (app->state != NM_APP_RUNNING && app_logs_are_due(app->logs)) {
            proto_append(arena, status, keep_alive_apps, app_id_to_proto(arena, app->id));
        }
    }
}

static void send_heartbeat(Reporter *reporter, Arena *arena)
{
    const NodeManager *nm = reporter->nm;
    Pb__HeartbeatRequest *request = proto_new(arena, heartbeat_request);
    request->status = node_status(reporter, arena);
    request->container_key = key_ring_newest(nm->container_keys, arena);
    request->node_key = key_ring_newest(nm->node_keys, arena);
    request->labels = label_source_report(nm->labels, false, arena);
    request->log_reports = log_reports_collect(aggregation_reports(nm->aggregation), false, arena,
                                               &request->n_log_reports);
    proto_set(request, token_sequence, reporter->token_sequence);
    ask_to_keep_tokens(reporter, request->status, arena);

    g_array_set_size(reporter->ends_sent, 0);
    g_autoptr(GList) containers = g_hash_table_get_values(nm->registry->containers);
    for (GList *each = containers; each != NULL; each = each->next) {
        NmContainer *container = each->data;
        if (!container->reported) {
            resize_report(container, request->status, arena);
            proto_append(arena, request->status, containers,
                         proto_encode(arena, nm_container_status(container, arena)));
            g_array_append_vals(reporter->ends_sent, &container->id,
                                container->stage == STAGE_DONE);
        }
    }
    client_call(reporter->client, "nodeHeartbeat", request, on_heartbeat, reporter);
}

static void on_timer(void *data)
{
    Reporter *reporter = data;
    const NodeManager *nm = reporter->nm;
    if (!label_source_is_ready(nm->labels) || !services_have_started(nm->services) ||
        !health_checker_is_ready(nm->health)) {
        return; /* until reporter_node_changed() */
    }
    g_autoptr(Arena) arena = arena_new();
    reporter->calling = true;
    reporter->hurried = false;
    if (reporter->registered) {
        send_heartbeat(reporter, arena);
    } else {
        send_registration(reporter, arena);
    }
}

Reporter *reporter_new(NodeManager *nm)
{
    Reporter *reporter = g_new(Reporter, 1);
    *reporter = (Reporter){
        .nm = nm,
        .resolver = resolver_new(nm->loop),
        .timer = timer_new(nm->loop, on_timer, reporter),
        .hardware = machine_hardware(),
        .interval_ms = conf_int(nm->conf, SETTING_HEARTBEAT_INTERVAL_MS),
        .ends_sent = g_array_new(FALSE, FALSE, sizeof(ContainerId)),
    };
    reporter->client = client_for_tracker(nm->loop, reporter->resolver, nm->conf, nm->security);
    timer_soon(reporter->timer);
    return reporter;
}

void reporter_free(Reporter *reporter)
{
    client_free(reporter->client);
    g_clear_pointer(&reporter->farewell, rpc_client_free);
    resolver_free(reporter->resolver);
    timer_free(reporter->timer);
    g_array_unref(reporter->ends_sent);
    g_free(reporter);
}

bool reporter_rm_id(const Reporter *reporter, int64_t *id)
{
    *id = reporter->rm_id;
    return reporter->registered;
}

void reporter_hurry(Reporter *reporter)
{
    reporter->hurried = true;
    if (reporter->registered && !reporter->calling) {
        timer_start(reporter->timer, 0);
    }
}

void reporter_node_changed(Reporter *reporter)
{
    bool has_yet_to_call =
        !reporter->registered && !reporter->calling && !timer_is_pending(reporter->timer);
    if (has_yet_to_call && reporter->client != NULL) {
        timer_soon(reporter->timer);
    } else {
        reporter_hurry(reporter);
    }
}

static void on_unregistered(const void *reply, const GError *error, void *data)
{
    (void)reply;
    Reporter *reporter = data;
    if (error != NULL) {
        log_warn("Cannot unregister: %s", error->message);
    }
    g_clear_pointer(&reporter->farewell, rpc_client_free);
}

void reporter_leave(Reporter *reporter)
{
    const NodeManager *nm = reporter->nm;
    if (reporter->registered && !nm->leaves_containers) {
        RpcClientOptions options = client_options(&RPC_TRACKER_PROTOCOL, nm->conf, nm->security);
        options.address = *client_address(reporter->client);
        options.timeout_ms = UNREGISTER_TIMEOUT_MS;
        g_autoptr(Arena) arena = arena_new();
        Pb__UnregisterNodeRequest *request = proto_new(arena, unregister_node_request);
        request->node = node_id_to_proto(arena, nm->address.host, nm->address.port);
        reporter->farewell = rpc_client_new(nm->loop, reporter->resolver, &options);
        rpc_client_call(reporter->farewell, "unRegisterNodeManager", request, on_unregistered,
                        reporter);
    }
    reporter->registered = false;
    timer_stop(reporter->timer);
    g_clear_pointer(&reporter->client, client_free);
}

bool reporter_has_left(const Reporter *reporter)
{
    return reporter->client == NULL && reporter->farewell == NULL;
}
