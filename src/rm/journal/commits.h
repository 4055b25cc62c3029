/* Group commit: while one batch is being written, the next gathers. */
#pragma once

#include "rm/journal/state.h"

typedef struct Commits Commits;

/* The store must have been claimed. */
Commits *commits_new(Journal *journal);

/* Those who still wait get an error. The worker must have ended. NULL is allowed. */
void commits_free(Commits *commits);

/* Takes the change's name and record, and returns its batch. All that one callback of the loop adds
 * is in the same one. */
uint64_t commits_add(Commits *commits, Change change);
