#include "nodes.h"

#include "answer.h"
#include "lean.pb-c.h"
#include "os/clock.h"
#include "pacer.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/hot.h"

enum {
    NODE_PORT = 45454,
    HTTP_PORT = 8042,
    HOSTS_PER_PART = 250, /* of an address */
    TOKEN_SAMPLE = 16,    /* one in this many is verified, to keep the generator cheap */
    SHA1_SIZE = 20,
};

typedef struct {
    int32_t id;
    uint8_t size; /* 0 until it is known */
    uint8_t secret[64];
} Key;

typedef struct {
    ContainerId id;
    Ledger *ledger;
    bool is_brief;
    bool is_listed; /* it has been in a heartbeat */
    uint8_t status_size;
    uint8_t status[61]; /* its ContainerStatus, encoded once; no id makes a longer one */
} Running;

typedef struct {
    char host[16];
    GArray *running;
    Nodes *all;
    RpcClient *tracker;
    int64_t called_us; /* 0 unless it waits for a reply */
    int32_t response_id;
    int64_t token_sequence;
    Key container_key;
    Key node_key;
    Key older_container_key;
} Node;

struct Nodes {
    const Setup *setup;
    RpcProtocol protocol;
    GPtrArray *connections;
    Node *node;
    Pacer *pacer;
    Histogram waits;
    int64_t launches;
};

Nodes *nodes_new(const Setup *setup)
{
    Nodes *nodes = g_new(Nodes, 1);
    *nodes = (Nodes){
        .setup = setup,
        .protocol = {RPC_TRACKER_PROTOCOL.name, &lean__tracker_protocol__descriptor},
        .connections = g_ptr_array_new_with_free_func((GDestroyNotify)rpc_client_free),
        .node = g_new0(Node, setup->nodes),
    };
    for (int i = 0; i < setup->nodes; i++) {
        if (i < setup->connections) {
            g_ptr_array_add(nodes->connections,
                            setup_connect(setup, setup->tracker_port, &nodes->protocol, NULL));
        }
        Node *node = &nodes->node[i];
        g_snprintf(node->host, sizeof node->host, "127.%d.%d.%d",
                   1 + i / HOSTS_PER_PART / HOSTS_PER_PART, i / HOSTS_PER_PART % HOSTS_PER_PART,
                   1 + i % HOSTS_PER_PART);
        node->running = g_array_new(false, false, sizeof(Running));
        node->all = nodes;
        node->tracker = nodes->connections->pdata[i % setup->connections];
    }
    return nodes;
}

void nodes_free(Nodes *nodes)
{
    pacer_free(nodes->pacer);
    g_ptr_array_unref(nodes->connections);
    for (int i = 0; i < nodes->setup->nodes; i++) {
        g_array_unref(nodes->node[i].running);
    }
    g_free(nodes->node);
    g_free(nodes);
}

int nodes_find(const Nodes *nodes, NodeName name)
{
    char host[sizeof nodes->node->host] = "";
    uint64_t part[4] = {0};
    for (size_t i = 0, dots = 0; i < MIN(name.host.len, sizeof host - 1); i++) {
        host[i] = (char)name.host.data[i];
        if (host[i] == '.') {
            dots = MIN(dots + 1, G_N_ELEMENTS(part) - 1);
        } else {
            part[dots] = part[dots] * 10 + (host[i] - '0');
        }
    }
    uint64_t index = ((part[1] - 1) * HOSTS_PER_PART + part[2]) * HOSTS_PER_PART + part[3] - 1;
    if (index >= (uint64_t)nodes->setup->nodes || strcmp(nodes->node[index].host, host) != 0 ||
        name.port != NODE_PORT) {
        give_up("no such node: %s", host);
    }
    return (int)index;
}

const Histogram *nodes_waits(const Nodes *nodes)
{
    return &nodes->waits;
}

/* ---- Keys and tokens ---- */

static void learn(Key *key, const Pb__MasterKey *message)
{
    if (message == NULL || message->secret.len == 0 || message->secret.len > sizeof key->secret) {
        give_up("a node was given no key, or one of an odd size");
    }
    *key = (Key){.id = message->id, .size = message->secret.len};
    memcpy(key->secret, message->secret.data, key->size);
}

