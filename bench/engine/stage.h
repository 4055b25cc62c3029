/* A large cluster in memory, for timing the scheduler alone. Its nodes and masters never expire. */
#pragma once

#include "sched/report.h"

enum {
    STAGE_NODES = 10000,
    STAGE_SLOTS = 50, /* containers of the smallest size on each node */
    STAGE_SLOT_MB = 1024,
};

typedef struct {
    Cluster *cluster;
    Arena *arena;
    int64_t now;
    int32_t apps;
} Stage;

/*
 * Equal leaves root.q0, root.q1 and so on, with a part in each of the NULL-terminated partitions.
 */
QueuePlan *stage_plan(PolicyKind policy, int leaves, const char *const *partitions);

void stage_init(Stage *stage, QueuePlan *plan);
void stage_clear(Stage *stage);

void stage_add_node(Stage *stage, int number, const char *const *labels);

/* An unmanaged application whose master has registered. */
App *stage_add_app(Stage *stage, int leaf);

/* The news holds until the next call. */
MasterNews stage_call(Stage *stage, const App *app, const MasterCall *call);
MasterNews stage_ask(Stage *stage, const App *app, int32_t count, int slots, const char *label);

/* The processor time that this thread has used, so that a busy machine does not count. */
double stage_cpu_us(void);

/* The benchmarks. Each prints a Markdown table. */
void bench_labels(void);
void bench_preemption(void);
void bench_scale(void);
void bench_simulation(void);
