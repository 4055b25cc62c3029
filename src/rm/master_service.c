/* The protocol of application masters. The token with which one logs in names its attempt. */
#include "rm/services.h"

#include "proto/build.h"
#include "proto/convert.h"
#include "rm/allocate.h"
#include "rm/apps.h"
#include "rm/bounds.h"
#include "rm/grants.h"
#include "rm/journal/journal.h"
#include "rm/records.h"
#include "rm/tokens/client_keys.h"

/* A connection outlasts its attempt, so each call looks again. Fails with `code`. */
static Attempt *live_attempt(const ResourceManager *rm, AttemptId id, ErrorCode code,
                             GError **error)
{
    Attempt *attempt = cluster_find_attempt(rm->cluster, id);
    if (attempt == NULL || attempt_has_ended(attempt)) {
        g_set_error(error, WEFT_ERROR, (int)code, "%s %s", attempt_id_text(id).text,
                    attempt == NULL ? "is not known to the ResourceManager" : "has ended");
        return NULL;
    }
    return attempt;
}

/* An end that is not stored may yet be undone by a failover. So a master that has given up waiting
 * for the answer to its last call gets to ask again. */
bool master_service_admit(const LoginClaims *claims, void *data, GError **error)
{
    ResourceManager *rm = data;
    const Attempt *attempt = cluster_find_attempt(rm->cluster, claims->attempt);
    return (attempt != NULL && !journal_has_stored(rm->journal, rm_batch_of(rm, attempt->app))) ||
           live_attempt(rm, claims->attempt, ERROR_BAD_TOKEN, error) != NULL;
}

static void add_kept_containers(RpcCall *call, Attempt *attempt)
{
    Pb__RegisterMasterReply *reply = call->reply;
    Arena *arena = call->arena;
    list_for_each (&attempt->app->containers, Container, in_app, container) {
        if (!attempt_inherits(attempt, container)) {
            continue;
        }
        proto_append(arena, reply, kept_containers, grant_to_proto(call->data, container, arena));
        Pb__NodeLogin *login = grant_node_login(call->data, attempt, container->node, arena);
        if (login != NULL) {
            proto_append(arena, reply, node_logins, login);
        }
    }
}

static void add_acls(const App *app, Pb__RegisterMasterReply *reply, Arena *arena)
{
    const Pb__AppSpec *spec = app_record_spec(app_record(app), arena);
    if (spec->master_launch != NULL) {
        reply->acls = spec->master_launch->acls;
        reply->n_acls = spec->master_launch->n_acls;
    }
}

static void describe_cluster(RpcCall *call, const App *app)
{
    const ResourceManager *rm = call->data;
    Pb__RegisterMasterReply *reply = call->reply;
    Arena *arena = call->arena;
    Resource largest = cluster_largest_container(rm->cluster, cluster_queue_of(rm->cluster, app),
                                                 loop_now(rm->loop));
    reply->max_container = resource_to_proto(arena, rm->types, &largest);
    reply->queue = app->queue;
    proto_append(arena, reply, dimensions, PB__REGISTER_MASTER_REPLY__DIMENSION__MEMORY);
    if (cluster_plan(rm->cluster)->counts_every_type) {
        proto_append(arena, reply, dimensions, PB__REGISTER_MASTER_REPLY__DIMENSION__CPU);
    }
    for (int type = 0; type < rm->types->count; type++) {
        proto_append(arena, reply, resource_types,
                     resource_type_to_proto(arena, &rm->types->type[type]));
    }
}

static bool check_registration(const Pb__RegisterMasterRequest *request, GError **error)
{
    if (request->n_placement_constraints > 0) {
        return fail(error, ERROR_UNSUPPORTED, "Weft does not support placement constraints");
    }
    return check_length("the master's host", request->host, MAX_NAME_BYTES, error) &&
           check_length("the tracking URL", request->tracking_url, MAX_URL_BYTES, error);
}

static bool register_master(RpcCall *call, GError **error)
{
    ResourceManager *rm = call->data;
    const Pb__RegisterMasterRequest *request = call->request;
    const LoginClaims *login = &call->caller.token;
    Attempt *attempt = live_attempt(rm, login->attempt, ERROR_BAD_MASTER_REQUEST, error);
    if (attempt == NULL || !check_registration(request, error) ||
        !cluster_register_master(rm->cluster, attempt, request->host, request->rpc_port,
                                 request->tracking_url, rm_event_time(rm), error)) {
        return false;
    }
    AttemptRecord *record = attempt_record(attempt);
    /* A repeat may be a late copy, which must not put the master's calls out of sequence. */
    if (app_master_may_return(attempt->app)) {
        exchange_reset(&record->exchange);
    }
    record->has_just_registered = true;
    g_hash_table_remove_all(record->node_logins);
    record->master_key_id = login->key_id;
    Pb__RegisterMasterReply *reply = call->reply;
    reply->client_key = client_key_of(rm, attempt);
    reply->has_client_key = reply->client_key.len > 0;
    describe_cluster(call, attempt->app);
    add_acls(attempt->app, reply, call->arena);
    add_kept_containers(call, attempt);
    journal_hold_reply(rm->journal, call, rm_batch_of(rm, attempt->app));
    return true;
}

static bool allocate(RpcCall *call, GError **error)
{
    Attempt *attempt =
        live_attempt(call->data, call->caller.token.attempt, ERROR_NO_SUCH_ATTEMPT, error);
    return attempt != NULL && allocate_serve(call, attempt, error);
}

static bool finish_master(RpcCall *call, GError **error)
{
    ResourceManager *rm = call->data;
    const Pb__FinishMasterRequest *request = call->request;
    Pb__FinishMasterReply *reply = call->reply;
    AttemptId id = call->caller.token.attempt;
    proto_set(reply, done, true);
    const App *app = cluster_find_app(rm->cluster, id.app);
    if (app != NULL && app_has_ended(app)) {
        journal_hold_reply(rm->journal, call, rm_batch_of(rm, app));
        return true;
    }
    Attempt *attempt = live_attempt(rm, id, ERROR_BAD_MASTER_REQUEST, error);
    size_t kept_bytes = (size_t)conf_int(rm->conf, SETTING_DIAGNOSTICS_LIMIT_KC) * 1024;
    if (attempt == NULL ||
        !check_length("the tracking URL", request->tracking_url, MAX_URL_BYTES, error) ||
        !cluster_unregister_master(rm->cluster, attempt, (AppResult)request->final_status,
                                   text_tail(request->diagnostics, kept_bytes),
                                   proto_text(request->tracking_url), rm_event_time(rm), error)) {
        return false;
    }
    journal_hold_reply(rm->journal, call, rm_batch_of(rm, attempt->app));
    return true;
}

const RpcMethod MASTER_METHODS[] = {
    {"registerApplicationMaster", RPC_TOKEN_HOLDERS, register_master},
    {"allocate", RPC_TOKEN_HOLDERS, allocate},
    {"finishApplicationMaster", RPC_TOKEN_HOLDERS, finish_master},
    {0},
};
