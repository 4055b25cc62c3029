/* The protocols that Weft speaks: Hadoop's name for each, and its `service` in src/proto. */
#pragma once

#include <protobuf-c/protobuf-c.h>

typedef struct {
    const char *name;
    const ProtobufCServiceDescriptor *service;
} RpcProtocol;

extern const RpcProtocol RPC_CLIENT_PROTOCOL;
extern const RpcProtocol RPC_MASTER_PROTOCOL;
extern const RpcProtocol RPC_CONTAINER_PROTOCOL;
extern const RpcProtocol RPC_TRACKER_PROTOCOL;
extern const RpcProtocol RPC_ADMIN_PROTOCOL;
extern const RpcProtocol RPC_HA_PROTOCOL;

/* The request and reply types of a method, which must be in the service. */
const ProtobufCMethodDescriptor *rpc_protocol_method(const RpcProtocol *protocol, const char *name);
