/* What container.c, the life cycle, shares with container_stages.c, the work of each stage. */
#pragma once

#include "nm/container.h"

typedef enum {
    EVENT_READY, /* what the stage was for has been done */
    EVENT_STOP,  /* it was told to stop, or has failed; its cause is set */
    EVENT_WORKER_FAILED,
    EVENT_COPY_LOST,
    EVENT_EXITED,
    EVENT_ADOPTED, /* these three are for one from an earlier run */
    EVENT_FOUND_ENDED,
    EVENT_FOUND_UNRUN,
} ContainerEvent;

/* ---- container.c ---- */

/* Enters the stage that `event` leads to, if it leads to any from the present one. */
void container_handle(NmContainer *container, ContainerEvent event);

/* Says why it is ending, and stores that. The first cause stands. */
void container_set_cause(NmContainer *container, int exit_status, const char *cause);

/* Adds a line with the time. As in Hadoop, it is the end that is kept of too long a text. */
void container_add_diagnostics(NmContainer *container, const char *text);

/* ---- container_stages.c ---- */

/* Begins the work of its stage. The event that follows may come before this returns. */
void container_enter_stage(NmContainer *container);

/* Takes up what a launch by an earlier run holds: its shim, cgroup, GPUs and copies. */
void container_adopt(NmContainer *container, const Pb__KeptContainer *kept, bool rebooted);

/* Frees all that its stages have taken. A shim that has been released is left to run. */
void container_release_launch(NmContainer *container);
