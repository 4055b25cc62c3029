/* A day of a busy cluster in the simulator, under each policy, without and with preemption. */
#include "stage.h"

#include "sim/sim.h"
#include "sim/typed.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <stdio.h>

#define CAPACITY "yarn.scheduler.capacity."

enum {
    QUEUES = 20,
    USERS = 5, /* in each */
};

/* 10,000 applications of 500 containers, which come at random and nearly fill 1,000 nodes. */
static Workload *busy_day(void)
{
    g_autoptr(GString) text = g_string_new("nodes 1000 size=128G,32 racks=25\n");
    for (int i = 0; i < QUEUES * USERS; i++) {
        g_string_append_printf(text,
                               "app queue=q%d user=u%d rate=100/22h copies=100 master=2G\n"
                               "tasks 100..800 size=4G time=2m..12m\n"
                               "then 10..90 size=8G,2 time=5m..15m\n",
                               i % QUEUES, i);
    }
    Workload *workload = workload_new();
    g_assert_true(typed_read(workload, "day", text->str, text->len, NULL));
    return workload;
}

G_GNUC_PRINTF(3, 4) static void set(GPtrArray *pairs, const char *value, const char *name, ...)
{
    va_list values;
    va_start(values, name);
    g_ptr_array_add(pairs, g_strdup_vprintf(name, values));
    va_end(values);
    g_ptr_array_add(pairs, g_strdup(value));
}

static void set_capacity(GPtrArray *pairs, const char *preempts)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < QUEUES; i++) {
        g_string_append_printf(names, "%sq%d", i > 0 ? "," : "", i);
        set(pairs, "1w", CAPACITY "root.q%d.capacity", i);
        set(pairs, "20", CAPACITY "root.q%d.user-limit-factor", i);
    }
    set(pairs, names->str, CAPACITY "root.queues");
    set(pairs, preempts, "yarn.resourcemanager.scheduler.monitor.enable");
}

static void set_fair(GPtrArray *pairs, const char *preempts, const char *allocations)
{
    g_assert_true(g_file_set_contents(allocations,
                                      "<allocations><defaultFairSharePreemptionTimeout>30"
                                      "</defaultFairSharePreemptionTimeout></allocations>",
                                      -1, NULL));
    set(pairs, "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
        "yarn.resourcemanager.scheduler.class");
    set(pairs, allocations, "yarn.scheduler.fair.allocation.file");
    set(pairs, preempts, "yarn.scheduler.fair.preemption");
}

static void measure(const Workload *workload, PolicyKind policy, bool preempts,
                    const char *allocations)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    if (policy == POLICY_FAIR) {
        set_fair(pairs, preempts ? "true" : "false", allocations);
    } else {
        set_capacity(pairs, preempts ? "true" : "false");
    }
    g_ptr_array_add(pairs, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Conf) conf =
        conf_from_pairs((const char *const *)pairs->pdata, ROLE_RESOURCEMANAGER, &error);
    g_assert_no_error(error);
    double before = stage_cpu_us();
    g_autoptr(Outcome) outcome = sim_run(conf, workload, &(SimOptions){.seed = 1}, &error);
    g_assert_no_error(error);
    g_assert_cmpint(outcome->total.apps_finished, ==, workload->app_count);
    printf("| %s | %s | %.1f h | %.0f%% | %" PRId64 " | %" PRId64 " | %.1f s |\n", outcome->policy,
           preempts ? "on" : "off", (double)outcome->duration_ms / 3600e3,
           outcome->partitions[0].utilisation * 100, outcome->total.waits.count,
           outcome->total.preempted.containers, (stage_cpu_us() - before) / 1e6);
    fflush(stdout);
}

void bench_simulation(void)
{
    g_autoptr(Workload) workload = busy_day();
    g_autofree char *allocations = NULL;
    g_assert_true(g_close(g_file_open_tmp("weft-bench-XXXXXX.xml", &allocations, NULL), NULL));
    printf("| Policy | Preemption | Played | In use | Containers | Preempted | CPU |\n"
           "|---|---|---:|---:|---:|---:|---:|\n");
    for (int preempts = 0; preempts <= 1; preempts++) {
        measure(workload, POLICY_CAPACITY, preempts, allocations);
        measure(workload, POLICY_FAIR, preempts, allocations);
    }
    g_unlink(allocations);
}
