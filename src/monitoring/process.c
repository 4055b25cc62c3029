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
