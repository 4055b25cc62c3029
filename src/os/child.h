/*
 * Child processes, started safely from a process that has threads, and watched through a pidfd.
 *
 * A child gets only the descriptors that it is given, default signal actions and no blocked signal.
 * It leads a session of its own, so the terminal's Ctrl-C does not reach it.
 */
#pragma once

#include "core/error.h"
#include "os/loop.h"

#include <sys/types.h>

enum {
    CHILD_MAX_FDS = 6,
    CHILD_PROXY_GROUP = 0x80,
    CHILD_STATUS_LOST = 255, /* of a child whose proxy has gone */
};

typedef struct ChildSpec ChildSpec;

/*
 * Another process, which starts the child as `user`. `start` gives a socket to it, or -1. A byte
 * sent there is a signal, for the whole group with CHILD_PROXY_GROUP; the one received is the
 * status.
 */
typedef struct {
    int (*start)(const ChildSpec *spec, GError **error);
    void *data;
    const char *user;
} ChildProxy;

struct ChildSpec {
    const char *const *argv; /* ends with NULL; argv[0] is sought in our PATH if it has no slash */
    const char *const *envp; /* ends with NULL; NULL for this process's environment */
    const char *directory;   /* NULL for this process's */
    /*
     * fds[i], which stays the caller's to close, becomes the child's descriptor i. Where it is 0,
     * the standard three are /dev/null and the others are closed.
     */
    int fds[CHILD_MAX_FDS];
    ChildProxy proxy; /* usually none */
};

typedef struct Child Child;

/* `status` is the exit code, or 128 plus the signal that ended it. It may free the child. */
typedef void (*ChildExitFunc)(int status, void *data);

/* Fails, with ERROR_SYSTEM, if the program cannot be executed too. */
Child *child_spawn(Loop *loop, const ChildSpec *spec, ChildExitFunc on_exit, void *data,
                   GError **error);

/*
 * Does not end a child that still runs: it is left alone, and reaped when it exits. NULL is fine.
 */
void child_free(Child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Child, child_free)

/* 0 for the child of a proxy. */
pid_t child_pid(const Child *child);

/* Signal the child, or its whole process group. Once its exit is reported they do nothing. */
void child_signal(const Child *child, int signal_number);
void child_signal_group(const Child *child, int signal_number);

/* Waits for a process that was forked by other means, and gives its status. */
int child_reap(pid_t pid);
