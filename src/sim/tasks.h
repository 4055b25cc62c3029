/*
 * The tasks of one application, as its master sees them: stage after stage it asks for them, runs
 * each for its time, and asks again for those that it loses. Only running tasks are objects.
 */
#pragma once

#include "sim/reasons.h"

typedef struct Tasks Tasks;
typedef struct Job Job;

/* `key` is the application's; see sim/draw.h. Whenever there is something to tell the cluster, the
 * job is woken. */
Tasks *tasks_new(Job *job, uint64_t key);
void tasks_free(Tasks *tasks);

/* A master has started. It goes on with the stage at which the last one was. */
void tasks_resume(Tasks *tasks);

/* The master has gone, and its containers with it. They are booked as lost unless `loss` is NULL.
 */
void tasks_suspend(Tasks *tasks, const Loss *loss);

/* Makes the master's allocate call. Fails if the cluster refuses an ask. */
bool tasks_allocate(Tasks *tasks, GError **error);

bool tasks_are_done(const Tasks *tasks);
