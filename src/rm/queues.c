#include "rm/queues.h"

#include "os/log.h"
#include "queueconf/queueconf.h"
#include "rm/labels/keeper.h"

#include <string.h>

QueuePlan *queues_load(Conf *conf, GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    QueuePlan *plan = queueconf_load(conf, findings, error);
    for (size_t i = findings_count(conf_findings(conf)); i < findings_count(findings); i++) {
        const Finding *finding = findings_at(findings, i);
        if (finding->severity == FINDING_WARNING) {
            log_warn("%s", finding->text);
        }
    }
    return plan;
}

/* A plan's amounts are by place, so it means nothing to a cluster whose places differ. */
static bool check_same_types(const ResourceTypes *old, const ResourceTypes *new, GError **error)
{
    bool same = old->count == new->count;
    for (int i = 0; same && i < old->count; i++) {
        same = strcmp(old->type[i].name, new->type[i].name) == 0 &&
               strcmp(old->type[i].unit, new->type[i].unit) == 0;
    }
    return same || fail(error, ERROR_CONFIG, "a change to %s or to their units needs a restart",
                        setting_name(SETTING_RESOURCE_TYPES));
}

bool queues_replace(ResourceManager *rm, QueuePlan *plan, GError **error)
{
    g_autoptr(QueuePlan) owned = plan;
    const Conf *conf = queueconf_origin(plan).conf;
    Resource largest = conf_maximum_allocation(conf);
    if (!check_same_types(rm->types, conf_resource_types(conf), error) ||
        !label_keeper_check_plan(rm->labels, &plan->labels, error) ||
        !cluster_refresh(rm->cluster, g_steal_pointer(&owned), &largest,
                         cluster_config(rm->cluster)->max_priority, rm_event_time(rm), error)) {
        return false;
    }
    label_keeper_follow_plan(rm->labels);
    return true;
}
