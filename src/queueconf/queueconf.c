#include "queueconf/queueconf.h"

#include "queueconf/capacity/plan.h"
#include "queueconf/capacity/preemption.h"
#include "queueconf/fair/allocations.h"
#include "queueconf/fair/plan.h"

QueuePlan *queueconf_load(Conf *conf, Findings *findings, GError **error)
{
    g_autoptr(Findings) found = findings_new();
    findings_merge(found, conf_findings(conf));
    g_autoptr(QueuePlan) plan =
        conf_is_fair(conf) ? fair_plan_read(conf, found) : capacity_plan_read(conf, found);
    if (findings != NULL) {
        findings_merge(findings, found);
    }
    return findings_check(found, error) ? g_steal_pointer(&plan) : NULL;
}

PlanOrigin queueconf_origin(const QueuePlan *plan)
{
    if (plan->policy == POLICY_FAIR) {
        const Allocations *allocations = plan->source;
        return (PlanOrigin){allocations->conf, allocations->stamp, true};
    }
    Conf *conf = ((const Source *)plan->source)->conf;
    return (PlanOrigin){conf, conf_scheduler_stamp(conf), monitors_refresh_queues(conf)};
}

char *queueconf_stamp(const Conf *conf)
{
    return conf_is_fair(conf) ? allocations_stamp(conf) : conf_stamp_scheduler_file(conf);
}