static Pb__MasterKey *key_to_proto(Arena *arena, const Key *key)
{
    Pb__MasterKey *message = proto_new(arena, master_key);
    proto_set(message, id, key->id);
    proto_set(message, secret, blob_of(key->secret, key->size));
    return message;
}

/* By GLib, so that the check does not rest on the code that signs. */
static bool has_signed(const Key *key, const Pb__Token *token)
{
    uint8_t password[SHA1_SIZE];
    gsize size = sizeof password;
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA1, key->secret, key->size);
    g_hmac_update(hmac, token->identifier.data, (gssize)token->identifier.len);
    g_hmac_get_digest(hmac, password, &size);
    return token->password.len == size && memcmp(token->password.data, password, size) == 0;
}

static bool is_genuine(const Node *node, const Grant *grant, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    const Pb__Token *token = proto_decode(arena, token, grant->token, &error);
    const Pb__ContainerTokenId *claims =
        token != NULL ? proto_decode(arena, container_token_id, token->identifier, &error) : NULL;
    ContainerId id;
    if (claims == NULL || !container_id_from_proto(claims->container, &id, &error)) {
        return false;
    }
    const Key *key = claims->key_id == node->container_key.id ? &node->container_key
                                                              : &node->older_container_key;
    return container_id_equal(&id, &grant->id) && key->size > 0 && key->id == claims->key_id &&
           has_signed(key, token);
}

/* ---- Containers ---- */

/* A ContainerStatus is its id, and then these fields: state, exit status, size and "guaranteed". */
static Blob encode_status(Arena *arena, const ContainerId *id, bool has_ended)
{
    Wire wire = {.arena = arena};
    hot_put_container_id(&wire, 1, id);
    wire_put_int(&wire, 2,
                 has_ended ? PB__CONTAINER_STATE__CONTAINER_COMPLETE
                           : PB__CONTAINER_STATE__CONTAINER_RUNNING);
    if (has_ended) {
        wire_put_int(&wire, 4, 0);
    }
    size_t size = wire_begin(&wire, 5);
    wire_put_int(&wire, 1, CONTAINER_MB);
    wire_put_int(&wire, 2, 1);
    wire_end(&wire, size);
    wire_put_int(&wire, 6, PB__EXECUTION__EXECUTION_GUARANTEED);
    return wire_bytes(&wire);
}

void nodes_launch(Nodes *nodes, int index, const Grant *grant, bool is_brief, Ledger *ledger)
{
    Node *node = &nodes->node[index];
    Arena *arena = nodes->setup->scratch;
    if (node->running->len >= (guint)nodes->setup->slots) {
        give_up("node %s is over-committed", node->host);
    }
    /* The fraction of the golden ratio picks a sample that falls in with no pattern of grants. */
    if ((uint32_t)nodes->launches++ * 0x9e3779b9U <= UINT32_MAX / TOKEN_SAMPLE &&
        !is_genuine(node, grant, arena)) {
        give_up("node %s got a container token that is not genuine", node->host);
    }
    Blob status = encode_status(arena, &grant->id, false);
    Running container = {grant->id, ledger, .is_brief = is_brief, .status_size = status.len};
    g_assert(status.len <= sizeof container.status);
    memcpy(container.status, status.data, status.len);
    g_array_append_val(node->running, container);
    arena_reset(arena);
}

/* Ends the brief ones that have had their heartbeat, and lists those first. */
static void list_containers(Node *node, Pb__NodeStatus *status, Arena *arena)
{
    Running *running = (Running *)node->running->data;
    status->containers = arena_alloc(arena, node->running->len * sizeof(Blob));
    guint kept = 0;
    for (guint i = 0; i < node->running->len; i++) {
        if (running[i].is_brief && running[i].is_listed) {
            *ledger_fate(running[i].ledger, &running[i].id) = FATE_ENDED;
            status->containers[status->n_containers++] = encode_status(arena, &running[i].id, true);
        } else if (kept++ != i) {
            running[kept - 1] = running[i];
        }
    }
    g_array_set_size(node->running, kept);
    for (guint i = 0; i < kept; i++) {
        running[i].is_listed = true;
        status->containers[status->n_containers++] =
            blob_of(running[i].status, running[i].status_size);
    }
}

