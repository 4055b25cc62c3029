/* Random configurations, as words for rig_new() and rig_refresh(). */
#pragma once

#include "sched/chaos.h"

struct ChaosPolicy {
    /* Adds the settings of a new cluster. */
    void (*add_settings)(Chaos *chaos, GString *words);
    /* Adds new shares and limits for one queue, or a new tree, which may drop queues in use. */
    void (*add_changes)(Chaos *chaos, GString *words, const QueueSpec *queue);
    void (*add_tree)(Chaos *chaos, GString *words);
    /* See chaos_no_limits(). */
    void (*add_freedom)(GString *words, const QueueSpec *queue);
    /* See chaos_lift(). */
    char *(*lift)(const char *setting);
};

extern const ChaosPolicy CHAOS_CAPACITY;
extern const ChaosPolicy CHAOS_FAIR;

#define CHAOS_USERS ((const char *const[]){"u0", "u1", "u2", "u3"})
#define CHAOS_ACCESS ((const char *const[]){"", "", "", "x,m", "y,z"})

/* One of the elements of an array. */
#define chaos_pick(chaos, array) ((array)[chaos_below((chaos), G_N_ELEMENTS(array))])
