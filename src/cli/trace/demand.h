/*
 * What an application asked for, worked out from what was seen of it. A container counts from its
 * ask and not from its start, or the cluster's waits would become a part of the workload.
 */
#pragma once

#include "cli/trace/recording.h"

typedef enum {
    BASIS_SEEN,      /* it was watched as it ran */
    BASIS_WAITING,   /* it still waited at the end, and is given the mean time of those seen */
    BASIS_ESTIMATED, /* it stands for resource-seconds that no container was seen to hold */
} Basis;

/* Tasks that are alike. */
typedef struct {
    Basis basis;
    int64_t count;
    SeenSize size; /* its text is NULL if it is estimated */
    int32_t priority;
    const char *label; /* or NULL */
    int64_t duration_ms;
    bool begins_stage;
    int64_t delay_ms; /* from the start of its stage */

    int64_t asked;
    int64_t last_seen;
    int64_t ended;
} Tasks;

typedef struct {
    SeenSize master;  /* as the size of Tasks; zeroed if it is unmanaged */
    int64_t lasts_ms; /* 0 if the master ends with its tasks */
    GArray *tasks;    /* of Tasks, in the order asked */
} Demand;

/* NULL if it never started, or if the caller may not view what it held. */
Demand *demand_of(const Recording *recording, const SeenApp *app);
void demand_free(Demand *demand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Demand, demand_free)
