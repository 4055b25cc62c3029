#include "rm/allocate.h"

#include "proto/build.h"
#include "proto/convert.h"
#include "rm/asks.h"
#include "rm/bounds.h"
#include "rm/grants.h"
#include "rm/journal/journal.h"
#include "rm/records.h"
#include "rm/reports.h"
#include "rm/updates.h"
#include "rm/warnings.h"

static bool read_releases(const Pb__AllocateRequest *request, Arena *arena, MasterCall *master_call,
                          GError **error)
{
    ContainerId *releases = arena_array(arena, ContainerId, request->n_releases);
    for (size_t i = 0; i < request->n_releases; i++) {
        if (!container_id_from_proto(request->releases[i], &releases[i], error)) {
            return false;
        }
    }
    master_call->releases = releases;
    master_call->release_count = request->n_releases;
    return true;
}

static bool read_blacklist(const Pb__AllocateRequest__Blacklist *blacklist, MasterCall *master_call,
                           GError **error)
{
    if (blacklist == NULL) {
        return true;
    }
    for (size_t i = 0; i < blacklist->n_additions; i++) {
        if (!check_length("a blacklisted name", blacklist->additions[i], MAX_NAME_BYTES, error)) {
            return false;
        }
    }
    master_call->avoid = blacklist->additions;
    master_call->avoid_count = blacklist->n_additions;
    master_call->allow = blacklist->removals;
    master_call->allow_count = blacklist->n_removals;
    return true;
}

static bool read_call(const RpcCall *call, MasterCall *master_call, GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__AllocateRequest *request = call->request;
    if (request->n_scheduling_requests > 0) {
        return fail(error, ERROR_UNSUPPORTED, "Weft does not support placement constraints");
    }
    *master_call = (MasterCall){
        .asks = ask_lines_from_proto(call->arena, rm->types, request->asks, request->n_asks, error),
        .ask_count = request->n_asks,
        .progress = request->progress,
        .tracking_url = request->tracking_url,
    };
    return master_call->asks != NULL &&
           check_length("the tracking URL", request->tracking_url, MAX_URL_BYTES, error) &&
           read_releases(request, call->arena, master_call, error) &&
           updates_read(rm, request, master_call, call->reply, call->arena, error) &&
           read_blacklist(request->blacklist, master_call, error);
}

static Pb__NodeReport *node_update(const ResourceManager *rm, const Node *node, Arena *arena)
{
    Pb__NodeReport *report = report_node(rm, node, arena);
    proto_set(report, update, PB__NODE_REPORT__UPDATE__UNUSABLE);
    if (node->state == NODE_RUNNING) {
        report->update = PB__NODE_REPORT__UPDATE__USABLE;
    } else if (node->state == NODE_DECOMMISSIONING) {
        report->update = PB__NODE_REPORT__UPDATE__DECOMMISSIONING;
    }
    return report;
}

static void renew_master_token(ResourceManager *rm, Attempt *attempt, Pb__AllocateReply *reply,
                               Arena *arena)
{
    AttemptRecord *record = attempt_record(attempt);
    int32_t newest = key_ring_newest_id(rm->master_keys);
    if (record->master_key_id != newest &&
        journal_has_stored(rm->journal, journal_batch_of_keys(rm->journal))) {
        record->master_key_id = newest;
        reply->master_token = master_token_new(arena, rm->master_keys, attempt->id);
    }
}

static GBytes *encode_reply(RpcCall *call, Attempt *attempt, const MasterNews *news)
{
    ResourceManager *rm = call->data;
    Arena *arena = call->arena;
    Pb__AllocateReply *reply = call->reply;
    proto_set(reply, response_id, exchange_next_id(&attempt_record(attempt)->exchange));
    proto_set(reply, node_count, news->node_count);
    reply->headroom = resource_to_proto(arena, rm->types, &news->headroom);
    reply->priority = priority_to_proto(arena, attempt->app->priority);
    for (size_t i = 0; i < news->changed_node_count; i++) {
        proto_append(arena, reply, updated_nodes, node_update(rm, news->changed_nodes[i], arena));
    }
    reply->preemption = warnings_to_proto(rm, news, arena);
    updates_tell_master(rm, attempt, news, reply, arena);
    renew_master_token(rm, attempt, reply, arena);
    return grants_encode_reply(rm, attempt, news, reply, arena);
}

static bool serve_new_call(RpcCall *call, Attempt *attempt, GError **error)
{
    ResourceManager *rm = call->data;
    MasterCall master_call;
    MasterNews news;
    if (!read_call(call, &master_call, error) ||
        !cluster_allocate(rm->cluster, attempt, &master_call, rm_event_time(rm), call->arena, &news,
                          error)) {
        return false;
    }
    AttemptRecord *record = attempt_record(attempt);
    exchange_advance(&record->exchange, encode_reply(call, attempt, &news));
    record->has_just_registered = false;
    return true;
}

/* Hadoop's client counts from 0 again whenever it has registered. But a master knows nothing of a
 * late copy of its registration, and goes on. Its next call shows which it was; except that after
 * one reply, 0 fits both. That counts as a repeat, since a reply that is lost loses its grants. */
static CallOrder place_call(AttemptRecord *record, int32_t quoted_id)
{
    if (record->has_just_registered && quoted_id == 0 &&
        exchange_place(&record->exchange, quoted_id) == CALL_OUT_OF_SEQUENCE) {
        exchange_reset(&record->exchange);
    }
    return exchange_place(&record->exchange, quoted_id);
}

bool allocate_serve(RpcCall *call, Attempt *attempt, GError **error)
{
    ResourceManager *rm = call->data;
    const Pb__AllocateRequest *request = call->request;
    if (attempt->state < ATTEMPT_RUNNING) {
        return fail(error, ERROR_NOT_REGISTERED, "the master of %s has not registered",
                    attempt_id_text(attempt->id).text);
    }
    /* Even a call that is refused shows that the master lives. */
    cluster_master_heard(rm->cluster, attempt, rm_event_time(rm));
    const Exchange *exchange = &attempt_record(attempt)->exchange;
    CallOrder order = place_call(attempt_record(attempt), request->response_id);
    if (order == CALL_OUT_OF_SEQUENCE) {
        /* Hadoop's client finds the id to go on from between these very words. */
        return fail(error, ERROR_BAD_MASTER_REQUEST,
                    "The master of %s is out of sequence: expect responseId to be %d but get %d",
                    attempt_id_text(attempt->id).text, exchange->id, request->response_id);
    }
    if (order == CALL_NEW && !serve_new_call(call, attempt, error)) {
        return false;
    }
    rpc_call_reply_encoded(call, blob_of_bytes(exchange->reply));
    return true;
}
