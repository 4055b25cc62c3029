#include "rm/launch.h"

#include "auth/credentials.h"
#include "auth/tokens.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/apps.h"
#include "rm/bounds.h"
#include "rm/grants.h"
#include "rm/journal/journal.h"
#include "rm/records.h"
#include "rm/tokens/renewer.h"
#include "rpc/client.h"
#include "rpc/errors.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIRST_RETRY_MS = 50, /* doubled at each try, up to the configured interval */
};

typedef struct Launch {
    ResourceManager *rm;
    Attempt *attempt;
    Arena *arena; /* holds the request */
    Pb__StartRequest *request;
    RpcClient *client;
    StoreWait record_stored;
    TokenWait tokens_renewed;
    Timer *retry;
    int64_t started;
    int64_t retry_ms;
} Launch;

static void set_variable(Arena *arena, Pb__LaunchSpec *launch, const char *name, const char *value)
{
    Pb__TextEntry **entries = arena_array(arena, Pb__TextEntry *, launch->n_environment + 1);
    size_t count = 0;
    for (size_t i = 0; i < launch->n_environment; i++) {
        if (g_strcmp0(launch->environment[i]->key, name) != 0) {
            entries[count++] = launch->environment[i];
        }
    }
    entries[count++] = text_entry_to_proto(arena, name, value);
    launch->environment = entries;
    launch->n_environment = count;
}

/*
 * What the client submitted, with the master's own token and the variables that only masters get.
 */
static Pb__LaunchSpec *launch_spec_of(ResourceManager *rm, const Attempt *attempt, Arena *arena)
{
    const App *app = attempt->app;
    Pb__LaunchSpec *launch = app_record_spec(app_record(app), arena)->master_launch;
    Pb__Credentials *credentials = credentials_decode(arena, launch->credentials, NULL);
    g_assert(credentials != NULL); /* they were checked at submission */
    credentials_put_token(arena, credentials,
                          master_token_new(arena, rm->master_keys, attempt->id));
    proto_set(launch, credentials, credentials_encode(arena, credentials));
    set_variable(arena, launch, "APPLICATION_WEB_PROXY_BASE",
                 arena_printf(arena, "/proxy/%s", app_id_text(app->id).text));
    set_variable(arena, launch, "APP_SUBMIT_TIME_ENV",
                 arena_printf(arena, "%" PRId64, app->submitted));
    return launch;
}

static RpcClient *connect_to_node(ResourceManager *rm, const Attempt *attempt, const Node *node,
                                  Arena *arena)
{
    RpcClientOptions options = {
        .address.port = (uint16_t)node->port,
        .protocol = &RPC_CONTAINER_PROTOCOL,
        .security = rm->daemon->security,
        .token = node_token_new(arena, rm->node_keys, attempt->id, node->host, node->port,
                                attempt->app->user),
    };
    g_strlcpy(options.address.host, node->host, sizeof options.address.host);
    return rpc_client_new(rm->loop, rm->resolver, &options);
}

void launch_cancel(Attempt *attempt)
{
    AttemptRecord *record = attempt->edge;
    Launch *launch = record != NULL ? g_steal_pointer(&record->launch) : NULL;
    if (launch != NULL) {
        link_remove(&launch->record_stored.link);
        link_remove(&launch->tokens_renewed.link);
        rpc_client_free(launch->client);
        timer_free(launch->retry);
        arena_free(launch->arena);
        g_free(launch);
    }
}

/* An earlier try may have worked though its answer was lost, and then the repeat is refused. */
static bool has_started_anyway(const ResourceManager *rm, const Attempt *attempt)
{
    const Container *master = cluster_find_container(rm->cluster, attempt->master_id);
    return attempt->state != ATTEMPT_ALLOCATED ||
           (master != NULL && master->state == CONTAINER_RUNNING);
}

