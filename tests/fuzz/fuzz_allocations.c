/*
 * Any allocation file is refused with a reason, or gives queues in which an application is placed.
 */
#include "fuzz.h"
#include "queueconf/placement.h"
#include "queueconf/queueconf.h"
#include "sched/report.h"

#include <sys/mman.h>
#include <unistd.h>

static void exercise(const Conf *conf, QueuePlan *plan)
{
    const ClusterConfig config = queueconf_cluster_config(conf);
    g_autoptr(Cluster) cluster = cluster_new(&config, plan, &(ClusterListener){0}, 1);
    const NodeRegistration node = {.host = "host",
                                   .rack = "/rack",
                                   .version = "",
                                   .capacity = resource_of(65536, 16),
                                   .status.healthy = true};
    cluster_register_node(cluster, &node, 1, NULL);
    const Applicant applicant = {"ann", (const char *[]){"staff", "b", NULL}, "job", NULL};
    g_autofree char *queue = placement_choose_queue(cluster, &applicant, NULL);
    if (queue != NULL) {
        const Submission submission = {
            .id = {1, 1}, .user = "ann", .queue.name = queue, .max_attempts = 1};
        cluster_submit(cluster, &submission, 1, NULL);
    }
    g_autoptr(GError) error = NULL;
    cluster_audit(cluster, &error);
    g_assert_no_error(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int file;
    static Conf *conf;
    if (conf == NULL) {
        file = memfd_create("allocations", MFD_CLOEXEC);
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
        const char *pairs[] = {setting_name(SETTING_SCHEDULER_CLASS), FAIR_CLASS,
                               setting_name(SETTING_FAIR_FILE), path, NULL};
        conf = conf_from_pairs(pairs, ROLE_RESOURCEMANAGER, NULL);
    }
    g_assert_true(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    g_autoptr(GError) error = NULL;
    QueuePlan *plan = queueconf_load(conf, NULL, &error);
    g_assert_true((plan == NULL) == (error != NULL));
    if (plan != NULL) {
        exercise(conf, plan);
    }
    return 0;
}
