#include "nm/monitor.h"

#include "nm/cgroups/cgroup.h"
#include "nm/machine.h"
#include "nm/memory.h"
#include "nm/registry.h"
#include "os/clock.h"
#include "os/log.h"

#include <unistd.h>

typedef struct {
    ContainerId id;
    pid_t shim;
    int64_t granted_mb;
    double peak_mb; /* of the polls before */
    MemoryReading memory;
    uint64_t cpu_ticks;
    char *verdict; /* NULL while it is within its limits */
} Subject;

typedef struct {
    double ticks; /* when it was taken, as /proc counts time */
    MachineUse machine;
} Sample;

struct Monitor {
    NodeManager *nm;
    bool watches_containers; /* the machine is measured even if it does not */
    int64_t interval_ms;
    Timer *timer;
    WorkerPool *worker;
    Load containers;
    Load machine;
    Sample last;

    /* The worker's, during a poll. */
    const Conf *conf;
    const Hierarchy *hierarchy;
    GArray *subjects;
    Sample next;
};

static double ticks_in(double seconds)
{
    return seconds * (double)sysconf(_SC_CLK_TCK);
}

static Sample take_sample(void)
{
    return (Sample){ticks_in((double)clock_boot_ms() / 1e3), machine_use()};
}

static uint64_t cpu_ticks_of(const Monitor *monitor, const char *name, const Process *processes,
                             size_t count)
{
    int64_t us = cgroup_count_cpu_us(monitor->hierarchy, name);
    uint64_t ticks = 0;
    for (size_t i = 0; i < count; i++) {
        ticks += processes[i].cpu_ticks;
    }
    return us >= 0 ? (uint64_t)ticks_in((double)us / 1e6) : ticks;
}

static void examine(const Monitor *monitor, Subject *subject, Process *processes, size_t count)
{
    IdText name = container_id_text(subject->id);
    double aged_ticks = monitor->next.ticks - ticks_in((double)monitor->interval_ms / 1e3);
    subject->memory = memory_read(monitor->conf, subject->granted_mb, processes, count, aged_ticks);
    MemoryCount counted;
    if (cgroup_count_memory(monitor->hierarchy, name.text, &counted)) {
        bool is_enforced = conf_bool(monitor->conf, SETTING_NM_CGROUP_MEMORY_ENFORCED) &&
                           counted.limit >= 0 &&
                           counted.limit <= memory_limit_bytes(subject->granted_mb);
        memory_recount(monitor->conf, &subject->memory, counted.held, is_enforced);
    }
    subject->memory.peak_mb = MAX(subject->memory.peak_mb, subject->peak_mb);
    subject->cpu_ticks = cpu_ticks_of(monitor, name.text, processes, count);
    if (subject->memory.exit_status != 0) {
        subject->verdict = memory_explain(&subject->memory, subject->id, processes, count);
    }
}

/* All of /proc is read into `table`, but only for the first container that has no cgroup. */
static GArray *processes_of(const Monitor *monitor, const Subject *subject, ProcessTable *table)
{
    GArray *processes = cgroup_processes(monitor->hierarchy, container_id_text(subject->id).text);
    if (processes != NULL) {
        return processes;
    }
    if (table->count == 0 && !process_table_read(table)) {
        log_warn("Cannot measure containers' memory in /proc: %m");
        return NULL;
    }
    processes = g_array_sized_new(FALSE, FALSE, sizeof(Process), (guint)table->count);
    size_t count = process_table_descendants(table, subject->shim, (void *)processes->data);
    return g_array_set_size(processes, (guint)count);
}

static void measure(void *data)
{
    Monitor *monitor = data;
    monitor->next = take_sample();
    ProcessTable table = {0};
    for (guint i = 0; i < monitor->subjects->len; i++) {
        Subject *subject = &g_array_index(monitor->subjects, Subject, i);
        g_autoptr(GArray) processes = processes_of(monitor, subject, &table);
        if (processes == NULL) {
            break;
        }
        examine(monitor, subject, (void *)processes->data, processes->len);
    }
    process_table_clear(&table);
}

