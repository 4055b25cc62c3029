/* A life cycle is a table: for each state and event, the state that follows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int from;
    int event;
    int to;
} Transition;

/* Moves *state along the row for `event`. With no such row the event has no effect: false. */
bool life_cycle_step(const Transition *table, size_t rows, int *state, int event);
