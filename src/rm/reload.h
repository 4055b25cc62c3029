/*
 * Loads the queues again when their file changes: always under Fair, with the settings that the
 * present queues were built from, and under Capacity, as a refresh would, if a monitor policy says
 * so. A file that is refused changes nothing, and is tried again: it may be half written, or wait
 * for a queue to empty.
 */
#pragma once

#include "rm/context.h"

typedef struct Reloader Reloader;

Reloader *reloader_new(ResourceManager *rm);

/* NULL is allowed. */
void reloader_free(Reloader *reloader);
