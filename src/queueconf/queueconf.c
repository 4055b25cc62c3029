#include "queueconf/queueconf.h"

#include "queueconf/capacity/plan.h"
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
