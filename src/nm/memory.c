#include "nm/memory.h"

#include "core/exit_status.h"

#include <stdlib.h>
#include <unistd.h>

#define MIB (1024.0 * 1024.0)

enum {
    MAX_LISTED_PROCESSES = 10,
    /* The Fair Scheduler can grant no memory at all, and no process could live within that. */
    ZERO_GRANT_LIMIT_MB = 128,
};

static bool is_over(MemoryUse usage)
{
    return usage.aged > usage.limit || usage.all > 2 * usage.limit;
}

static double resident_mb(const Process *process)
{
    return (double)process->resident_pages * (double)sysconf(_SC_PAGESIZE) / MIB;
}

static double virtual_mb(const Process *process)
{
    return (double)process->virtual_bytes / MIB;
}

static int largest_first(const void *a, const void *b)
{
    double difference = resident_mb(b) - resident_mb(a);
    return (difference > 0) - (difference < 0);
}

static void list_largest(GString *text, Process *processes, size_t count)
{
    qsort(processes, count, sizeof *processes, largest_first);
    g_string_append_printf(text, "\nThe largest of its %zu processes:", count);
    for (size_t i = 0; i < MIN(count, MAX_LISTED_PROCESSES); i++) {
        g_string_append_printf(text, "\n  %d (%s): %.1f MB physical, %.1f MB virtual",
                               processes[i].pid, processes[i].name, resident_mb(&processes[i]),
                               virtual_mb(&processes[i]));
    }
}

MemoryReading memory_read(const Conf *conf, int64_t granted_mb, const Process *processes,
                          size_t count, double aged_ticks)
{
    double limit_mb = granted_mb > 0 ? (double)granted_mb : ZERO_GRANT_LIMIT_MB;
    MemoryReading reading = {
        .physical.limit = limit_mb,
        .virtual.limit = limit_mb * conf_real(conf, SETTING_NM_VMEM_RATIO),
    };
    for (const Process *process = processes; process < processes + count; process++) {
        reading.physical.all += resident_mb(process);
        reading.virtual.all += virtual_mb(process);
        if ((double)process->start_ticks <= aged_ticks) {
            reading.physical.aged += resident_mb(process);
            reading.virtual.aged += virtual_mb(process);
        }
    }
    if (conf_bool(conf, SETTING_NM_VMEM_CHECK) && is_over(reading.virtual)) {
        reading.exit_status = EXIT_STATUS_EXCEEDED_VMEM;
    } else if (conf_bool(conf, SETTING_NM_PMEM_CHECK) && is_over(reading.physical)) {
        reading.exit_status = EXIT_STATUS_EXCEEDED_PMEM;
    }
    return reading;
}

/* Spark picks "N MB of N MB physical memory used" out of this, to advise its user. */
char *memory_explain(const MemoryReading *reading, ContainerId container, Process *processes,
                     size_t count)
{
    bool is_physical = reading->exit_status == EXIT_STATUS_EXCEEDED_PMEM;
    MemoryUse over = is_physical ? reading->physical : reading->virtual;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "Container [pid=%d,containerID=%s] is running %.0fB beyond the '%s' memory "
                    "limit. Current usage: %.1f MB of %.0f MB physical memory used; %.1f MB of "
                    "%.1f MB virtual memory used. Killing container.",
                    processes[0].pid, container_id_text(container).text,
                    (over.all - over.limit) * MIB, is_physical ? "PHYSICAL" : "VIRTUAL",
                    reading->physical.all, reading->physical.limit, reading->virtual.all,
                    reading->virtual.limit);
    list_largest(text, processes, count);
    return g_string_free(text, FALSE);
}
