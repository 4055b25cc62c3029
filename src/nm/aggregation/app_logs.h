/*
 * The uploads of one application's logs: now and then while it runs, if it asks for that, and a
 * last one after its end. That is tried until yarn.nodemanager.log.retain-seconds have passed.
 * Either way the registry is then told to remove the logs.
 *
 * Without aggregation an application has no AppLogs. Each function but app_logs_finish() then
 * takes NULL.
 */
#pragma once

#include "nm/registry.h"

#define KEPT_LOGS "logs"
#define KEPT_UNWANTED_LOGS "unwanted-logs"

AppLogs *app_logs_new(NmApp *app);

/* Kills an upload that is under way. What is stored stays. */
void app_logs_free(AppLogs *logs);

/* A container is about to start. The first tells what the application wants. */
void app_logs_add_container(AppLogs *logs, const ContainerClaims *claims, const LaunchPlan *plan);

/* It may be told twice of one container, by two runs of the daemon. */
void app_logs_container_done(AppLogs *logs, const NmContainer *container);

/* The application is over, and so are its containers. */
void app_logs_finish(AppLogs *logs);

/* Whether the last upload is yet to succeed, or to be given up. */
bool app_logs_are_due(const AppLogs *logs);

/* Removes what is stored. */
void app_logs_forget(AppLogs *logs);

/* For recovery.c, before any container is restored. False if the record is of no use. */
bool app_logs_restore(AppLogs *logs, const Pb__KeptLogs *kept);
bool app_logs_restore_unwanted(AppLogs *logs, ContainerId id);
