#include "nm/cgroups/cgroup.h"

#include "nm/cgroups/control.h"
#include "nm/memory.h"
#include "os/clock.h"

#include <errno.h>
#include <sys/stat.h>

char *cgroup_directory(const Hierarchy *hierarchy, Controller controller, const char *name)
{
    const char *parent = hierarchy->of[controller].directory;
    return parent != NULL ? g_build_filename(parent, name, NULL) : NULL;
}

/* `file` may be NULL, for the directories themselves. */
static GStrv paths_of(const Hierarchy *hierarchy, const char *name, const char *file)
{
    GStrv paths = g_new0(char *, hierarchy->directories->len + 1);
    for (guint i = 0; i < hierarchy->directories->len; i++) {
        paths[i] = g_build_filename(hierarchy->directories->pdata[i], name, file, NULL);
    }
    return paths;
}

GStrv cgroup_doors(const Hierarchy *hierarchy, const char *name)
{
    return paths_of(hierarchy, name, CONTROL_PROCESSES);
}

bool cgroup_create(const Hierarchy *hierarchy, const char *name, GError **error)
{
    g_auto(GStrv) directories = paths_of(hierarchy, name, NULL);
    for (char **directory = directories; *directory != NULL; directory++) {
        if (mkdir(*directory, 0755) != 0 && errno != EEXIST) {
            return fail_errno(error, "cannot create the cgroup %s", *directory);
        }
    }
    return true;
}

/* A container that was adopted lacks the directory of a controller that has been added since. */
static char *existing(const Hierarchy *hierarchy, Controller controller, const char *name)
{
    g_autofree char *directory = cgroup_directory(hierarchy, controller, name);
    bool exists = directory != NULL && g_file_test(directory, G_FILE_TEST_IS_DIR);
    return exists ? g_steal_pointer(&directory) : NULL;
}

static bool limit_memory(const Hierarchy *hierarchy, const char *name, int64_t granted_mb,
                         GError **error)
{
    const Conf *conf = hierarchy->conf;
    g_autofree char *directory = existing(hierarchy, CONTROLLER_MEMORY, name);
    if (directory == NULL || !conf_bool(conf, SETTING_NM_CGROUP_MEMORY_ENFORCED)) {
        return true;
    }
    int64_t bytes = memory_limit_bytes(granted_mb);
    MemoryLimit limit = {
        .hard_bytes = bytes,
        .soft_bytes =
            (int64_t)((double)bytes * conf_real(conf, SETTING_NM_CGROUP_SOFT_LIMIT) / 100),
        .swappiness = (int)conf_int(conf, SETTING_NM_CGROUP_SWAPPINESS),
    };
    return hierarchy->of[CONTROLLER_MEMORY].version->limit_memory(directory, limit, error);
}

static bool limit_cpu(const Hierarchy *hierarchy, const char *name, int64_t granted, GError **error)
{
    g_autofree char *directory = existing(hierarchy, CONTROLLER_CPU, name);
    if (directory == NULL) {
        return true;
    }
    int64_t vcores = MAX(granted, 1); /* the Fair Scheduler can grant none */
    int64_t quota = CPU_NO_QUOTA;
    if (conf_bool(hierarchy->conf, SETTING_NM_CGROUP_STRICT_CPU) && vcores < hierarchy->vcores) {
        quota = cpu_quota_us(hierarchy->processors * (double)vcores / (double)hierarchy->vcores);
    }
    const CgroupVersion *version = hierarchy->of[CONTROLLER_CPU].version;
    return version->weigh_cpu(directory, vcores, error) &&
           version->cap_cpu(directory, quota, error);
}

bool cgroup_limit(const Hierarchy *hierarchy, const char *name, const Resource *size,
                  GError **error)
{
    return limit_cpu(hierarchy, name, size->amount[RESOURCE_VCORES], error) &&
           limit_memory(hierarchy, name, size->amount[RESOURCE_MEMORY], error);
}

bool cgroup_count_memory(const Hierarchy *hierarchy, const char *name, MemoryCount *count)
{
    g_autofree char *directory = existing(hierarchy, CONTROLLER_MEMORY, name);
    if (directory != NULL) {
        *count = hierarchy->of[CONTROLLER_MEMORY].version->count_memory(directory);
    }
    return directory != NULL;
}

int64_t cgroup_count_charge(const Hierarchy *hierarchy, const char *name)
{
    g_autofree char *directory = cgroup_directory(hierarchy, CONTROLLER_MEMORY, name);
    const CgroupVersion *version = hierarchy->of[CONTROLLER_MEMORY].version;
    return directory != NULL ? control_read_number(directory, version->charge_file) : -1;
}

int64_t cgroup_count_cpu_us(const Hierarchy *hierarchy, const char *name)
{
    g_autofree char *directory = cgroup_directory(hierarchy, CONTROLLER_CPU, name);
    return directory != NULL ? hierarchy->of[CONTROLLER_CPU].version->count_cpu_us(directory) : -1;
}

static GArray *read_processes(const char *directory)
{
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GArray) pids = control_processes(directory);
    for (guint i = 0; i < pids->len; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d", g_array_index(pids, pid_t, i));
        g_autofree char *stat = control_read(path, "stat");
        Process process;
        if (process_parse(stat, &process)) {
            g_array_append_val(processes, process);
        }
    }
    return processes;
}

GArray *cgroup_processes(const Hierarchy *hierarchy, const char *name)
{
    for (Controller each = 0; each < CONTROLLER_COUNT; each++) {
        g_autofree char *directory = existing(hierarchy, each, name);
        if (directory != NULL) {
            return read_processes(directory);
        }
    }
    return NULL;
}

bool cgroup_remove(const Hierarchy *hierarchy, const char *name, Launcher *launcher, GError **error)
{
    int64_t timeout_us = conf_int(hierarchy->conf, SETTING_NM_CGROUP_DELETE_TIMEOUT_MS) * 1000;
    int64_t pause_us = conf_int(hierarchy->conf, SETTING_NM_CGROUP_DELETE_DELAY_MS) * 1000;
    int64_t deadline = clock_monotonic_us() + timeout_us;
    g_auto(GStrv) directories = paths_of(hierarchy, name, NULL);
    bool removed = true;
    for (char **directory = directories; *directory != NULL; directory++) {
        for (bool late = false; !late && !control_remove(*directory, NULL);) {
            control_kill(*directory, launcher);
            g_usleep((gulong)MAX(MIN(pause_us, timeout_us), 1000));
            late = clock_monotonic_us() >= deadline;
        }
        removed &= control_remove(*directory, removed ? error : NULL);
    }
    return removed;
}
