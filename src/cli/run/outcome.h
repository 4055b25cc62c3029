/* What a container's end means to the person who ran it. */
#pragma once

#include <stdbool.h>

/* The statuses of `weft run` that are not a container's own, as `env` and the shells have them. */
enum {
    EXIT_RUN_FAILED = 125,
    EXIT_KILLED = 128 + 9,
};

/* The status with which to exit, for a container's exit status in YARN. */
int outcome_status(int exit_status);

/*
 * A phrase such as "exited with status 3", and the start of YARN's `diagnostics` where they tell
 * more than the command itself has, as when it never `ran`. The caller frees it.
 */
char *outcome_text(int exit_status, bool ran, const char *diagnostics);
