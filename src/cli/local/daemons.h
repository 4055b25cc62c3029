/* The processes of a `weft local` cluster. They stop when this one ends, however it does. */
#pragma once

#include "core/error.h"
#include "os/loop.h"

typedef struct Daemons Daemons;

Daemons *daemons_new(Loop *loop);

/*
 * Stops them, the first one last, and runs the loop until no process is left. False if any has not
 * ended well, which has then been reported.
 */
bool daemons_stop(Daemons *daemons);

/* After daemons_stop(). */
void daemons_free(Daemons *daemons);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Daemons, daemons_free)

/* Starts `weft SUBCOMMAND` on the configuration in `conf`. Its warnings go to standard error. */
bool daemons_start(Daemons *daemons, const char *subcommand, const char *conf, GError **error);

/* Whether all that were started still run. */
bool daemons_all_run(const Daemons *daemons);
