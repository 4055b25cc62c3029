/* The daemon's side of work on users' files: what it does itself, and what it asks for. */
#include "fs/tree.h"
#include "nm/launcher/private.h"
#include "nm/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool ask(const Launcher *launcher, Request *request, GVariant *details, GError **error)
{
    g_auto(Fd) reply = launcher_send(launcher, request, details, error);
    return reply >= 0 && request_await(reply, error);
}

static bool examine(const char *root, const char *path, struct stat *status)
{
    g_auto(Fd) fd = tree_open(root, path, O_PATH | O_NOFOLLOW, NULL);
    return fd >= 0 && fstat(fd, status) == 0;
}

static bool belongs_to_another(const char *root, const char *path)
{
    struct stat status;
    return examine(root, path, &status) && status.st_uid != geteuid();
}

/* A user's files lie in usercache/USER or in APP, which only root can make the user's. */
static bool make_home(const Launcher *launcher, const char *user, const FileStep *step,
                      GError **error)
{
    bool is_local = g_str_has_prefix(step->path, LAYOUT_USERS "/");
    g_autofree char *home =
        is_local ? layout_user(user) : g_strndup(step->path, strcspn(step->path, "/"));
    if (belongs_to_another(step->root, home)) {
        return true;
    }
    Request request = {.kind = is_local ? REQUEST_USER_HOME : REQUEST_LOG_HOME};
    g_strlcpy(request.user, user, sizeof request.user);
    g_strlcpy(request.app, home, sizeof request.app);
    g_strlcpy(request.root, step->root, sizeof request.root);
    return (!is_local || tree_make_directory(step->root, LAYOUT_USERS, 0755, error)) &&
           ask(launcher, &request, NULL, error);
}

bool launcher_take_steps(Launcher *launcher, const char *user, const FileStep *steps, size_t count,
                         GError **error)
{
    bool here = !launcher_is_separate(launcher) || user == NULL;
    for (const FileStep *step = steps; step < steps + count; step++) {
        if (here ? !file_step_take(step, error)
                 : step->action == FILE_MAKE_DIRECTORY && !make_home(launcher, user, step, error)) {
            return false;
        }
    }
    if (here) {
        return true;
    }
    Request request = {.kind = REQUEST_FILES};
    g_strlcpy(request.user, user, sizeof request.user);
    return ask(launcher, &request, file_steps_pack(steps, count), error);
}

/* The length of the first directory on the way to `path`, or itself, that is a user's; or 0. */
static size_t find_home(const char *root, const char *path, uid_t *owner)
{
    for (size_t length = 0; path[length] != '\0';) {
        length += 1 + strcspn(path + length + 1, "/");
        g_autofree char *prefix = g_strndup(path, length);
        struct stat status;
        if (!examine(root, prefix, &status) || !S_ISDIR(status.st_mode)) {
            break;
        }
        if (status.st_uid != geteuid()) {
            *owner = status.st_uid;
            return length;
        }
    }
    return 0;
}

static bool remove_as(const Launcher *launcher, RequestKind kind, uid_t owner, const char *root,
                      const char *path, GError **error)
{
    Request request = {.kind = kind, .owner = owner};
    g_strlcpy(request.root, root, sizeof request.root);
    if (!ask(launcher, &request, g_variant_new_bytestring(path), error)) {
        g_prefix_error(error, "removing %s/%s as its owner: ", root, path);
        return false;
    }
    return true;
}

/* The user empties it, and the daemon, whose the parent is, removes it. */
static bool remove_home(const Launcher *launcher, uid_t owner, const char *root, const char *path,
                        GError **error)
{
    if (!remove_as(launcher, REQUEST_EMPTY, owner, root, path, NULL)) {
        /* Logs from before a change of executor are the daemon's, in what is now the user's. */
        tree_empty(root, path, NULL);
        if (!remove_as(launcher, REQUEST_EMPTY, owner, root, path, error)) {
            return false;
        }
    }
    return tree_remove(root, path, error);
}

static bool remove_homes(Launcher *launcher, const char *root, const char *path, GError **error)
{
    bool all = true;
    g_auto(GStrv) names = tree_list(root, path, SIZE_MAX, NULL);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        g_autofree char *home = g_build_filename(path, *name, NULL);
        all &= launcher_remove(launcher, root, home, all ? error : NULL);
    }
    return all;
}

