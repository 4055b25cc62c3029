#include "nm/machine.h"

#include "core/hash.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

/* The first line of /proc/stat, as proc(5) has it. */
enum {
    COLUMN_IDLE = 3,
    COLUMN_IO_WAIT = 4,
    COLUMN_STOLEN = 7,
};

/* The threads of one core all list the same siblings. */
static int count_cores(void)
{
    g_autoptr(GHashTable) cores = string_table_new(g_free, NULL);
    glob_t lists = {0};
    glob("/sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list", 0, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        char *siblings;
        if (g_file_get_contents(lists.gl_pathv[i], &siblings, NULL, NULL)) {
            g_hash_table_add(cores, siblings);
        }
    }
    globfree(&lists);
    return (int)g_hash_table_size(cores);
}

Hardware machine_hardware(void)
{
    return (Hardware){
        .memory_mb = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20,
        .cores = count_cores(),
        .threads = (int)sysconf(_SC_NPROCESSORS_ONLN),
    };
}

/* What follows `label` in `text`, which may be NULL; or "". */
static const char *after(const char *text, const char *label)
{
    const char *found = text != NULL ? strstr(text, label) : NULL;
    return found != NULL ? found + strlen(label) : "";
}

static double megabytes(const char *meminfo, const char *label)
{
    return g_ascii_strtod(after(meminfo, label), NULL) / 1024;
}

static double busy_ticks(void)
{
    g_autofree char *stat = NULL;
    g_file_get_contents("/proc/stat", &stat, NULL, NULL);
    char *cursor = (char *)after(stat, "cpu ");
    double busy = 0;
    for (int column = 0; column < COLUMN_STOLEN; column++) {
        double ticks = g_ascii_strtod(cursor, &cursor);
        busy += column == COLUMN_IDLE || column == COLUMN_IO_WAIT ? 0 : ticks;
    }
    return busy;
}

MachineUse machine_use(void)
{
    g_autofree char *meminfo = NULL;
    g_file_get_contents("/proc/meminfo", &meminfo, NULL, NULL);
    return (MachineUse){
        .memory_mb = megabytes(meminfo, "MemTotal:") - megabytes(meminfo, "MemAvailable:"),
        .swap_mb = megabytes(meminfo, "SwapTotal:") - megabytes(meminfo, "SwapFree:"),
        .busy_ticks = busy_ticks(),
    };
}
