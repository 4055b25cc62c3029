/*
 * Loads the Fair Scheduler's allocation file again when it changes, with the settings that the
 * present queues were built from. A file that is refused changes nothing, and is tried again: it
 * may be half written, or wait for a queue to empty.
 */
#pragma once

#include "rm/context.h"

typedef struct Reloader Reloader;

Reloader *reloader_new(ResourceManager *rm);

/* NULL is allowed. */
void reloader_free(Reloader *reloader);
