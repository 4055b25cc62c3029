/* A NodeManager survives any calls of a master, and any orders in the replies to its heartbeats. */
#include "fuzz.h"
#include "node.h"

enum {
    MAX_STEPS = 12
};

static void give_orders(Rig *rig, Draw *draw)
{
    rig->orders = draw_message(draw, &pb__heartbeat_reply__descriptor);
    int earlier = rig->heartbeats;
    RIG_AWAIT(rig, rig->stopped || rig->heartbeats >= earlier + 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const ProtobufCServiceDescriptor *service = RPC_CONTAINER_PROTOCOL.service;
    g_autoptr(Rig) rig =
        rig_start(rig_new(), SETTINGS("yarn.nodemanager.aux-services", "mapreduce_shuffle",
                                      "mapreduce.shuffle.port", "0"));
    Draw draw = node_draw(rig, blob_of(data, size));
    for (int i = 0; i < MAX_STEPS && draw.input.len > 0 && !rig->stopped; i++) {
        size_t choice = draw_below(&draw, service->n_methods + 1);
        if (choice == service->n_methods) {
            give_orders(rig, &draw);
        } else {
            const ProtobufCMethodDescriptor *method = &service->methods[choice];
            rig_call(rig, rig_node_token(rig), method->name, draw_message(&draw, method->input),
                     NULL);
        }
    }
    return 0;
}
