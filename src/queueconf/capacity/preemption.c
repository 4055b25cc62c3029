#include "queueconf/capacity/preemption.h"

#include "conf/spelling.h"

#include <string.h>

#define AUTO_REFRESH_CLASS MONITOR_PACKAGE "scheduler.capacity.QueueConfigurationAutoRefreshPolicy"

/* Weft does the work of the last two whether they are listed or not. */
static const char *const POLICIES[] = {
    PREEMPTION_POLICY_CLASS,
    AUTO_REFRESH_CLASS,
    MONITOR_PACKAGE "scheduler.capacity.QueueManagementDynamicEditPolicy",
    MONITOR_PACKAGE "scheduler.capacity.AutoCreatedQueueDeletionPolicy",
    NULL,
};

static bool runs(const Conf *conf, const char *policy)
{
    return conf_bool(conf, SETTING_MONITORS_ENABLED) &&
           g_strv_contains(conf_list(conf, SETTING_MONITOR_POLICIES), policy);
}

bool monitors_refresh_queues(const Conf *conf)
{
    return runs(conf, AUTO_REFRESH_CLASS);
}

static const char *class_name(const char *policy)
{
    const char *dot = strrchr(policy, '.');
    return dot != NULL ? dot + 1 : policy;
}

static const char *nearest_policy(const char *typed)
{
    Spelling spelling = {.typed = class_name(typed)};
    const char *nearest = NULL;
    for (const char *const *policy = POLICIES; *policy != NULL; policy++) {
        spelling_offer(&spelling, class_name(*policy));
        nearest = spelling.nearest == class_name(*policy) ? *policy : nearest;
    }
    return nearest;
}

/* Hadoop does not look at the list while the monitors are off, so such a file must still start. */
static void check_policies(const Pass *pass)
{
    const Conf *conf = pass->source->conf;
    Severity severity = conf_bool(conf, SETTING_MONITORS_ENABLED) ? FINDING_ERROR : FINDING_WARNING;
    for (const char *const *name = conf_list(conf, SETTING_MONITOR_POLICIES); *name != NULL;
         name++) {
        if (!g_strv_contains(POLICIES, *name)) {
            const char *nearest = nearest_policy(*name);
            reader_report(&pass->reader, severity, conf_property(conf, SETTING_MONITOR_POLICIES),
                          "%.200s is not a policy that Weft knows%s%s%s", *name,
                          nearest != NULL ? "; did you mean " : "", nearest != NULL ? nearest : "",
                          nearest != NULL ? "?" : "");
        }
    }
}

PreemptionPlan preemption_read_plan(const Pass *pass)
{
    const Conf *conf = pass->source->conf;
    check_policies(pass);
    return (PreemptionPlan){
        .enabled = runs(conf, PREEMPTION_POLICY_CLASS),
        .observe_only = conf_bool(conf, SETTING_PREEMPTION_OBSERVE_ONLY),
        .interval_ms = conf_int(conf, SETTING_PREEMPTION_INTERVAL_MS),
        .grace_ms = conf_int(conf, SETTING_PREEMPTION_GRACE_MS),
        .round_fraction = conf_real(conf, SETTING_PREEMPTION_PER_ROUND),
        .dead_zone = conf_real(conf, SETTING_PREEMPTION_DEAD_ZONE),
        .termination_factor = conf_real(conf, SETTING_PREEMPTION_DAMPING),
        .conservative_drf = conf_bool(conf, SETTING_PREEMPTION_CONSERVATIVE),
        .for_large_containers = conf_bool(conf, SETTING_PREEMPTION_FOR_RESERVED) ||
                                conf_bool(conf, SETTING_PREEMPTION_RESERVED_BALANCE),
        .balances = conf_bool(conf, SETTING_PREEMPTION_BALANCES),
        .balance_grace_ms = conf_int(conf, SETTING_PREEMPTION_BALANCE_GRACE_MS),
        .by_queue_priority = conf_bool(conf, SETTING_PREEMPTION_BY_PRIORITY),
        .queue_priority_delay_ms = conf_int(conf, SETTING_PREEMPTION_PRIORITY_DELAY_MS),
        .within_queues = conf_bool(conf, SETTING_INTRA_QUEUE_PREEMPTION),
        .priority_first = strcmp(conf_text(conf, SETTING_PREEMPTION_ORDER), "priority_first") == 0,
        .intra_conservative_drf = conf_bool(conf, SETTING_PREEMPTION_INTRA_CONSERVATIVE),
        .intra_threshold = conf_real(conf, SETTING_PREEMPTION_THRESHOLD),
        .intra_fraction = conf_real(conf, SETTING_PREEMPTION_QUEUE_LIMIT),
    };
}

/* Why a queue's switch for one kind of preemption does nothing, or NULL. */
static char *why_idle(const Conf *conf, Setting cluster_switch)
{
    Setting off =
        conf_bool(conf, SETTING_MONITORS_ENABLED) ? cluster_switch : SETTING_MONITORS_ENABLED;
    if (!conf_bool(conf, off)) {
        return g_strconcat(setting_name(off), " is true", NULL);
    }
    if (!runs(conf, PREEMPTION_POLICY_CLASS)) {
        return g_strconcat(setting_name(SETTING_MONITOR_POLICIES), " lists ",
                           class_name(PREEMPTION_POLICY_CLASS), NULL);
    }
    return NULL;
}

/* The setting that decides it is the cluster's switch, or else the nearest queue's. */
static Protection read_opt_out(const Draft *draft, Setting cluster_switch, QueueSetting setting,
                               Protection inherited)
{
    const Conf *conf = draft->pass->source->conf;
    Reading own = draft_read(draft, setting);
    g_autofree char *condition = own.property != NULL ? why_idle(conf, cluster_switch) : NULL;
    if (condition != NULL) {
        draft_report(draft, FINDING_WARNING, own.property, "has no effect until %s", condition);
    }
    if (!conf_bool(conf, cluster_switch)) {
        return (Protection){true, setting_name(cluster_switch)};
    }
    return own.property != NULL ? (Protection){own.value.flag, own.property->name} : inherited;
}

void preemption_read_protection(const Draft *draft)
{
    QueueSpec *spec = draft->spec;
    const QueueSpec *above = draft->parent != NULL ? draft->parent : &(QueueSpec){0};
    Protection between =
        read_opt_out(draft, SETTING_MONITORS_ENABLED, QUEUE_SETTING_NO_PREEMPTION,
                     (Protection){above->preemption_disabled, above->protection_setting});
    Protection within =
        read_opt_out(draft, SETTING_INTRA_QUEUE_PREEMPTION, QUEUE_SETTING_NO_INTRA_QUEUE_PREEMPTION,
                     (Protection){above->intra_queue_opt_out, above->intra_queue_opt_out_setting});
    spec->preemption_disabled = between.is_protected;
    spec->protection_setting = g_strdup(between.setting);
    spec->intra_queue_opt_out = within.is_protected;
    spec->intra_queue_opt_out_setting = g_strdup(within.setting);
}
