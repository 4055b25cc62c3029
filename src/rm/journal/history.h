/*
 * The ended applications of the store. They are loaded in slices, the newest first, while the
 * cluster already runs; and the oldest are dropped once there are too many.
 */
#pragma once

#include "rm/journal/state.h"

typedef struct History History;

History *history_new(Journal *journal);

/* Calls that still wait get an error. The worker must have ended. NULL is allowed. */
void history_free(History *history);

void history_load(History *history);

/* It has just ended. */
void history_add(History *history, AppId id);
