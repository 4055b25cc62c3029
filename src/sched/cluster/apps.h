/* The applications' life cycle: retries, ends and the history. */
#pragma once

#include "core/exit_status.h"
#include "sched/cluster/asks.h"

void apps_init(Cluster *cluster);
void apps_clear(Cluster *cluster);

/* One that is ACCEPTED, and in no cluster or queue yet. */
App *apps_new(const Submission *submission, int64_t now);

/* Takes over a new application; or one that ended before any that is in the history. */
void apps_add(Cluster *cluster, App *app);
void apps_add_ended(Cluster *cluster, App *app);

/* Puts it in its queue. The caller still has to release the master's route. */
void apps_join(Cluster *cluster, App *app, const Submission *submission, Queue *queue,
               const MasterAsk *master);

/* For an event that does not end the application. */
void apps_step(Cluster *cluster, App *app, AppEvent event);

/* Its last attempt, if it had one, must be closed. */
void apps_end(Cluster *cluster, App *app, AppEvent event, const char *diagnostics);

/* Its last attempt has failed and is closed: starts the next, or fails the application. */
void apps_follow_failure(Cluster *cluster, Attempt *attempt);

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
