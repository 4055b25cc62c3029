/*
 * The tasks of one application, as its master sees them: stage after stage it asks for them, runs
 * each for its time, and asks again for those that it loses. Only running tasks are objects.
 */
#pragma once

#include "sim/reasons.h"

typedef struct Stages Stages;
typedef struct Actor Actor;

/* `key` is the application's; see sim/draw.h. Whenever there is something to tell the cluster, the
 * actor is woken. */
Stages *stages_new(Actor *actor, uint64_t key);
void stages_free(Stages *stages);

/* A master has started. It goes on with the stage at which the last one was. */
void stages_resume(Stages *stages);

/*
 * The master has gone, and its containers with it. They are booked as lost unless `loss` is NULL.
 */
void stages_suspend(Stages *stages, const Loss *loss);

/* Makes the master's allocate call. Fails if the cluster refuses an ask. */
bool stages_allocate(Stages *stages, GError **error);

bool stages_are_done(const Stages *stages);
