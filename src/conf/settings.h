/*
 * The settings table. Each setting is one row in a file of settings/:
 *
 *     SETTING(ID, "name", TYPE, "default", "One line of help.", .min = 1, .refresh = true)
 *
 * which makes the constant SETTING_ID. What follows the help is any of SettingRow's other fields.
 */
#pragma once

#include "conf/value.h"

/* The start of the Capacity Scheduler's names. */
#define CAPACITY_PREFIX "yarn.scheduler.capacity."

/* A setting that begins so gives the variable named by the rest to every container. */
#define NODE_VARIABLE_PREFIX "yarn.nodemanager.admin-env."

/* Followed by the name of an auxiliary service, and ".class" or the like. */
#define SERVICE_PREFIX "yarn.nodemanager.aux-services."

/* A setting that begins so merges the labels that it lists into one, named by the rest. */
#define LABEL_MERGE_PREFIX "weft.node-labels.merge."

/* Each is followed by a user's name, and ".users", ".groups" or ".hosts". The second wins. */
#define PROXY_USER_PREFIX "hadoop.proxyuser."
#define RM_PROXY_USER_PREFIX "yarn.resourcemanager.proxyuser."

/* It is followed by the name of a health script, and ".path" or the like. */
#define HEALTH_PREFIX "yarn.nodemanager.health-checker."

/* A format's name comes between these two, and "-suffix" may follow. */
#define LOG_FORMAT_PREFIX "yarn.log-aggregation."
#define LOG_FORMAT_DIRECTORY ".remote-app-log-dir"

#define FAIR_PREFIX "yarn.scheduler.fair."
#define FAIR_MASTER_PREEMPTION_PREFIX FAIR_PREFIX "am.preemption." /* and then a queue's path */

#define CAPACITY_CLASS \
    "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler"
#define FAIR_CLASS "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"

#define NM_UTIL_PACKAGE "org.apache.hadoop.yarn.server.nodemanager.util."
#define CGROUPS_HANDLER_CLASS NM_UTIL_PACKAGE "CgroupsLCEResourcesHandler"

#define DEFAULT_EXECUTOR_CLASS "org.apache.hadoop.yarn.server.nodemanager.DefaultContainerExecutor"
#define LINUX_EXECUTOR_CLASS "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor"

#define STORE_PACKAGE "org.apache.hadoop.yarn.server.resourcemanager.recovery."

#define LOG_POLICY_PACKAGE \
    "org.apache.hadoop.yarn.server.nodemanager.containermanager.logaggregation."

#define MONITOR_PACKAGE "org.apache.hadoop.yarn.server.resourcemanager."
#define PREEMPTION_POLICY_CLASS \
    MONITOR_PACKAGE "monitor.capacity.ProportionalCapacityPreemptionPolicy"

typedef enum {
#define SETTING(id, ...) SETTING_##id,
#include "conf/settings/aggregated.def"
#include "conf/settings/common.def"
#include "conf/settings/fair.def"
#include "conf/settings/filesystem.def"
#include "conf/settings/ha.def"
#include "conf/settings/health.def"
#include "conf/settings/isolation.def"
#include "conf/settings/kerberos.def"
#include "conf/settings/labels.def"
#include "conf/settings/log_upload.def"
#include "conf/settings/monitoring.def"
#include "conf/settings/nodemanager.def"
#include "conf/settings/proxy.def"
#include "conf/settings/resourcemanager.def"
#include "conf/settings/rpc.def"
#include "conf/settings/scheduler.def"
#include "conf/settings/services.def"
#include "conf/settings/store.def"
#include "conf/settings/tokens.def"
#include "conf/settings/users.def"
#include "conf/settings/web.def"
#undef SETTING
    SETTING_COUNT,
} Setting;

const SettingRow *setting_row(Setting setting);

/* The name in the files, for a message. */
const char *setting_name(Setting setting);

/* The present name of a setting that is called `name`, which may be an old name. */
const char *setting_current_name(const char *name);

/* The row that has this name now, or NULL. */
const SettingRow *setting_find(const char *name);
