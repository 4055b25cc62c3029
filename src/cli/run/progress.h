/*
 * Tells how a run is going, and why it waits. A short run is over before there is anything to tell.
 */
#pragma once

#include "cli/run/tasks.h"

/* Set the first four, and leave the rest zero. */
typedef struct {
    Remote *remote;
    Console *console;
    AppId app;
    int64_t start_time;

    int64_t told_time;
    Tally told_tally;
    int64_t reason_time;
    char *told_reason;
} Progress;

void progress_clear(Progress *progress);

/* Called at each poll. `quiet_ms` is the time since a container was last granted or ended. */
void progress_update(Progress *progress, Tally tally, int64_t quiet_ms);

/* "3 of 10 containers failed", or that all succeeded. The caller frees it. */
char *progress_summary(Tally tally);
