/* The protocol of NodeManagers: its table, and how a node joins and leaves. */
#include "rm/services.h"

#include "core/version.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/bounds.h"
#include "rm/heartbeat.h"
#include "rm/journal/roster.h"
#include "rm/labels/keeper.h"
#include "rm/log_status.h"
#include "rm/membership.h"
#include "rm/node_sizes.h"
#include "rm/records.h"
#include "rm/topology.h"

/* A registration that waits to learn where its node is. It lies in the call's arena. */
typedef struct {
    RpcCall *call;
    NodeRegistration registration;
} Newcomer;

static bool read_containers(const Pb__RegisterNodeRequest *request, Arena *arena,
                            NodeStatus *status, GError **error)
{
    ContainerStatus *containers = arena_array(arena, ContainerStatus, request->n_containers);
    for (size_t i = 0; i < request->n_containers; i++) {
        const Pb__ExistingContainer *existing = request->containers[i];
        containers[i] = (ContainerStatus){
            .ended = existing->state == PB__CONTAINER_STATE__CONTAINER_COMPLETE,
            .exit_status = existing->exit_status,
            .diagnostics = text_tail(existing->diagnostics, MAX_REPORT_BYTES),
        };
        if (!container_id_from_proto(existing->id, &containers[i].id, error)) {
            return false;
        }
    }
    status->containers = containers;
    status->container_count = request->n_containers;
    return true;
}

static bool read_terms(const RpcCall *call, NodeRegistration *registration, GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__RegisterNodeRequest *request = call->request;
    ContainerTerms *terms = arena_array(call->arena, ContainerTerms, request->n_containers);
    for (size_t i = 0; i < request->n_containers; i++) {
        const Pb__ExistingContainer *existing = request->containers[i];
        terms[i] = (ContainerTerms){
            .priority = priority_from_proto(existing->priority),
            .request_id = existing->request_id,
            .created = existing->creation_time,
            .partition = existing->partition,
            .version = existing->version,
        };
        if (existing->resource != NULL &&
            !resource_from_proto(rm->types, existing->resource, &terms[i].size, error)) {
            return false;
        }
    }
    registration->terms = terms;
    return true;
}

static bool read_apps(const Pb__RegisterNodeRequest *request, Arena *arena,
                      NodeRegistration *registration, GError **error)
{
    AppId *apps = arena_array(arena, AppId, request->n_apps);
    for (size_t i = 0; i < request->n_apps; i++) {
        if (!app_id_from_proto(request->apps[i], &apps[i], error)) {
            return false;
        }
    }
    registration->apps = apps;
    registration->app_count = request->n_apps;
    return true;
}

static bool read_registration(const RpcCall *call, NodeRegistration *registration,
                              HostPort *address, GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__RegisterNodeRequest *request = call->request;
    if (request->node == NULL) {
        return fail(error, ERROR_INVALID, "the registration names no node");
    }
    *registration = (NodeRegistration){
        .host = proto_text(request->node->host),
        .port = request->node->port,
        .http_port = request->http_port,
        .version = proto_text(request->version),
    };
    heartbeat_read_health(request->status != NULL ? request->status->health : NULL,
                          &registration->status);
    return host_port_set(address, registration->host, registration->port, error) &&
           check_length("the node's version", request->version, MAX_NAME_BYTES, error) &&
           resource_from_proto(rm->types, request->resource, &registration->capacity, error) &&
           read_containers(request, call->arena, &registration->status, error) &&
           read_terms(call, registration, error) &&
           read_apps(request, call->arena, registration, error);
}

static bool check_size(const ResourceManager *rm, const Resource *capacity, GError **error)
{
    const Resource *smallest = &cluster_config(rm->cluster)->smallest_container;
    Resource needed =
        resource_of(smallest->amount[RESOURCE_MEMORY], smallest->amount[RESOURCE_VCORES]);
    if (resource_fits_in(&needed, capacity)) {
        return true;
    }
    g_autofree char *has = resource_text(rm->types, capacity);
    g_autofree char *needs = resource_text(rm->types, &needed);
    return fail(error, ERROR_INVALID,
                "the node offers %s, and the smallest container is %s (%s and %s)", has, needs,
                setting_name(SETTING_MINIMUM_ALLOCATION_MB),
                setting_name(SETTING_MINIMUM_ALLOCATION_VCORES));
}

