/* Removes directories as their owners, on threads of its own. A failure is logged. */
#pragma once

#include "nm/launcher/launcher.h"

typedef struct Janitor Janitor;

enum {
    JANITOR_NEVER = -1
};

Janitor *janitor_new(Loop *loop, Launcher *launcher);

/* What has not been begun stays, for the next run to find. */
void janitor_free(Janitor *janitor);

/* Removes `path` from each of `roots` after `delay_ms`, or JANITOR_NEVER. It copies both. */
void janitor_remove(Janitor *janitor, const char *const *roots, const char *path, int64_t delay_ms);

/* Whether all that was due is done. */
bool janitor_is_idle(const Janitor *janitor);
