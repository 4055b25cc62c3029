/*
 * An application master's side of the scheduler protocol. Each call runs the loop until it is over.
 */
#pragma once

#include "cli/run/tasks.h"

typedef struct Master Master;

/* `remote` and `plan` outlive it. */
Master *master_new(Remote *remote, const Plan *plan, const Pb__Token *token);

/* NULL is allowed. */
void master_free(Master *master);

/*
 * One heartbeat: asks for the tasks that wait, and passes on the reply. It registers first, and
 * again after the ResourceManager has restarted. *eventful tells whether anything was granted or
 * ended.
 */
bool master_allocate(Master *master, Tasks *tasks, bool *eventful, GError **error);

/* Ends the application. */
bool master_finish(Master *master, bool succeeded, const char *diagnostics, GError **error);

/* From a callback: makes the call that is under way fail. */
void master_abort(Master *master);
