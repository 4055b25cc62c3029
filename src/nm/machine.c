#include "nm/machine.h"

#include "core/hash.h"
#include "nm/cgroups/control.h"
#include "nm/cgroups/mounts.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_PROCESSORS = 8192 /* that Linux can be built for */
};

/* The first line of /proc/stat, as proc(5) has it. */
enum {
    COLUMN_IDLE = 3,
    COLUMN_IO_WAIT = 4,
    COLUMN_STOLEN = 7,
};

/* Those that this process may run on. The threads of one core all list the same siblings. */
static void count_processors(Hardware *hardware)
{
    cpu_set_t allowed[MAX_PROCESSORS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    g_autoptr(GHashTable) cores = string_table_new(g_free, NULL);
    for (int number = 0; number < MAX_PROCESSORS; number++) {
        if (CPU_ISSET_S(number, sizeof allowed, allowed)) {
            g_autofree char *path = g_strdup_printf(
                "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", number);
            char *siblings;
            bool is_known = g_file_get_contents(path, &siblings, NULL, NULL);
            g_hash_table_add(cores, is_known ? siblings : g_strdup(path));
            hardware->threads++;
        }
    }
    hardware->cores = (int)g_hash_table_size(cores);
}

/* These two give what one cgroup allows, or at most 0 if it sets no limit. */
static double memory_limit_mb(const char *cgroup, int version)
{
    const char *file = version == 1 ? "memory.limit_in_bytes" : "memory.max";
    return (double)control_read_number(cgroup, file) / (1 << 20);
}

static double processor_limit(const char *cgroup, int version)
{
    if (version == 1) {
        return (double)control_read_number(cgroup, "cpu.cfs_quota_us") /
               (double)MAX(control_read_number(cgroup, "cpu.cfs_period_us"), 1);
    }
    g_autofree char *text = control_read(cgroup, "cpu.max");
    char *rest;
    double quota = g_ascii_strtod(text, &rest);
    return quota / MAX(g_ascii_strtod(rest, NULL), 1);
}

/* The least of `most` and the limits of the process's cgroup and of those above it. */
static double least_limit(const GPtrArray *mounts, const char *membership, const char *controller,
                          double (*limit_of)(const char *cgroup, int version), double most)
{
    const Mount *mount = mounts_find(mounts, controller);
    g_autofree char *cgroup =
        mount != NULL ? mount_own_cgroup(mount, controller, membership) : NULL;
    for (; cgroup != NULL && *cgroup != '\0' && path_within(cgroup, mount->point) != NULL;
         *strrchr(cgroup, '/') = '\0') {
        double limit = limit_of(cgroup, mount->version);
        most = limit > 0 ? MIN(most, limit) : most;
    }
    return most;
}

Hardware machine_confine(Hardware hardware, const char *mountinfo, const char *membership)
{
    g_autoptr(GPtrArray) mounts = mounts_parse(mountinfo);
    int threads =
        (int)ceil(least_limit(mounts, membership, "cpu", processor_limit, hardware.threads));
    return (Hardware){
        .memory_mb = (int64_t)least_limit(mounts, membership, "memory", memory_limit_mb,
                                          (double)hardware.memory_mb),
        .cores = MIN(hardware.cores, threads),
        .threads = threads,
    };
}

Hardware machine_hardware(void)
{
    Hardware hardware = {.memory_mb = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20};
    count_processors(&hardware);
    g_autofree char *mountinfo = control_read("/proc/self", "mountinfo");
    g_autofree char *membership = control_read("/proc/self", "cgroup");
    return machine_confine(hardware, mountinfo, membership);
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
