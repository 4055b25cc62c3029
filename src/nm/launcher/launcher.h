/*
 * Acts as an application's user. By default that is the daemon's own user. With
 * LinuxContainerExecutor it is the work of a process that keeps root: see docs/users.md.
 *
 * `user` is always the application's; the launcher knows which account that stands for. NULL means
 * the daemon itself. What blocks may be called from any thread.
 *
 *     launcher.c, files.c  the daemon's side: programs, and users' files
 *     request, steps       what goes from there to the launcher
 *     root                 the launcher's process
 *     policy, rules        whom it serves, by the settings and container-executor.cfg
 *     agent                its child, which has become the user
 */
#pragma once

#include "conf/conf.h"
#include "nm/launcher/steps.h"
#include "os/child.h"

typedef struct Launcher Launcher;

/* For `weft check`: what launcher_new() would find. It blocks. */
void launcher_check(const Conf *conf, Findings *findings);

/* Reads its settings, and changes nothing yet. */
Launcher *launcher_new(Loop *loop, const Conf *conf, GError **error);
void launcher_free(Launcher *launcher);

/* Whether LinuxContainerExecutor is configured. */
bool launcher_is_separate(const Launcher *launcher);

/* The ids that the daemon has after launcher_start(), for what must be handed to it before. */
uid_t launcher_daemon_uid(const Launcher *launcher);
gid_t launcher_daemon_gid(const Launcher *launcher);

/* With LinuxContainerExecutor, forks and gives up root. The process must have no other thread. */
bool launcher_start(Launcher *launcher, GError **error);

/* Calls `on_lost`, once, if the launcher's process ends. Nothing can be started after that. */
typedef void (*LauncherLostFunc)(const GError *cause, void *data);
void launcher_watch(Launcher *launcher, LauncherLostFunc on_lost, void *data);

/* Fails, saying what to do, if the local directories hold users' files from another executor. */
bool launcher_check_homes(const Launcher *launcher, const char *const *roots, GError **error);

/*
 * For a separate launcher: starts weft-shim, which nothing then watches but the caller. Descriptors
 * above the standard three are of cgroup.procs files. A refusal is a line on its standard error.
 * Otherwise the process that is to become the shim first sends LAUNCHER_GREETING on descriptor 0.
 */
#define LAUNCHER_GREETING '\1'
bool launcher_start_shim(Launcher *launcher, const char *user, const ChildSpec *spec,
                         GError **error);

/*
 * Makes `spec`, whose argv[0] is one of Weft's node programs, run as `user` when it is given to
 * child_spawn() or command_run(). `user` must last until then. A refusal, such as of a banned user,
 * may come as a line on the child's standard error and a status other than 0. Such a child is
 * killed when it is freed, and when the daemon ends.
 */
void launcher_assign(Launcher *launcher, const char *user, ChildSpec *spec);

/*
 * Takes steps, up to the first that fails; ERROR_DENIED if `user` is refused, or barred from a
 * directory. With LinuxContainerExecutor directories get Hadoop's owners and modes. It blocks.
 */
bool launcher_take_steps(Launcher *launcher, const char *user, const FileStep *steps, size_t count,
                         GError **error);

/* As tree_remove(), as whoever owns the files. It blocks; the loop has the Janitor for this. */
bool launcher_remove(Launcher *launcher, const char *root, const char *path, GError **error);

/* Sends SIGKILL, as its owner, to the process `pid`, whose pidfd is `process`. It blocks. */
void launcher_kill(Launcher *launcher, pid_t pid, int process);

/*
 * Denies the character device `major`:`minor` to the cgroup (v1) in the directory `cgroup`, which
 * the daemon must own. The kernel takes that only from root. It blocks.
 */
bool launcher_deny_device(Launcher *launcher, const char *cgroup, unsigned major, unsigned minor,
                          GError **error);
