/*
 * The containers of one `weft run`. Each grant becomes the task with the next index: it is started
 * on its node, its output is copied, and it is over once it has ended and all of that has been
 * read. A task whose grant the node refuses as out of date never ran, and waits for another.
 */
#pragma once

#include "cli/remote.h"
#include "cli/run/console.h"
#include "cli/run/plan.h"
#include "proto/master.pb-c.h"

typedef struct Tasks Tasks;

typedef struct {
    int waiting; /* for a grant */
    int running;
    int exited; /* those of the running whose containers are gone, but whose output is not all read
                 */
    int succeeded;
    int failed;
} Tally;

/* The arguments outlive it. */
Tasks *tasks_new(Remote *remote, Console *console, const Plan *plan);
void tasks_free(Tasks *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tasks, tasks_free)

/* Acts on the logins, grants and ends in a reply. Fails on a malformed one, or a useless grant. */
bool tasks_update(Tasks *tasks, const Pb__AllocateReply *reply, GError **error);

/*
 * Adds what the scheduler has not been told: how many containers are wanted, and those to give
 * back, which are surplus grants and those that could not be started.
 */
void tasks_add_news(Tasks *tasks, Arena *arena, Pb__AllocateRequest *request);

/*
 * The ResourceManager has restarted, so everything is news again. It knows only the containers that
 * nodes report to it, so from now on the nodes are asked too about those that are running.
 */
void tasks_restate(Tasks *tasks);

Tally tasks_tally(const Tasks *tasks);

/* The exit status for the failed task with the lowest index; 0 if none has failed. */
int tasks_status(const Tasks *tasks);

/* How that task ended, in words; NULL unless its container failed. */
const char *tasks_failure(const Tasks *tasks);