/* A node that is draining may restart, as may the ResourceManager, and still finish its work. */
static bool is_draining(const Node *known, const Standing *standing)
{
    return known != NULL ? known->state == NODE_DECOMMISSIONING
                         : standing->state == STANDING_DRAINING;
}

static void start_record(ResourceManager *rm, Node *node, const char *ip)
{
    if (node->edge == NULL) {
        node->edge = node_record_new();
    }
    NodeRecord *record = node_record(node);
    g_free(record->ip);
    g_free(record->http_address);
    record->ip = g_strdup(ip);
    record->http_address = g_strdup_printf("%s:%d", node->host, node->http_port);
    record->registration = ++rm->node_registrations;
    exchange_reset(&record->exchange);
}

static bool admit(ResourceManager *rm, const NodeRegistration *registration, const char *ip,
                  const Standing *standing, GError **error)
{
    const Node *known = cluster_find_node(rm->cluster, registration->host, registration->port);
    bool may_drain = is_draining(known, standing);
    bool is_welcome =
        membership_check(rm->membership, registration->host, ip, may_drain ? NULL : error);
    if (!(is_welcome || may_drain) || !check_size(rm, &registration->capacity, error)) {
        return false;
    }
    Node *node = cluster_register_node(rm->cluster, registration, rm_event_time(rm), error);
    if (node == NULL) {
        return false;
    }
    start_record(rm, node, ip);
    /* It may have come with a master's end, before it had a record to note that in. */
    node_record(node)->batch = journal_newest_batch(rm->journal);
    if (!is_welcome && known == NULL) {
        membership_drain_node(rm, node, standing->since, standing->drain_seconds);
    }
    g_autofree char *capacity = resource_text(rm->types, &node->capacity);
    log_info("node %s registered with %s in %s", node->name, capacity, node->rack);
    return true;
}

/* A node whose labels are refused still joins, with those that it had. */
static const char *const *choose_labels(RpcCall *call, const NodeRegistration *registration)
{
    const ResourceManager *rm = call->data;
    const Pb__LabelSet *report = ((const Pb__RegisterNodeRequest *)call->request)->labels;
    Pb__RegisterNodeReply *reply = call->reply;
    g_autoptr(GError) refusal = NULL;
    const char *const *labels =
        report != NULL ? label_keeper_read_report(rm->labels, report, call->arena, &refusal) : NULL;
    proto_set(reply, labels_accepted, labels != NULL);
    if (refusal != NULL && report->n_labels > 0) {
        log_warn("the labels of node %s:%d are refused: %s", registration->host, registration->port,
                 refusal->message);
        reply->diagnostics = arena_strdup(call->arena, refusal->message);
    }
    return labels != NULL ? labels
                          : label_keeper_labels_of(rm->labels, registration->host,
                                                   registration->port, call->arena);
}

static void take_log_reports(const RpcCall *call, const NodeRegistration *registration)
{
    const ResourceManager *rm = call->data;
    const Pb__RegisterNodeRequest *request = call->request;
    const Node *node = cluster_find_node(rm->cluster, registration->host, registration->port);
    for (size_t i = 0; i < registration->app_count; i++) {
        const App *app = cluster_find_app(rm->cluster, registration->apps[i]);
        if (app != NULL) {
            log_status_expect(rm, app, node);
        }
    }
    log_status_take(rm, node, request->log_reports, request->n_log_reports);
}

static void take_hardware(const RpcCall *call, const NodeRegistration *registration)
{
    const ResourceManager *rm = call->data;
    const Pb__Resource *told = ((const Pb__RegisterNodeRequest *)call->request)->physical_resource;
    NodeRecord *record =
        node_record(cluster_find_node(rm->cluster, registration->host, registration->port));
    record->hardware_mb = told != NULL ? MAX(told->memory_mb, 0) : 0;
    record->hardware_cores = told != NULL ? MAX(told->vcores, 0) : 0;
}

