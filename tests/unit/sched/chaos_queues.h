/* Random configurations of the Capacity Scheduler, as words for rig_new() and rig_refresh(). */
#pragma once

#include "sched/chaos.h"

/* The settings of a new cluster. */
char *chaos_capacity_settings(Chaos *chaos);

#define CHAOS_USERS ((const char *const[]){"u0", "u1", "u2", "u3"})

/* One of the elements of an array. */
#define chaos_pick(chaos, array) ((array)[chaos_below((chaos), G_N_ELEMENTS(array))])
