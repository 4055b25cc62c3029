#include "rpc/protocols.h"

#include "proto/admin.pb-c.h"
#include "proto/client.pb-c.h"
#include "proto/containers.pb-c.h"
#include "proto/ha.pb-c.h"
#include "proto/master.pb-c.h"
#include "proto/tracker.pb-c.h"

#include <glib.h>

#define YARN "org.apache.hadoop.yarn."

const RpcProtocol RPC_CLIENT_PROTOCOL = {
    YARN "api.ApplicationClientProtocolPB",
    &pb__client_protocol__descriptor,
};
const RpcProtocol RPC_MASTER_PROTOCOL = {
    YARN "api.ApplicationMasterProtocolPB",
    &pb__master_protocol__descriptor,
};
const RpcProtocol RPC_CONTAINER_PROTOCOL = {
    YARN "api.ContainerManagementProtocolPB",
    &pb__container_protocol__descriptor,
};
const RpcProtocol RPC_TRACKER_PROTOCOL = {
    YARN "server.api.ResourceTrackerPB",
    &pb__tracker_protocol__descriptor,
};
const RpcProtocol RPC_ADMIN_PROTOCOL = {
    YARN "server.api.ResourceManagerAdministrationProtocolPB",
    &pb__admin_protocol__descriptor,
};
const RpcProtocol RPC_HA_PROTOCOL = {
    "org.apache.hadoop.ha.HAServiceProtocol",
    &pb__ha_protocol__descriptor,
};

const ProtobufCMethodDescriptor *rpc_protocol_method(const RpcProtocol *protocol, const char *name)
{
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(protocol->service, name);
    if (method == NULL) {
        g_error("%s has no method %s", protocol->service->name, name);
    }
    return method;
}
