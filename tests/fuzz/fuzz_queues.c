/*
 * Lines of NAME=VALUE, in which "~" stands for CAPACITY_PREFIX, are either refused with a reason,
 * or make a plan with which the engine can place an application and keep its audit true. This
 * reaches every kind of value, the capacity notations, both forms of mapping rule and the
 * templates.
 */
#include "fuzz.h"
#include "queueconf/placement.h"
#include "queueconf/queueconf.h"
#include "sched/report.h"

#include <string.h>

static Conf *conf_of(char *text, GError **error)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    while (text != NULL) {
        char *value = strsep(&text, "\n");
        const char *name = strsep(&value, "=");
        if (value != NULL && !g_str_has_suffix(name, "-file")) {
            g_ptr_array_add(pairs, *name == '~' ? g_strconcat(CAPACITY_PREFIX, name + 1, NULL)
                                                : g_strdup(name));
            g_ptr_array_add(pairs, g_strdup(value));
        }
    }
    g_ptr_array_add(pairs, NULL);
    return conf_from_pairs((const char *const *)pairs->pdata, ROLE_DAEMONS, error);
}

static void submit(Cluster *cluster)
{
    const Applicant applicant = {"ann", (const char *[]){"staff", "b", NULL}, "job", NULL};
    g_autofree char *queue = placement_choose_queue(cluster, &applicant, NULL);
    const AskLine master = {.place = "*", .size = resource_of(1024, 1), .relax_locality = true};
    const Submission submission = {
        .id = {1, 1},
        .user = applicant.user,
        .queue.name = queue,
        .master = &master,
        .master_lines = 1,
        .max_attempts = 1,
    };
    if (queue != NULL) {
        cluster_submit(cluster, &submission, 1, NULL);
    }
}

static void exercise(const Conf *conf, QueuePlan *plan)
{
    const ClusterConfig config = queueconf_cluster_config(conf);
    g_autoptr(Cluster) cluster = cluster_new(&config, plan, &(ClusterListener){0}, 1);
    const NodeRegistration node = {.host = "host",
                                   .rack = "/rack",
                                   .version = "",
                                   .capacity = resource_of(65536, 16),
                                   .status.healthy = true};
    cluster_node_heartbeat(cluster, cluster_register_node(cluster, &node, 1, NULL), &node.status,
                           1);
    submit(cluster);
    g_autoptr(GError) error = NULL;
    cluster_audit(cluster, &error);
    g_assert_no_error(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Conf) conf = conf_of(text, &error);
    QueuePlan *plan = conf != NULL ? queueconf_load(conf, NULL, &error) : NULL;
    g_assert_true((plan == NULL) == (error != NULL));
    if (plan != NULL) {
        exercise(conf, plan);
    }
    return 0;
}