static void conclude(ResourceManager *rm, Attempt *attempt, const GError *error)
{
    g_autofree char *failure = NULL;
    if (error != NULL && !has_started_anyway(rm, attempt)) {
        failure = g_strdup_printf("Error launching %s on %s: %s", attempt_id_text(attempt->id).text,
                                  attempt->master_node->name,
                                  text_tail(error->message, MAX_REPORT_BYTES));
    }
    launch_cancel(attempt);
    if (failure != NULL) {
        cluster_fail_attempt(rm->cluster, attempt, failure, rm_event_time(rm));
    } else {
        cluster_master_launched(rm->cluster, attempt, rm_event_time(rm));
    }
}

static bool is_worth_retrying(const Launch *launch, const GError *error)
{
    const ResourceManager *rm = launch->rm;
    int64_t patience_ms = conf_int(rm->conf, SETTING_NM_CONNECT_MAX_WAIT_MS);
    ErrorCode code = error_code(error);
    return (code == ERROR_UNREACHABLE || code == ERROR_NODE_NOT_READY) &&
           (patience_ms < 0 || loop_now(rm->loop) - launch->started < patience_ms) &&
           !has_started_anyway(rm, launch->attempt);
}

static void on_reply(const void *message, const GError *call_error, void *data)
{
    Launch *launch = data;
    const Pb__StartReply *reply = message;
    g_autoptr(GError) refusal = reply != NULL && reply->n_failures > 0
                                    ? rpc_error_from_proto(reply->failures[0]->exception)
                                    : NULL;
    const GError *error = call_error != NULL ? call_error : refusal;
    if (error == NULL || !is_worth_retrying(launch, error)) {
        conclude(launch->rm, launch->attempt, error);
        return;
    }
    log_at(launch->retry_ms == 0 ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG,
           "cannot start the master of %s yet: %s", attempt_id_text(launch->attempt->id).text,
           error->message);
    int64_t longest_ms = conf_int(launch->rm->conf, SETTING_NM_CONNECT_RETRY_INTERVAL_MS);
    launch->retry_ms = MAX(FIRST_RETRY_MS, MIN(launch->retry_ms * 2, longest_ms));
    timer_start(launch->retry, launch->retry_ms);
}

static void send_request(void *data)
{
    Launch *launch = data;
    rpc_client_call(launch->client, "startContainers", launch->request, on_reply, launch);
}

static void on_renewed(const GError *error, void *launch)
{
    if (error == NULL) {
        send_request(launch);
    }
}

static void on_stored(const GError *error, void *data)
{
    Launch *launch = data;
    launch->tokens_renewed = (TokenWait){.done = on_renewed, .data = launch};
    if (error == NULL && !renewer_await_admission(launch->rm->renewer, launch->attempt->id.app,
                                                  &launch->tokens_renewed)) {
        send_request(launch);
    }
}

void launch_start(ResourceManager *rm, Attempt *attempt, const Container *container)
{
    Arena *arena = arena_new();
    Pb__ContainerStart *start = proto_new(arena, container_start);
    start->launch = launch_spec_of(rm, attempt, arena);
    start->token = grant_token(rm, container, arena);

    Launch *launch = g_new(Launch, 1);
    *launch = (Launch){
        .rm = rm,
        .attempt = attempt,
        .arena = arena,
        .request = proto_new(arena, start_request),
        .client = connect_to_node(rm, attempt, container->node, arena),
        .record_stored = {.done = on_stored,
                          .data = launch,
                          .batch = rm_batch_of(rm, attempt->app)},
        .retry = timer_new(rm->loop, send_request, launch),
        .started = loop_now(rm->loop),
    };
    proto_append(arena, launch->request, starts, start);
    attempt_record(attempt)->launch = launch;
    /* A master that no record knows of would be killed after a restart, and run again. */
    if (journal_has_stored(rm->journal, launch->record_stored.batch)) {
        on_stored(NULL, launch);
    } else {
        journal_await(rm->journal, &launch->record_stored);
    }
}
