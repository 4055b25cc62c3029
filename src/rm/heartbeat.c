#include "rm/heartbeat.h"

#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/hot.h"
#include "rm/bounds.h"
#include "rm/journal/journal.h"
#include "rm/labels/keeper.h"
#include "rm/log_status.h"
#include "rm/membership.h"
#include "rm/records.h"
#include "rm/tokens/renewer.h"
#include "rm/updates.h"

#include <math.h>

enum {
    REPLY_KILL = 5, /* fields of a HeartbeatReply */
    REPLY_FORGET = 9,
    USUAL_ID_SIZE = 28,
};

void heartbeat_read_health(const Pb__NodeHealth *health, NodeStatus *status)
{
    status->healthy = health == NULL || health->healthy;
    if (health != NULL) {
        status->health_report = text_tail(health->report, MAX_REPORT_BYTES);
        status->health_time = health->report_time;
    }
}

/* Copies no more than is kept: the end of what comes before any NUL. */
static const char *copy_diagnostics(Arena *arena, Blob said)
{
    if (said.len == 0) {
        return "";
    }
    size_t length = strnlen((const char *)said.data, said.len);
    size_t copied = MIN(length, MAX_REPORT_BYTES + 1);
    return text_tail(arena_strndup(arena, said.data + length - copied, copied), MAX_REPORT_BYTES);
}

static bool read_status(const Pb__NodeStatus *message, Arena *arena, NodeStatus *status,
                        GError **error)
{
    if (message->n_containers > MAX_STATUSES) {
        return fail(error, ERROR_LIMIT, "the heartbeat lists more than %d containers",
                    MAX_STATUSES);
    }
    ContainerStatus *containers = arena_array(arena, ContainerStatus, message->n_containers);
    for (size_t i = 0; i < message->n_containers; i++) {
        HotStatus read;
        if (!hot_read_status(message->containers[i], &read, error)) {
            return false;
        }
        containers[i].id = read.id;
        if (read.ended) {
            containers[i].ended = true;
            containers[i].exit_status = read.exit_status;
            containers[i].diagnostics = copy_diagnostics(arena, read.diagnostics);
        }
    }
    *status = (NodeStatus){.containers = containers, .container_count = message->n_containers};
    heartbeat_read_health(message->health, status);
    return true;
}

static Utilization utilization_from_proto(const Pb__Utilization *message)
{
    if (message == NULL) {
        return (Utilization){0};
    }
    float vcores = isfinite(message->vcores) ? message->vcores : 0;
    return (Utilization){message->physical_mb, message->virtual_mb, vcores};
}

static Pb__MasterKey *key_if_news(const KeyRing *ring, const Pb__MasterKey *known, Arena *arena)
{
    bool is_news = known == NULL || known->id != key_ring_newest_id(ring);
    return is_news ? key_ring_newest(ring, arena) : NULL;
}

static void put_container_ids(Wire *wire, unsigned field, const GArray *ids)
{
    wire_reserve(wire, (size_t)ids->len * USUAL_ID_SIZE);
    for (guint i = 0; i < ids->len; i++) {
        hot_put_container_id(wire, field, &g_array_index(ids, ContainerId, i));
    }
}

static void take_orders(ResourceManager *rm, Node *node, Pb__HeartbeatReply *reply, Wire *wire)
{
    const NodeOrders *orders = &node->orders;
    Arena *arena = wire->arena;
    put_container_ids(wire, REPLY_KILL, orders->stop);
    put_container_ids(wire, REPLY_FORGET, orders->forget);
    for (guint i = 0; i < orders->ended_apps->len; i++) {
        proto_append(arena, reply, finished_apps,
                     app_id_to_proto(arena, g_array_index(orders->ended_apps, AppId, i)));
    }
    if (orders->resize) {
        reply->resource = resource_to_proto(arena, rm->types, &node->capacity);
    }
    updates_tell_node(rm, node, reply, arena);
    node_clear_orders(node);
}

static void take_signals(GArray *signals, Pb__HeartbeatReply *reply, Arena *arena)
{
    for (guint i = 0; i < signals->len; i++) {
        const PendingSignal *pending = &g_array_index(signals, PendingSignal, i);
        Pb__SignalRequest *signal = proto_new(arena, signal_request);
        signal->container = container_id_to_proto(arena, pending->container);
        signal->command = pending->command;
        proto_append(arena, reply, signals, signal);
    }
    g_array_set_size(signals, 0);
}

