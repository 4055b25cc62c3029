#include "queueconf/placement.h"

#include "queueconf/capacity/capacity.h"
#include "queueconf/fair/fair.h"
#include "sched/report.h"

char *placement_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error)
{
    return cluster_plan(cluster)->policy == POLICY_FAIR
               ? fair_choose_queue(cluster, applicant, error)
               : capacity_choose_queue(cluster, applicant, error);
}

bool placement_workflow_priority(const QueuePlan *plan, const Queue *queue, const char *const *tags,
                                 int32_t *priority)
{
    return plan->policy == POLICY_CAPACITY &&
           capacity_workflow_priority(plan, queue, tags, priority);
}

const char *placement_master_label(const Conf *conf, const char *own, const char *of_app)
{
    if (own != NULL && *own != '\0') {
        return own;
    }
    const char *by_default = conf_text(conf, SETTING_MASTER_DEFAULT_LABEL);
    return *by_default != '\0' ? by_default : of_app;
}
