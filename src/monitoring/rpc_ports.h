/* The figures of a daemon's RPC ports, for Prometheus and as Hadoop's beans. */
#pragma once

#include "monitoring/beans.h"
#include "rpc/server.h"

typedef struct {
    const char *name;        /* a label for Prometheus, such as "client" */
    const char *server_name; /* Hadoop's name for what serves it */
    int number;
    RpcFigures figures;
} RpcPort;

void rpc_ports_write_metrics(GString *out, const RpcPort *ports, size_t count);
void rpc_ports_write_beans(Beans *beans, const RpcPort *ports, size_t count);
