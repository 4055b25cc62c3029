/* What /metrics and /jmx both read. */
#pragma once

#include "monitoring/rpc_ports.h"
#include "rm/context.h"

/* Those that are open. Returns how many. */
size_t rm_list_rpc_ports(const RmDaemon *daemon, RpcPort ports[PORT_WEB]);

/* A queue in a partition, by names that can be kept from one slice of a reply to the next. */
typedef struct {
    const char *queue;
    const char *partition;
} ShareName;

/*
 * Of ShareName, with its texts in `arena`: each queue in the default partition and in any other
 * that concerns it, level by level from the root. It stops at `limit`, and says whether that left
 * any out.
 */
GArray *shares_list(Cluster *cluster, size_t limit, Arena *arena, bool *is_cut);

/* NULL if the queue or the partition has gone. Otherwise sets *partition to the latter's index. */
const Share *shares_find(Cluster *cluster, ShareName name, int *partition);

/* From counts by state, as clients are told: a FINISHING application is RUNNING. */
static inline int64_t apps_counted_as(const int64_t counts[APP_STATE_COUNT], AppState state)
{
    return counts[state] + (state == APP_RUNNING ? counts[APP_FINISHING] : 0);
}
