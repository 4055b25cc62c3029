/* A typed workload is refused with a line, or, if it is small, plays to an end under the audit. */
#include "fuzz.h"
#include "sim/sim.h"
#include "sim/typed.h"

#define CAPACITY "yarn.scheduler.capacity."

static void play(const Workload *workload)
{
    static const char *const SETTINGS[] = {
        CAPACITY "root.queues",
        "a,default",
        CAPACITY "root.a.capacity",
        "50",
        CAPACITY "root.a.user-limit-factor",
        "2",
        CAPACITY "root.default.capacity",
        "50",
        "yarn.resourcemanager.scheduler.monitor.enable",
        "true",
        "yarn.node-labels.enabled",
        "true",
        "weft.node-labels.tags",
        "ssd",
        NULL,
    };
    static Conf *conf;
    conf = conf != NULL ? conf : conf_from_pairs(SETTINGS, ROLE_RESOURCEMANAGER, NULL);
    g_autoptr(Outcome) outcome = sim_run(conf, workload, &(SimOptions){.audits = true}, NULL);
    g_assert_true(outcome == NULL || outcome->ending != ENDING_COMPLETE ||
                  outcome->app_count == (size_t)workload->app_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Workload) workload = workload_new();
    g_autoptr(GError) error = NULL;
    if (!typed_read(workload, "w", (const char *)data, size, &error)) {
        g_assert_true(g_str_has_prefix(error->message, "w:") && g_ascii_isdigit(error->message[2]));
    } else if (workload->node_count <= 20 && workload->app_count <= 20 &&
               workload->most_tasks <= 200) {
        play(workload);
    }
    return 0;
}
