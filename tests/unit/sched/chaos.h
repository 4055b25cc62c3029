/* Seeded random queue trees, and random events on them. */
#pragma once

#include "sched/rig.h"

enum {
    CHAOS_GRACE_MS = 1000 /* of preemption, at least */
};

typedef struct ChaosPolicy ChaosPolicy;

typedef struct {
    GRand *random;
    const ChaosPolicy *policy;
    bool has_labels;
    bool preempts;
    Rig *rig;
} Chaos;

/* Runs `story` on a new cluster for each seed: under both policies, with labels and preemption
 * and without. WEFT_SEEDS sets how many, from WEFT_FIRST_SEED on, and WEFT_SEED picks one. */
void chaos_run(void (*story)(Chaos *chaos));

/* The same, with preemption on in each. */
void chaos_run_preempting(void (*story)(Chaos *chaos));

/* As chaos_run(), with more settings, and another number of seeds unless WEFT_SEEDS is set. */
void chaos_run_with(void (*story)(Chaos *chaos), const char *settings, guint32 usual_count);

/* From 0 to `bound` - 1. */
int chaos_below(Chaos *chaos, int bound);

Resource chaos_any_capacity(Chaos *chaos);
AppOptions chaos_any_app(Chaos *chaos);

/* An index for chaos_expression(). */
int chaos_any_expression(Chaos *chaos);

/* Kills, fails, moves or reorders the application. The caller audits. */
void chaos_call_as_client(Chaos *chaos, App *app);

/* One event of a node, a master, a client or an operator. */
void chaos_step(Chaos *chaos);

/* The same, but more often an ask or a submission, so that applications come to contend. */
void chaos_crowd(Chaos *chaos);

/* Settings that give the queues new shares and limits. Some are not valid. */
char *chaos_new_limits(Chaos *chaos);

/* Settings under which every queue can run an application to its end. */
char *chaos_no_limits(Chaos *chaos);

/* Settings that lift the limit which `setting` sets, or NULL if no one setting can. */
char *chaos_lift(const Chaos *chaos, const char *setting);

/* Lets nodes and masters call until every delay is over and nothing more is granted. */
void chaos_calm(Chaos *chaos);

/* The applications that have not ended. */
GPtrArray *chaos_live_apps(const Chaos *chaos);
