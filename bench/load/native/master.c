#include "master.h"

#include "answer.h"
#include "lean.pb-c.h"
#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"
#include "proto/hot.h"

enum {
    ASKS = 2,
    PRIORITY = 1,
};

typedef struct {
    int owed;
    bool is_brief;
    bool is_unsent;
} Ask;

struct Master {
    const Setup *setup;
    Nodes *nodes;
    RpcProtocol protocol;
    RpcClient *scheduler; /* NULL until it is attached */
    Ledger ledger;
    uint8_t *node_tokens; /* a bit for each node */
    Ask asks[ASKS];
    int standing_order;
    bool is_withdrawn;
    bool is_calling;
    bool renews_after_call;
    int32_t response_id;
    int64_t granted;
    int64_t completed;
};

Master *master_submit(const Setup *setup, Nodes *nodes, RpcClient *client, const char *queue)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Pb__NewAppReply *fresh =
        setup_call(setup, client, "getNewApplication", NULL, arena, &error);
    AppId id = {0};
    if (fresh == NULL || !app_id_from_proto(fresh->app, &id, &error)) {
        give_up("getting an application id: %s", error->message);
    }
    Pb__AppSpec *spec = proto_new(arena, app_spec);
    spec->app = fresh->app;
    spec->name = "load";
    spec->queue = queue;
    proto_set(spec, unmanaged, true);
    spec->master_launch = proto_new(arena, launch_spec);
    Pb__SubmitRequest request = PB__SUBMIT_REQUEST__INIT;
    proto_set(&request, spec, proto_encode(arena, spec));
    setup_call(setup, client, "submitApplication", &request, arena, &error);
    give_up_on(error, "submitting an application");

    Master *master = g_new(Master, 1);
    *master = (Master){
        .setup = setup,
        .nodes = nodes,
        .protocol = {RPC_MASTER_PROTOCOL.name, &lean__master_protocol__descriptor},
        .ledger.app = id,
        .node_tokens = g_malloc0(setup->nodes / 8 + 1),
    };
    return master;
}

void master_free(Master *master)
{
    rpc_client_free(master->scheduler);
    g_free(master->ledger.fates);
    g_free(master->node_tokens);
    g_free(master);
}

bool master_attach(Master *master, RpcClient *client)
{
    const Setup *setup = master->setup;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Pb__AppRequest which = PB__APP_REQUEST__INIT;
    which.app = app_id_to_proto(arena, master->ledger.app);
    const Pb__AppReply *reply =
        setup_call(setup, client, "getApplicationReport", &which, arena, &error);
    give_up_on(error, "getting an application's report");
    const Pb__AppReport *report = reply->app;
    if (report != NULL && report->final_status != PB__FINAL_STATUS__FINAL_UNDEFINED) {
        give_up("%s ended: %s", app_id_text(master->ledger.app).text, report->diagnostics);
    }
    if (report == NULL || report->master_token == NULL) {
        return false;
    }
    rpc_client_free(master->scheduler);
    master->scheduler =
        setup_connect(setup, setup->scheduler_port, &master->protocol, report->master_token);
    Pb__RegisterMasterRequest request = PB__REGISTER_MASTER_REQUEST__INIT;
    request.host = "127.0.0.1";
    proto_set(&request, rpc_port, -1);
    request.tracking_url = "";
    setup_call(setup, master->scheduler, "registerApplicationMaster", &request, arena, &error);
    give_up_on(error, "registering a master");
    return true;
}

bool master_ask(Master *master, int count, bool is_brief)
{
    for (Ask *ask = master->asks; ask < master->asks + ASKS; ask++) {
        if (ask->owed == 0) {
            *ask = (Ask){.owed = count, .is_brief = is_brief, .is_unsent = true};
            return true;
        }
    }
    return false;
}

static bool renew(Master *master)
{
    bool has_renewed = false;
    while (master->standing_order > 0 && !master->is_withdrawn &&
           master_ask(master, master->standing_order, true)) {
        has_renewed = true;
    }
    return has_renewed;
}

void master_keep_asking(Master *master, int count)
{
    master->standing_order = count;
    renew(master);
}

void master_withdraw(Master *master)
{
    master->is_withdrawn = true;
    for (int i = 0; i < ASKS; i++) {
        master->asks[i].is_unsent = true;
    }
}

