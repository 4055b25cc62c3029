/* The reports of the queues beneath one, made a queue at a time for a long reply. */
#pragma once

#include "proto/reports.pb-c.h"
#include "rm/context.h"

typedef struct QueueWalk QueueWalk;

/*
 * For `levels` levels. Events may come between the steps; a queue that goes meanwhile is left out.
 */
QueueWalk *queue_walk_new(const ResourceManager *rm, const Queue *top, int levels);
void queue_walk_free(QueueWalk *walk);

/* Takes one step, and adds to `part` a child of the top that is whole by then. False at the end. */
bool queue_walk_step(QueueWalk *walk, Pb__QueueReport *part, Arena *arena);
