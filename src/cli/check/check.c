#include "cli/check/check.h"

#include "auth/groups.h"
#include "cli/check/ha.h"
#include "cli/check/labels.h"
#include "cli/check/web.h"
#include "conf/exposure.h"
#include "nm/cgroups/hierarchy.h"
#include "nm/gpus/devices.h"
#include "nm/labels.h"
#include "nm/launcher/launcher.h"
#include "nm/recovery.h"
#include "nm/services/catalog.h"
#include "queueconf/queueconf.h"
#include "rm/host_list.h"
#include "rm/labels/directory.h"
#include "rm/node_sizes.h"
#include "rpc/policy.h"
#include "store/store.h"

static void check_static_groups(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    if (!groups_check_overrides(conf_text(conf, SETTING_STATIC_GROUPS), &error)) {
        findings_add(findings, FINDING_ERROR, conf_property(conf, SETTING_STATIC_GROUPS)->origin,
                     "%s", error->message);
    }
}

static void check_group_mapping(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    if (!groups_check_mapping(conf, &error)) {
        conf_report(conf, SETTING_GROUP_MAPPING, findings, FINDING_ERROR, "%s", error->message);
    }
}

static void check_label_provider(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    if (!label_source_check(conf, &error)) {
        findings_add(findings, FINDING_ERROR,
                     conf_property(conf, SETTING_NM_LABELS_PROVIDER)->origin, "%s", error->message);
    }
}

static void check_node_recovery(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    if (!recovery_check_address(conf, &error)) {
        conf_report(conf, SETTING_NM_RECOVERY, findings, FINDING_ERROR, "%s", error->message);
    }
}

static void check_isolation(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    Setting culprit = SETTING_NM_CGROUP_HIERARCHY;
    if (!hierarchy_check(conf, &error) || !gpus_check(conf, &culprit, &error)) {
        conf_report(conf, culprit, findings, FINDING_ERROR, "%s", error->message);
    }
}

/* A missing file is no error, since this may not be the ResourceManager's machine. */
static void check_host_file(const Conf *conf, Setting setting, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HostList) list = host_list_load(conf_text(conf, setting), &error);
    if (list == NULL) {
        findings_add(
            findings, error_code(error) == ERROR_NOT_FOUND ? FINDING_WARNING : FINDING_ERROR,
            conf_property(conf, setting)->origin, "%s: %s", setting_name(setting), error->message);
    }
}

QueuePlan *check_configuration(Conf *conf, Role roles, Findings *findings)
{
    findings_merge(findings, conf_findings(conf));
    exposure_check(conf, roles, findings);
    check_static_groups(conf, findings);
    check_group_mapping(conf, findings);
    rpc_security_check(conf, roles, findings);
    if (conf_bool(conf, SETTING_AUTHORIZATION)) {
        service_policy_free(service_policy_examine(conf, roles, findings));
    }
    check_web(conf, roles, findings);
    if (roles & ROLE_NODEMANAGER) {
        check_label_provider(conf, findings);
        check_node_recovery(conf, findings);
        catalog_check(conf, findings);
        launcher_check(conf, findings);
        check_isolation(conf, findings);
    }
    if (!(roles & ROLE_RESOURCEMANAGER)) {
        return NULL;
    }
    check_ha(conf, roles, findings);
    node_sizes_free(node_sizes_examine(conf, findings));
    check_host_file(conf, SETTING_NODES_INCLUDE_PATH, findings);
    check_host_file(conf, SETTING_NODES_EXCLUDE_PATH, findings);
    store_check(conf, findings);
    label_directory_check(conf, findings);
    QueuePlan *plan = queueconf_load(conf, findings, NULL);
    if (plan != NULL) {
        check_labels(conf, plan, findings);
    }
    return plan;
}