/* Returns whether the node was let in. */
static bool answer(RpcCall *call, NodeRegistration *registration, const Location *location,
                   const Standing *standing)
{
    ResourceManager *rm = call->data;
    Pb__RegisterNodeReply *reply = call->reply;
    g_autoptr(GError) refusal = NULL;
    registration->rack = location->rack;
    registration->labels = choose_labels(call, registration);
    if (node_sizes_override(rm->node_sizes, registration->host, registration->port,
                            &registration->capacity)) {
        reply->resource = resource_to_proto(call->arena, rm->types, &registration->capacity);
    }
    if (!admit(rm, registration, location->ip, standing, &refusal)) {
        log_warn("node %s:%d is refused: %s", registration->host, registration->port,
                 refusal->message);
        proto_set(reply, action, PB__NODE_ACTION__ACTION_SHUTDOWN);
        reply->diagnostics = arena_strdup(call->arena, refusal->message);
        return false;
    }
    take_log_reports(call, registration);
    take_hardware(call, registration);
    proto_set(reply, action, PB__NODE_ACTION__ACTION_NORMAL);
    proto_set(reply, rm_id, rm->cluster_time);
    reply->version = HADOOP_VERSION;
    reply->container_key = key_ring_newest(rm->container_keys, call->arena);
    reply->node_key = key_ring_newest(rm->node_keys, call->arena);
    return true;
}

/* Returns the batch that the answer waits for. */
static uint64_t enrol(RpcCall *call, NodeRegistration *registration, const Location *location)
{
    ResourceManager *rm = call->data;
    const char *name = arena_printf(call->arena, "%s:%d", registration->host, registration->port);
    Standing standing = roster_find(rm->journal, name);
    bool was_gone = standing.state == STANDING_GONE;
    if (was_gone) {
        registration->terms = NULL;
    }
    if (!answer(call, registration, location, &standing) && !was_gone) {
        roster_forget(rm->journal, name);
    }
    roster_note_return(rm->journal, name);
    /* While the store has it as gone, what it is granted would not be adopted after a restart. */
    return was_gone ? journal_newest_batch(rm->journal) : 0;
}

static void on_located(const Location *location, void *data)
{
    Newcomer *newcomer = data;
    RpcCall *call = newcomer->call;
    if (location == NULL) {
        g_autoptr(GError) error = rm_stopping_error();
        rpc_call_finish(call, error);
        return;
    }
    Journal *journal = ((const ResourceManager *)call->data)->journal;
    journal_finish_call(journal, call, enrol(call, &newcomer->registration, location));
}

static bool register_node(RpcCall *call, GError **error)
{
    const ResourceManager *rm = call->data;
    Newcomer *newcomer = arena_array(call->arena, Newcomer, 1);
    newcomer->call = call;
    HostPort address;
    if (!read_registration(call, &newcomer->registration, &address, error) ||
        !topology_locate(rm->topology, &address, on_located, newcomer, error)) {
        return false;
    }
    rpc_call_defer(call);
    return true;
}

static bool unregister_node(RpcCall *call, GError **error)
{
    ResourceManager *rm = call->data;
    const Pb__NodeId *id = ((const Pb__UnregisterNodeRequest *)call->request)->node;
    if (id == NULL) {
        return fail(error, ERROR_INVALID, "the call names no node");
    }
    Node *node = cluster_find_node(rm->cluster, proto_text(id->host), id->port);
    if (node != NULL && node_is_active(node)) {
        cluster_unregister_node(rm->cluster, node, rm_event_time(rm));
    }
    return true;
}

/* Without Kerberos a node has nothing to prove who it is with; the host files say who may join. */
const RpcMethod TRACKER_METHODS[] = {
    {"registerNodeManager", RPC_ANYONE, register_node},
    {"nodeHeartbeat", RPC_ANYONE | RPC_UNDECODED | RPC_IMMEDIATE, heartbeat_serve},
    {"unRegisterNodeManager", RPC_ANYONE | RPC_IMMEDIATE, unregister_node},
    {0},
};
