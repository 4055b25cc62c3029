/*
 * Taking over from an earlier ResourceManager. Applications come back from its records, and their
 * containers from what nodes list when they first register.
 */
#pragma once

#include "sched/cluster.h"

/* The times are 0 where they are not known, and the strings may be NULL. */
typedef struct {
    int32_t number;
    AttemptState state; /* how it ended, or else LAUNCHED */
    int64_t started;
    int64_t finished;
    const char *diagnostics;
    const char *tracking_url;
    AppResult result; /* of one that has FINISHED */

    /* Where its master was started. The host is NULL if it was not, or is unmanaged. */
    const char *master_host;
    int master_port;
    int master_http_port;
    ContainerId master_id;
    int32_t master_exit_status;

    double used_seconds[RESOURCE_MAX_TYPES];
    double preempted_seconds[RESOURCE_FIRST_CUSTOM];
} PastAttempt;

typedef struct {
    AppState state; /* how it ended, or else ACCEPTED */
    int64_t submitted;
    int64_t launched;
    int64_t finished;
    int64_t expires; /* or TIME_NEVER */
    const char *diagnostics;
    const PastAttempt *attempts; /* in the order of their numbers, which may have gaps */
    size_t attempt_count;
} PastApp;

/*
 * The first event of such a cluster. New containers get `epoch` in their ids. Unless `keeps_work`,
 * none of the old ones is adopted. From here on nothing is granted.
 */
void cluster_begin_recovery(Cluster *cluster, int64_t epoch, bool keeps_work, int64_t now);

/*
 * Takes back an application that has not ended; they come oldest first. It passes no gate and no
 * limit. If its queue or its waiting master's label has gone it is killed, and with
 * submission->rejection it fails.
 */
App *cluster_recover_app(Cluster *cluster, const Submission *submission, const PastApp *past,
                         int64_t now);

/* Takes back one that has ended, at any time; they come newest first. The listener is not told. */
App *cluster_remember_app(Cluster *cluster, const Submission *submission, const PastApp *past,
                          int64_t now);

/*
 * Follows the last cluster_recover_app(). Until the nodes are back it is not known who holds what,
 * so granting resumes only with cluster_nodes_are_back(), or ClusterConfig.settle_ms after the
 * start; but at once if no container can be running.
 */
void cluster_await_nodes(Cluster *cluster, int64_t now);
void cluster_nodes_are_back(Cluster *cluster, int64_t now);

bool cluster_is_recovering(const Cluster *cluster);
