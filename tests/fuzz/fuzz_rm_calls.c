/*
 * Any series of calls, to any of a ResourceManager's ports, is answered and keeps the audit true.
 */
#include "draw.h"
#include "fuzz.h"
#include "rm/site.h"

enum {
    NODE_PORT = 1,
    MAX_CALLS = 40,
};

/* What a peer that keeps in step would send. */
typedef struct {
    const Pb__Token *master;
    int32_t allocations;
    int32_t heartbeats;
} Peers;

static void keep_in_step(Draw *draw, Peers *peers, ProtobufCMessage *request)
{
    if (draw_below(draw, 8) == 7) {
        return;
    }
    if (request->descriptor == &pb__allocate_request__descriptor) {
        proto_set((Pb__AllocateRequest *)request, response_id, peers->allocations);
    } else if (request->descriptor == &pb__heartbeat_request__descriptor) {
        Pb__NodeStatus *status = ((Pb__HeartbeatRequest *)request)->status;
        if (status != NULL) {
            proto_set(status, response_id, peers->heartbeats);
        }
    }
}

static void note_reply(Peers *peers, const ProtobufCMessage *reply)
{
    if (reply != NULL && reply->descriptor == &pb__allocate_reply__descriptor) {
        peers->allocations = ((const Pb__AllocateReply *)reply)->response_id;
    } else if (reply != NULL && reply->descriptor == &pb__heartbeat_reply__descriptor) {
        peers->heartbeats = ((const Pb__HeartbeatReply *)reply)->response_id;
    }
}

static void make_call(Site *site, Draw *draw, Peers *peers)
{
    static const RpcProtocol *const PROTOCOLS[] = {
        [PORT_CLIENT] = &RPC_CLIENT_PROTOCOL,
        [PORT_MASTER] = &RPC_MASTER_PROTOCOL,
        [PORT_TRACKER] = &RPC_TRACKER_PROTOCOL,
        [PORT_ADMIN] = &RPC_ADMIN_PROTOCOL,
    };
    Port port = (Port)draw_below(draw, G_N_ELEMENTS(PROTOCOLS));
    const ProtobufCServiceDescriptor *service = PROTOCOLS[port]->service;
    const ProtobufCMethodDescriptor *method =
        &service->methods[draw_below(draw, service->n_methods)];
    void *request = draw_message(draw, method->input);
    keep_in_step(draw, peers, request);
    note_reply(peers, port == PORT_MASTER
                          ? site_call_as_master(site, peers->master, method->name, request)
                          : site_call(site, port, method->name, request));
    g_autoptr(GError) discrepancy = NULL;
    cluster_audit(site->rm->cluster, &discrepancy);
    g_assert_no_error(discrepancy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const SCHEDULERS[] = {
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler",
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
    };
    g_autoptr(Site) site = site_new();
    Draw draw = {.input = blob_of(data, size), .arena = site->arena, .node_port = NODE_PORT};
    site_start(site, PAIRS(setting_name(SETTING_SCHEDULER_CLASS), draw_one_of(&draw, SCHEDULERS),
                           "yarn.node-labels.enabled", "true", "yarn.node-labels.fs-store.root-dir",
                           arena_printf(site->arena, "file://%s/labels", site->directory)));
    draw.types = site->rm->types;
    draw.cluster_time = site->rm->cluster_time;
    site_add_node(site, NODE_PORT);
    Peers peers = {.master = site_start_master(site), .heartbeats = 1};
    note_reply(&peers, (void *)site_allocate(site, peers.master, 0, 3));
    for (int i = 0; i < MAX_CALLS && draw.input.len > 0; i++) {
        make_call(site, &draw, &peers);
    }
    return 0;
}
