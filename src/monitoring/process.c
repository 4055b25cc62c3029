#include "monitoring/process.h"

#include "core/version.h"
#include "monitoring/prometheus.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* The kernel answers from counters, so this does not block. */
static void write_memory(GString *out)
{
    g_autofree char *sizes = NULL;
    const char *resident =
        g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL) ? strchr(sizes, ' ') : NULL;
    if (resident != NULL) {
        prometheus_single(out, "process_resident_memory_bytes", "Memory that the process holds.",
                          g_ascii_strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE));
    }
}

static void write_loop(GString *out, const LoopFigures *loop)
{
    prometheus_histogram_family(
        out, "weft_loop_lag_seconds",
        "How late a timer ran that is set every second, or often when busy.");
    prometheus_histogram(out, "weft_loop_lag_seconds", NULL, &loop->lag);
    prometheus_histogram_family(out, "weft_loop_turn_cpu_seconds",
                                "The processor time of each turn of the event loop.");
    prometheus_histogram(out, "weft_loop_turn_cpu_seconds", NULL, &loop->turns);
    prometheus_single(out, "weft_loop_longest_turn_cpu_seconds",
                      "The longest of those in the last minute or two.",
                      (double)loop->longest_turn_us / 1e6);
}

void process_write_metrics(GString *out, const Loop *loop, int64_t start_time)
{
    prometheus_family(out, "weft_build_info", "The version of Weft, as a label.");
    prometheus_sample(out, "weft_build_info", LABELS("version", WEFT_VERSION), 1);
    prometheus_single(out, "process_start_time_seconds", "When the daemon started.",
                      (double)start_time / 1000);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    prometheus_single(out, "process_cpu_seconds_total", "Processor time, of all threads.",
                      seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
    write_memory(out);
    write_loop(out, loop_figures(loop));
}

/* ---- RPC ---- */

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
