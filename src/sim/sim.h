/*
 * Plays a workload through the ResourceManager's scheduler in virtual time. See docs/simulator.md.
 *
 *   workload, outcome          what goes in, and what comes out
 *   typed, words, quantities   the reader of the workload that a person types
 *   sls                        the reader of Hadoop's traces
 *   player                     the play itself: player.h has a map of it
 *   books, gauge, spread       the figures, as they add up
 */
#pragma once

#include "conf/conf.h"
#include "sim/outcome.h"
#include "sim/workload.h"

typedef struct {
    int64_t now_ms;
    int apps_ended;
    int app_count;
    int64_t containers; /* granted so far */
} SimProgress;

typedef struct {
    uint64_t seed;    /* what is drawn depends on it and on the workload, and on nothing else */
    int64_t until_ms; /* 0 to play to the end */
    bool audits;      /* runs the scheduler's audit at every moment, which is slow */
    /* Called every few thousand events. It may be NULL. */
    void (*progress)(void *context, const SimProgress *progress);
    void *context;
} SimOptions;

/* Reads the queues of `conf`, and BLOCKS. Fails for a configuration that a ResourceManager would
 * refuse, and for nodes that it would. A workload that cannot finish is an outcome. */
Outcome *sim_run(Conf *conf, const Workload *workload, const SimOptions *options, GError **error);