static GBytes *encode_reply(RpcCall *call, Node *node)
{
    ResourceManager *rm = call->data;
    const Pb__HeartbeatRequest *request = call->request;
    Pb__HeartbeatReply *reply = call->reply;
    NodeRecord *record = node_record(node);
    proto_set(reply, response_id, exchange_next_id(&record->exchange));
    proto_set(reply, action, PB__NODE_ACTION__ACTION_NORMAL);
    proto_set(reply, interval_ms, cluster_config(rm->cluster)->heartbeat_ms);
    proto_set(reply, token_sequence, request->token_sequence);
    renewer_serve_node(rm->renewer, request, reply, call->arena);
    reply->container_key = key_if_news(rm->container_keys, request->container_key, call->arena);
    reply->node_key = key_if_news(rm->node_keys, request->node_key, call->arena);
    Wire wire = {.arena = call->arena};
    if (journal_has_stored(rm->journal, record->batch)) {
        take_orders(rm, node, reply, &wire);
    }
    take_signals(record->signals, reply, call->arena);
    wire_put_fields(&wire, reply);
    return g_bytes_new(wire.data, wire.size);
}

static void order(RpcCall *call, Pb__NodeAction action, const char *reason)
{
    Pb__HeartbeatReply *reply = call->reply;
    proto_set(reply, action, action);
    reply->diagnostics = arena_strdup(call->arena, reason);
}

/* A stranger is judged when it registers, since the host files may know it by its address. */
static void turn_away(RpcCall *call, const Node *node)
{
    const ResourceManager *rm = call->data;
    g_autoptr(GError) refusal = NULL;
    if (node == NULL ||
        membership_check(rm->membership, node->host, node_record(node)->ip, &refusal)) {
        order(call, PB__NODE_ACTION__ACTION_RESYNC, "the node is not registered");
    } else {
        order(call, PB__NODE_ACTION__ACTION_SHUTDOWN, refusal->message);
    }
}

static void take_labels(RpcCall *call, Node *node)
{
    ResourceManager *rm = call->data;
    const Pb__LabelSet *report = ((const Pb__HeartbeatRequest *)call->request)->labels;
    Pb__HeartbeatReply *reply = call->reply;
    if (report == NULL) {
        return;
    }
    g_autoptr(GError) refusal = NULL;
    const char *const *labels = label_keeper_read_report(rm->labels, report, call->arena, &refusal);
    proto_set(reply, labels_accepted, labels != NULL);
    if (labels == NULL) {
        reply->diagnostics = arena_strdup(call->arena, refusal->message);
    } else if (!g_strv_equal(labels, (const char *const *)node->labels)) {
        cluster_label_node(rm->cluster, node, labels, rm_event_time(rm));
        g_autofree char *text = g_strjoinv("&", (char **)labels);
        log_info("node %s now reports the labels \"%s\"", node->name, text);
    }
}

static bool serve_new_call(RpcCall *call, Node *node, const Pb__NodeStatus *message, GError **error)
{
    ResourceManager *rm = call->data;
    NodeRecord *record = node_record(node);
    NodeStatus status;
    if (!read_status(message, call->arena, &status, error) ||
        !updates_read_increased(rm, message, &status, call->arena, error)) {
        return false;
    }
    record->node_utilization = utilization_from_proto(message->node_utilization);
    record->containers_utilization = utilization_from_proto(message->containers_utilization);
    take_labels(call, node);
    cluster_node_heartbeat(rm->cluster, node, &status, rm_event_time(rm));
    const Pb__HeartbeatRequest *request = call->request;
    log_status_take(rm, node, request->log_reports, request->n_log_reports);
    if (node_is_active(node)) {
        exchange_advance(&record->exchange, encode_reply(call, node));
        rpc_call_reply_encoded(call, blob_of_bytes(record->exchange.reply));
    } else {
        order(call, PB__NODE_ACTION__ACTION_SHUTDOWN, "the node has been decommissioned");
    }
    return true;
}

bool heartbeat_serve(RpcCall *call, GError **error)
{
    ResourceManager *rm = call->data;
    const Pb__HeartbeatRequest *request =
        hot_decode_heartbeat(call->arena, call->request_bytes, error);
    if (request == NULL) {
        return false;
    }
    call->request = request;
    const Pb__NodeStatus *message = request->status;
    if (message == NULL || message->node == NULL) {
        return fail(error, ERROR_INVALID, "the heartbeat names no node");
    }
    Node *node =
        cluster_find_node(rm->cluster, proto_text(message->node->host), message->node->port);
    if (node == NULL || !node_is_active(node)) {
        turn_away(call, node);
        return true;
    }
    const Exchange *exchange = &node_record(node)->exchange;
    switch (exchange_place(exchange, message->response_id)) {
    case CALL_NEW:
        return serve_new_call(call, node, message, error);
    case CALL_REPEATED:
        rpc_call_reply_encoded(call, blob_of_bytes(exchange->reply));
        break;
    case CALL_OUT_OF_SEQUENCE:
        cluster_reboot_node(rm->cluster, node, rm_event_time(rm));
        order(call, PB__NODE_ACTION__ACTION_RESYNC, "the node's heartbeats are out of sequence");
        break;
    }
    return true;
}