static void add_load(Load *load, NmContainer *container, const Subject *subject, double ticks)
{
    load->physical_mb += subject->memory.physical.all;
    load->virtual_mb += subject->memory.virtual.all;
    /* The sum falls when an orphan ends, since the shim then has its time. */
    if (subject->cpu_ticks > container->cpu_ticks) {
        load->processors += (double)(subject->cpu_ticks - container->cpu_ticks) / ticks;
    }
    container->cpu_ticks = subject->cpu_ticks;
}

static void act(void *data)
{
    Monitor *monitor = data;
    MachineUse use = monitor->next.machine;
    double ticks = MAX(monitor->next.ticks - monitor->last.ticks, 1);
    double busy = MAX(use.busy_ticks - monitor->last.machine.busy_ticks, 0);
    monitor->machine = (Load){use.memory_mb, use.memory_mb + use.swap_mb, busy / ticks};
    monitor->containers = (Load){0};
    for (guint i = 0; i < monitor->subjects->len; i++) {
        const Subject *subject = &g_array_index(monitor->subjects, Subject, i);
        NmContainer *container = registry_container(monitor->nm->registry, subject->id);
        if (container == NULL) {
            continue;
        }
        add_load(&monitor->containers, container, subject, ticks);
        container->peak_mb = MAX(container->peak_mb, subject->memory.peak_mb);
        if (subject->verdict != NULL) {
            nm_container_stop(container, subject->memory.exit_status, subject->verdict);
        }
    }
    monitor->last = monitor->next;
    g_array_set_size(monitor->subjects, 0);
    timer_start(monitor->timer, monitor->interval_ms);
}

static void begin_poll(void *data)
{
    Monitor *monitor = data;
    g_autoptr(GList) containers = g_hash_table_get_values(monitor->nm->registry->containers);
    for (GList *each = containers; each != NULL; each = each->next) {
        const NmContainer *container = each->data;
        if (monitor->watches_containers && container->stage == STAGE_RUNNING &&
            shim_is_released(container->shim)) {
            Subject subject = {
                .id = container->id,
                .shim = shim_pid(container->shim),
                .granted_mb = container->resource.amount[RESOURCE_MEMORY],
                .peak_mb = container->peak_mb,
            };
            g_array_append_val(monitor->subjects, subject);
        }
    }
    worker_submit(monitor->worker, &(JobSteps){.work = measure, .done = act}, monitor);
}

static void subject_clear(gpointer subject)
{
    g_free(((Subject *)subject)->verdict);
}

Monitor *monitor_new(NodeManager *nm)
{
    bool watches_containers = conf_bool(nm->conf, SETTING_NM_MONITOR_ENABLED) &&
                              conf_int(nm->conf, SETTING_NM_MONITOR_INTERVAL_MS) > 0;
    Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){
        .nm = nm,
        .watches_containers = watches_containers,
        .interval_ms = conf_int(nm->conf, watches_containers ? SETTING_NM_MONITOR_INTERVAL_MS
                                                             : SETTING_NM_RESOURCE_MONITOR_MS),
        .timer = timer_new(nm->loop, begin_poll, monitor),
        .worker = worker_pool_new(nm->loop, 1),
        .last = take_sample(),
        .conf = nm->conf,
        .hierarchy = nm->hierarchy,
        .subjects = g_array_new(FALSE, FALSE, sizeof(Subject)),
    };
    g_array_set_clear_func(monitor->subjects, subject_clear);
    if (monitor->interval_ms > 0) {
        timer_start(monitor->timer, monitor->interval_ms);
    }
    return monitor;
}

void monitor_free(Monitor *monitor)
{
    worker_pool_free(monitor->worker);
    timer_free(monitor->timer);
    g_array_unref(monitor->subjects);
    g_free(monitor);
}

Load monitor_containers_load(const Monitor *monitor)
{
    return monitor->containers;
}

Load monitor_machine_load(const Monitor *monitor)
{
    return monitor->machine;
}
