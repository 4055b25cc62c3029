/*
 * Plan first, kill second. In rounds, the planner makes evictions for the asks that have a right to
 * room. It works in slices, between which any event may come, so it remembers only names and ids.
 */
#pragma once

#include "sched/preempt/search.h"

typedef struct Round Round;

typedef struct {
    Engine *engine;
    Round *round;    /* NULL between rounds */
    uint64_t rounds; /* numbers them, with a gap after a time in which none was wanted */
    int64_t next_round;
    int64_t next_slice;
    GPtrArray *observed; /* of EvictionReport: what the last round would have done */
} Planner;

void planner_init(Planner *planner, Engine *engine);
void planner_clear(Planner *planner);

/* The settings have changed. Evictions stand, so that frequent refreshes cannot put them off for
 * ever, unless preemption has stopped or a victim is now protected. */
void planner_restart(Planner *planner);

/* When planner_work() is next needed, or TIME_NEVER. */
int64_t planner_next_slice(const Planner *planner);

/* Does a few milliseconds of work, if any is due. */
void planner_work(Planner *planner);

/* The caller releases it with eviction_report_unref(). */
EvictionReport *planner_report(const Eviction *eviction);

/* Whether room is what the ask lacks in this partition, so that victims could help it. */
bool planner_lacks_room(const Bid *bid);
