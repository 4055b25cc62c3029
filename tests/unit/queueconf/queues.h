/*
 * Plans from a short notation: "NAME=VALUE;NAME=VALUE". CAPACITY_PREFIX goes before each name that
 * does not begin with "yarn." or "weft.".
 */
#pragma once

#include "queueconf/queueconf.h"

/* root.a, with 40%, and root.b. A later setting replaces one of these. */
#define TWO "root.queues=a,b;root.a.capacity=40;root.b.capacity=60;"
/* The same, with root.a.x and root.a.y, which have half each. */
#define NESTED TWO "root.a.queues=x,y;root.a.x.capacity=50;root.a.y.capacity=50;"
#define MIXED_MODE "legacy-queue-mode.enabled=false;"
#define DOMINANT \
    "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;"

/* NULL if there is an error. `findings` may be NULL. */
QueuePlan *try_plan(const char *settings, Findings *findings, GError **error);

/*
 * The same under the Fair Scheduler. `allocations` is what stands inside <allocations>, on line 1.
 */
QueuePlan *try_fair_plan(const char *allocations, const char *settings, Findings *findings,
                         GError **error);
QueuePlan *fair_plan_of(const char *allocations, const char *settings);

/* These two abort where there is none. */
QueuePlan *plan_of(const char *settings);
const QueueSpec *spec_at(const QueuePlan *plan, const char *path);

/* In the default partition. */
const ShareSpec *share_of(const QueueSpec *spec);

#define assert_portion(portion, kind_, value_)            \
    G_STMT_START                                          \
    {                                                     \
        g_assert_cmpint((portion).kind, ==, (kind_));     \
        g_assert_cmpfloat((portion).value, ==, (value_)); \
    }                                                     \
    G_STMT_END
