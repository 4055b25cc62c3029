/* What a simulation reports. Times are in milliseconds from its start. It owns all its parts. */
#pragma once

#include "core/arena.h"
#include "core/resource_types.h"
#include "sched/wait.h"

enum {
    OUTCOME_MAX_POINTS = 256, /* of a series */
    OUTCOME_MAX_STUCK = 20,   /* applications whose waits are put into words */
    NOT_REACHED = -1,         /* for a time */
};

/* From the ask for a container until its grant. */
typedef struct {
    int64_t count;
    double mean_ms;
    int64_t p50_ms; /* the percentiles are at most 2% too high */
    int64_t p90_ms;
    int64_t p99_ms;
    int64_t longest_ms;
} WaitSummary;

typedef struct {
    int64_t containers; /* masters too */
    int64_t masters;
    /* What they held, times how long they had run. */
    double memory_mb_seconds;
    double vcore_seconds;
} LostWork;

/* Of one leaf queue, or of all together. */
typedef struct {
    int apps; /* that were accepted */
    int apps_finished;
    double mean_app_ms; /* from submission to finish, of those that finished */
    WaitSummary waits;  /* of all granted containers, masters too */
    WaitSummary master_waits;
    /* Containers times the seconds that they waited, granted in the end or not, by reason. */
    double wait_seconds[WAIT_KIND_COUNT];
    LostWork preempted;
    LostWork lost_with_nodes;
} Figures;

/*
 * A series has Outcome.point_count values. Each is the mean over Outcome.step_ms, and the last over
 * what is left. A fraction of a partition is the largest in any resource type that counts.
 */

typedef struct {
    const char *partition; /* "" for the default one */
    double mean;           /* the fraction of the partition that the queue held */
    const double *series;
} ShareOutcome;

typedef struct {
    const char *path;
    Figures figures;
    const ShareOutcome *shares; /* for the partitions in which it ran anything, in their order */
    size_t share_count;
    const double *waiting; /* a series: containers that are asked for and not granted */
} QueueOutcome;

typedef struct {
    const char *name; /* "" for the default one */
    int node_count;   /* of all that were ever in it, as is the next */
    Resource capacity;
    double utilisation; /* the fraction that was in use, over the whole run */
    double utilisation_by_type[RESOURCE_MAX_TYPES];
    const double *series;
} PartitionOutcome;

typedef enum {
    FATE_UNFINISHED, /* it still waited or ran when the simulation ended */
    FATE_FINISHED,
    FATE_REJECTED, /* at its submission */
    FATE_FAILED,   /* later: an ask was refused, its attempts ran out or its lifetime did */
} Fate;

typedef struct {
    const char *name;
    const char *user;
    const char *queue; /* the full path; for one that was rejected, the name that it gave */
    Fate fate;
    /* Why it was rejected or failed, or, for the first OUTCOME_MAX_STUCK that are unfinished, why
     * it waits. Otherwise NULL. It may have several lines. */
    const char *cause;
    int64_t submitted_ms;
    int64_t started_ms;    /* when its first master was granted; this and the next two may be */
    int64_t first_task_ms; /* NOT_REACHED */
    int64_t ended_ms;
    int start_rank;     /* from 1, in the order in which applications started; 0 if it never did */
    int64_t containers; /* that it was granted */
    int64_t preempted;
} AppOutcome;

typedef enum {
    ENDING_COMPLETE,  /* every application has ended, in whatever way */
    ENDING_STUCK,     /* some wait for what will never come */
    ENDING_THRASHING, /* containers are preempted again and again, and no task finishes */
    ENDING_CUT_SHORT, /* at SimOptions.until_ms */
} Ending;

typedef struct {
    const char *policy; /* "capacity" or "fair" */
    uint64_t seed;
    ResourceTypes types; /* the configuration's */
    Ending ending;
    int64_t duration_ms;
    int64_t step_ms;
    size_t point_count;

    Figures total;
    const QueueOutcome *queues; /* the leaves that had an application, by path */
    size_t queue_count;
    const PartitionOutcome *partitions; /* that had a node, by name */
    size_t partition_count;
    const AppOutcome *apps; /* in the order of submission */
    size_t app_count;

    Arena *arena;
} Outcome;

void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* Names for programs to match on, such as "rejected" and "cut-short". */
const char *fate_name(Fate fate);
const char *ending_name(Ending ending);