bool launcher_remove(Launcher *launcher, const char *root, const char *path, GError **error)
{
    if (!launcher_is_separate(launcher)) {
        return tree_remove(root, path, error);
    }
    uid_t owner = 0;
    size_t home_length = find_home(root, path, &owner);
    if (home_length > 0) {
        return path[home_length] == '\0'
                   ? remove_home(launcher, owner, root, path, error)
                   : remove_as(launcher, REQUEST_REMOVE, owner, root, path, error);
    }
    bool holds_homes = g_str_has_prefix(path, LAYOUT_USERS) && strchr(path, '/') == NULL;
    return (!holds_homes || remove_homes(launcher, root, path, error)) &&
           tree_remove(root, path, error);
}

void launcher_kill(Launcher *launcher, pid_t pid, int process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    struct stat status;
    if (!process_signal(process, SIGKILL) && errno == EPERM && launcher_is_separate(launcher) &&
        stat(path, &status) == 0) {
        Request request = {.kind = REQUEST_KILL, .owner = status.st_uid, .details = process};
        ask(launcher, &request, NULL, NULL);
    }
}

bool launcher_deny_device(Launcher *launcher, const char *cgroup, unsigned major, unsigned minor,
                          GError **error)
{
    bool here = !launcher_is_separate(launcher);
    g_auto(Fd) fd = here ? tree_open(cgroup, "devices.deny", O_WRONLY | O_APPEND, error)
                         : tree_open(cgroup, ".", O_RDONLY | O_DIRECTORY, error);
    if (fd < 0) {
        return false;
    }
    Request request = {.kind = REQUEST_DENY_DEVICE, .major = major, .minor = minor, .details = fd};
    if (here ? dprintf(fd, DENY_DEVICE_FORMAT, major, minor) > 0 ||
                   fail_errno(error, "cannot write devices.deny")
             : ask(launcher, &request, NULL, error)) {
        return true;
    }
    g_prefix_error(error, "%s: ", cgroup);
    return false;
}

bool launcher_check_directories(const Launcher *launcher, GError **error)
{
    static const char *const ours[] = {LAYOUT_CACHE, LAYOUT_USERS, LAYOUT_PRIVATE};
    const char *daemon = launcher->policy->daemon.name;
    for (char **root = (char **)launcher->policy->roots->pdata; *root != NULL; root++) {
        for (size_t i = 0; i < G_N_ELEMENTS(ours); i++) {
            if (belongs_to_another(*root, ours[i])) {
                return fail(error, ERROR_CONFIG,
                            "%s/%s is not %s's: a NodeManager has run here as another user. Drain "
                            "the node, and `chown -R %s` its local, log and recovery directories",
                            *root, ours[i], daemon, daemon);
            }
        }
    }
    return true;
}

/* Whether containers can go on with a user's directory that an earlier run left. */
static bool is_fit(const Launcher *launcher, const char *root, const char *user)
{
    g_autofree char *home = layout_user(user);
    struct stat status;
    if (!examine(root, home, &status)) {
        return true;
    }
    if (!launcher_is_separate(launcher)) {
        return status.st_uid == geteuid() || geteuid() == 0;
    }
    /* A run that was killed as it made the directory leaves it the daemon's, and empty. */
    g_auto(GStrv) names = tree_list(root, home, 1, NULL);
    return status.st_uid != geteuid() || (status.st_mode & S_ISGID) != 0 || names == NULL ||
           names[0] == NULL;
}

bool launcher_check_homes(const Launcher *launcher, const char *const *roots, GError **error)
{
    for (; *roots != NULL; roots++) {
        g_auto(GStrv) users = tree_list(*roots, LAYOUT_USERS, SIZE_MAX, NULL);
        for (char **user = users; user != NULL && *user != NULL; user++) {
            if (!is_fit(launcher, *roots, *user)) {
                return fail(error, ERROR_CONFIG,
                            "%s/" LAYOUT_USERS "/%s was made under another %s. Drain the node with "
                            "that one, and remove " LAYOUT_USERS " from each local directory",
                            *roots, *user, setting_name(SETTING_NM_EXECUTOR));
            }
        }
    }
    return true;
}
