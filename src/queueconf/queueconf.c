#include "queueconf/queueconf.h"

#include "queueconf/capacity/capacity.h"
#include "queueconf/capacity/preemption.h"
#include "queueconf/fair/allocations.h"
#include "queueconf/fair/fair.h"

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

ClusterConfig queueconf_cluster_config(const Conf *conf)
{
    int64_t heartbeat_ms = conf_int(conf, SETTING_HEARTBEAT_INTERVAL_MS);
    int64_t node_expiry_ms = conf_int(conf, SETTING_NM_EXPIRY_MS);
    int64_t beats = MIN(conf_int(conf, SETTING_SKIP_NODE_MULTIPLIER), LONG_CEILING / heartbeat_ms);
    bool masters_avoid = conf_bool(conf, SETTING_AM_BLACKLISTING);
    return (ClusterConfig){
        .types = *conf_resource_types(conf),
        .smallest_container = conf_minimum_allocation(conf),
        .largest_container = conf_maximum_allocation(conf),
        .settle_ms = conf_int(conf, SETTING_SETTLE_MS),
        .heartbeat_ms = heartbeat_ms,
        .node_silence_ms = beats * heartbeat_ms,
        .node_expiry_ms = node_expiry_ms,
        .master_expiry_ms = conf_int(conf, SETTING_AM_EXPIRY_MS),
        .container_expiry_ms = conf_int(conf, SETTING_ALLOCATION_EXPIRY_MS),
        .sends_increases = conf_bool(conf, SETTING_AUTO_UPDATE_CONTAINERS),
        .drain_waits_for_apps = true,
        .port_in_node_name = conf_bool(conf, SETTING_PORT_IN_NODE_NAME),
        .max_priority = (int32_t)conf_int(conf, SETTING_MAX_APP_PRIORITY),
        .master_avoidance_limit =
            masters_avoid ? conf_real(conf, SETTING_AM_BLACKLISTING_THRESHOLD) : 0,
        .max_ended_apps = (int)conf_int(conf, SETTING_MAX_COMPLETED_APPS),
    };
}
