/* The applications' life cycle: retries, ends and the history. */
#pragma once

#include "core/exit_status.h"
#include "sched/cluster/state.h"

void apps_init(Cluster *cluster);
void apps_clear(Cluster *cluster);

/* Takes over a new application, which is ACCEPTED. */
void apps_add(Cluster *cluster, App *app);

/* For an event that does not end the application. */
void apps_step(Cluster *cluster, App *app, AppEvent event);

/* Fails an application that has no attempt. */
void apps_reject(Cluster *cluster, App *app, const char *diagnostics);

/* Kills the application at app->expires. */
void apps_watch_lifetime(Cluster *cluster, App *app);

/* Ends a live container, and if it is a master's, the attempt as well. */
void apps_lose_container(Cluster *cluster, Container *container, int32_t exit_status,
                         const char *diagnostics);

/* Ends a live attempt, and then retries, fails or finishes its application. `why` is a sentence
 * about the attempt, and is not used if the master had unregistered. */
void apps_lose_master(Cluster *cluster, Attempt *attempt, const char *why);

bool apps_history_is_full(const Cluster *cluster);

/* Forgets the ended applications that are beyond the limit. */
void apps_trim_history(Cluster *cluster);