/* Hadoop also has containers cleaned up that have ended, which does no harm. */
static void refuse_kill(const Node *node, ContainerId id)
{
    for (guint i = 0; i < node->running->len; i++) {
        expect_of(&id, !container_id_equal(&id, &g_array_index(node->running, Running, i).id),
                  "was running, and the server had it killed");
    }
}

/* ---- Calls ---- */

static Pb__NodeStatus *new_status(const Node *node, Arena *arena)
{
    Pb__NodeStatus *status = proto_new(arena, node_status);
    status->node = node_id_to_proto(arena, node->host, NODE_PORT);
    proto_set(status, response_id, node->response_id);
    status->health = proto_new(arena, node_health);
    proto_set(status->health, healthy, true);
    status->health->report = "";
    proto_set(status->health, report_time, clock_wall_ms());
    return status;
}

static void register_node(Node *node)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Pb__Resource size = size_of_containers(node->all->setup->slots);
    Pb__RegisterNodeRequest request = PB__REGISTER_NODE_REQUEST__INIT;
    request.status = new_status(node, arena);
    request.node = request.status->node;
    proto_set(&request, http_port, HTTP_PORT);
    request.resource = &size;
    request.version = "3.4.2";
    const Pb__RegisterNodeReply *reply =
        setup_call(node->all->setup, node->tracker, "registerNodeManager", &request, arena, &error);
    give_up_on(error, "registering a node");
    if (reply->action != PB__NODE_ACTION__ACTION_NORMAL) {
        give_up("node refused: %s", proto_text(reply->diagnostics));
    }
    learn(&node->container_key, reply->container_key);
    learn(&node->node_key, reply->node_key);
}

void nodes_register(Nodes *nodes)
{
    for (int i = 0; i < nodes->setup->nodes; i++) {
        register_node(&nodes->node[i]);
    }
}

static void on_heartbeat_reply(const void *message, const GError *error, void *data)
{
    const Lean__HeartbeatReply *reply = message;
    Node *node = data;
    give_up_on(error, "a heartbeat");
    if (reply->action != PB__NODE_ACTION__ACTION_NORMAL) {
        give_up("a node was told to %s: %s",
                reply->action == PB__NODE_ACTION__ACTION_RESYNC ? "RESYNC" : "SHUTDOWN",
                proto_text(reply->diagnostics));
    }
    if (reply->response_id != ++node->response_id) {
        give_up("a heartbeat's reply has the wrong response id");
    }
    node->token_sequence = reply->token_sequence;
    if (reply->container_key != NULL) {
        node->older_container_key = node->container_key;
        learn(&node->container_key, reply->container_key);
    }
    if (reply->node_key != NULL) {
        learn(&node->node_key, reply->node_key);
    }
    for (size_t i = 0; i < reply->n_containers_to_kill; i++) {
        refuse_kill(node, read_container_id(reply->containers_to_kill[i]));
    }
    histogram_add(&node->all->waits, (double)(clock_monotonic_us() - node->called_us));
    node->called_us = 0;
}

static void heartbeat(int index, void *data)
{
    Nodes *nodes = data;
    Node *node = &nodes->node[index];
    if (node->called_us != 0) {
        return;
    }
    Arena *arena = nodes->setup->scratch;
    Pb__HeartbeatRequest request = PB__HEARTBEAT_REQUEST__INIT;
    request.status = new_status(node, arena);
    list_containers(node, request.status, arena);
    request.container_key = key_to_proto(arena, &node->container_key);
    request.node_key = key_to_proto(arena, &node->node_key);
    proto_set(&request, token_sequence, node->token_sequence);
    rpc_client_call(node->tracker, "nodeHeartbeat", &request, on_heartbeat_reply, node);
    node->called_us = clock_monotonic_us();
    arena_reset(arena);
}

void nodes_beat(Nodes *nodes)
{
    const Setup *setup = nodes->setup;
    pacer_free(nodes->pacer);
    nodes->pacer = pacer_new(setup->loop, setup->nodes, setup->node_ms, heartbeat, nodes);
}
