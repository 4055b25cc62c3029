#include "monitoring/rpc_ports.h"

#include "monitoring/prometheus.h"

static const struct {
    const char *name;
    const char *help;
    const char *attribute; /* of Hadoop's bean; may be NULL */
    size_t offset;         /* of an int64_t */
    double scale;
} RPC_FAMILIES[] = {
    {"weft_rpc_connections", "Open connections.", "NumOpenConnections",
     offsetof(RpcFigures, connections), 1},
    {"weft_rpc_calls_total", "Calls received.", "TotalRequests", offsetof(RpcFigures, calls), 1},
    {"weft_rpc_failed_calls_total", "Calls answered with an error.", NULL,
     offsetof(RpcFigures, failed_calls), 1},
    {"weft_rpc_refused_logins_total", "Connections refused for their credentials.",
     "RpcAuthenticationFailures", offsetof(RpcFigures, refused_logins), 1},
    {"weft_rpc_handling_seconds_total", "Time in which calls held the event loop.", NULL,
     offsetof(RpcFigures, handling_us), 1e-6},
    {"weft_rpc_received_bytes_total", "Bytes of the requests.", "ReceivedBytes",
     offsetof(RpcFigures, received_bytes), 1},
    {"weft_rpc_sent_bytes_total", "Bytes of the replies.", "SentBytes",
     offsetof(RpcFigures, sent_bytes), 1},
};

static int64_t figure_of(const RpcPort *port, size_t family)
{
    return G_STRUCT_MEMBER(int64_t, &port->figures, RPC_FAMILIES[family].offset);
}

void rpc_ports_write_metrics(GString *out, const RpcPort *ports, size_t count)
{
    for (size_t family = 0; family < G_N_ELEMENTS(RPC_FAMILIES); family++) {
        prometheus_family(out, RPC_FAMILIES[family].name, RPC_FAMILIES[family].help);
        for (size_t i = 0; i < count; i++) {
            prometheus_sample(out, RPC_FAMILIES[family].name, LABELS("port", ports[i].name),
                              (double)figure_of(&ports[i], family) * RPC_FAMILIES[family].scale);
        }
    }
}

static void write_rpc_bean(Beans *beans, const RpcPort *port)
{
    g_autofree char *number = g_strdup_printf("%d", port->number);
    g_autofree char *name = g_strconcat("RpcActivityForPort", number, NULL);
    if (!bean_begin_source(beans, name, "rpc")) {
        return;
    }
    bean_text(beans, "tag.port", number);
    bean_text(beans, "tag.serverName", port->server_name);
    for (size_t family = 0; family < G_N_ELEMENTS(RPC_FAMILIES); family++) {
        if (RPC_FAMILIES[family].attribute != NULL) {
            bean_int(beans, RPC_FAMILIES[family].attribute, figure_of(port, family));
        }
    }
    const RpcFigures *figures = &port->figures;
    bean_rate(beans, "RpcProcessingTime", figures->calls,
              (double)figures->handling_us / 1000 / (double)MAX(figures->calls, 1));
    bean_int(beans, "CallQueueLength", 0); /* a call is handled as it is read */
    bean_end(beans);
}

void rpc_ports_write_beans(Beans *beans, const RpcPort *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        write_rpc_bean(beans, &ports[i]);
    }
}