static void take_grant(Master *master, Blob message)
{
    Grant grant = read_grant(message);
    const ContainerId *id = &grant.id;
    int node = nodes_find(master->nodes, grant.node);
    uint8_t *fate = ledger_fate(&master->ledger, id);
    expect_of(id, *fate == FATE_UNKNOWN, "was granted twice");
    *fate = FATE_RUNNING;
    bool is_known = grant.request_id >= 0 && grant.request_id < ASKS;
    Ask *ask = &master->asks[is_known ? grant.request_id : 0];
    expect_of(id, is_known && ask->owed > 0, "was not asked for");
    expect_of(id, grant.memory_mb == CONTAINER_MB && grant.vcores == 1, "has the wrong size");
    expect_of(id, grant.token.len > 0 && (master->node_tokens[node / 8] >> node % 8 & 1) != 0,
              "came without its tokens");
    nodes_launch(master->nodes, node, &grant, ask->is_brief, &master->ledger);
    ask->owed--;
    master->granted++;
}

static void take_completion(Master *master, Blob message)
{
    HotStatus status;
    GError *error = NULL;
    hot_read_status(message, &status, &error);
    give_up_on(error, "a completion");
    uint8_t *fate = ledger_fate(&master->ledger, &status.id);
    expect_of(&status.id, *fate == FATE_RUNNING || *fate == FATE_ENDED,
              "completed twice, or was never granted");
    expect_of(&status.id, *fate == FATE_ENDED && status.exit_status == 0,
              "was ended by the server");
    *fate = FATE_COMPLETED;
    master->completed++;
}

static void call(Master *master, bool renews_after);

static void on_allocate_reply(const void *message, const GError *error, void *data)
{
    const Lean__AllocateReply *reply = message;
    Master *master = data;
    give_up_on(error, "a call of allocate");
    if (reply->response_id != ++master->response_id) {
        give_up("an allocate reply has the wrong response id");
    }
    for (size_t i = 0; i < reply->n_node_logins; i++) {
        int node = nodes_find(master->nodes, read_node_login(reply->node_logins[i]));
        master->node_tokens[node / 8] |= 1 << node % 8;
    }
    for (size_t i = 0; i < reply->n_granted; i++) {
        take_grant(master, reply->granted[i]);
    }
    for (size_t i = 0; i < reply->n_completed; i++) {
        take_completion(master, reply->completed[i]);
    }
    master->is_calling = false;
    if (master->renews_after_call && renew(master)) {
        call(master, false);
    }
}

static void call(Master *master, bool renews_after)
{
    if (master->scheduler == NULL) {
        give_up("%s has no master yet", app_id_text(master->ledger.app).text);
    }
    Arena *arena = master->setup->scratch;
    Pb__Resource size = size_of_containers(1);
    Pb__Ask__ExecutionWish execution = PB__ASK__EXECUTION_WISH__INIT;
    Pb__AllocateRequest request = PB__ALLOCATE_REQUEST__INIT;
    proto_set(&request, response_id, master->response_id);
    proto_set(&request, progress, 0.5F);
    for (int i = 0; i < ASKS; i++) {
        if (master->asks[i].is_unsent) {
            master->asks[i].is_unsent = false;
            Pb__Ask *ask = proto_new(arena, ask);
            proto_set(ask, request_id, i);
            ask->priority = priority_to_proto(arena, PRIORITY);
            ask->place = "*";
            ask->resource = &size;
            proto_set(ask, count, master->is_withdrawn ? 0 : master->asks[i].owed);
            ask->execution = &execution;
            proto_append(arena, &request, asks, ask);
        }
    }
    master->is_calling = true;
    master->renews_after_call = renews_after;
    rpc_client_call(master->scheduler, "allocate", &request, on_allocate_reply, master);
    arena_reset(arena);
}

void master_heartbeat(Master *master)
{
    if (!master->is_calling) {
        call(master, true);
    }
}

static void await_reply(const Master *master)
{
    while (master->is_calling) {
        loop_step(master->setup->loop);
    }
}

void master_allocate(Master *master)
{
    await_reply(master);
    call(master, false);
    await_reply(master);
}

int64_t master_granted(const Master *master)
{
    return master->granted;
}

int64_t master_completed(const Master *master)
{
    return master->completed;
}
