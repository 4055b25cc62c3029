/* The NodeManager's end of weft-shim, whose rules are in shim/protocol.h. */
#pragma once

#include "core/ids.h"
#include "nm/launcher/launcher.h"
#include "shim/protocol.h"

#include <sys/types.h>

typedef struct Shim Shim;

typedef struct {
    Launcher *launcher;
    const char *user;
    const char *program; /* weft-shim */
    const char *record;  /* the path of the file that it creates */
    int64_t grace_ms;
    int niceness; /* added to the daemon's */
    ContainerId container;
    const char *directory; /* which holds the launch script */
    char **environment;
    char **cgroups;    /* the cgroup.procs files that the program joins, at most 3; or NULL */
    LoopFunc on_ready; /* its record exists, and it waits for shim_release() */
} ShimSpec;

/* `complaint` is what the shim, or the script before it had a log, wrote; or "". */
typedef void (*ShimExitFunc)(const char *complaint, void *data);

Shim *shim_start(Loop *loop, const ShimSpec *spec, ShimExitFunc on_exit, void *data,
                 GError **error);

/* Lets it run the program, unless an order has come first. */
void shim_release(Shim *shim);

/*
 * Takes on a shim that an earlier run started; NULL if it is gone. The shim is found by its lock on
 * its record, so no process id has to be remembered, or believed.
 */
Shim *shim_adopt(Loop *loop, const char *root, ContainerId container, ShimExitFunc on_exit,
                 void *data);

/* One that still runs is left to run, if it has been released. It may be called from `on_exit`. */
void shim_free(Shim *shim);

/* Whether the shim would go on without this process. */
bool shim_is_released(const Shim *shim);

/* Gives a SHIM_ORDER. If it comes before the launch, any but QUIT prevents the launch. */
void shim_order(Shim *shim, int order);

/* It may be 0 before `on_ready`. */
pid_t shim_pid(const Shim *shim);

/*
 * Reads the record of a shim that has ended. If the shim was itself killed, the outcome
 * is SHIM_RUNNING, and whatever has the container's id in its environment is killed first. Fails if
 * the shim did not get as far as a record. It blocks.
 */
bool shim_collect(Launcher *launcher, const char *root, ContainerId container, ShimRecord *record,
                  GError **error);

/* Tells a shim that an earlier run started to stop. Gives its pidfd, or -1 if it is gone. */
int shim_stop_orphan(const char *root, ContainerId container);
